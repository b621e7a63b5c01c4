package goapi

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy/goapi/internal/skim"
)

// A program is the declarations that one version of a module reaches.
type program struct {
	*Reader
	module Module
	// dirs gives the folder of each of the module's own packages.
	dirs map[string]string
	// whole asks for the bodies and tests of the module's own packages.
	whole    bool
	packages map[string]*pkg
	queue    []reached
	// faults holds the first type error of each package that was only outlined.
	faults []*CodeError
}

// A pkg is a source within one program.
type pkg struct {
	*source
	path    string
	whole   bool
	wanted  map[string]bool
	reached map[*decl]bool
	parts   map[*file]*part

	checking bool
	types    *types.Package
}

// A part is what a program needs of one file.
type part struct {
	decls []*decl
	// imports holds the package that each qualifier stands for, or nil if it stands for none.
	imports map[string]*pkg
	dots    []*pkg
}

type reached struct {
	pkg  *pkg
	decl *decl
}

func (r *Reader) program(m Module, whole bool) (*program, error) {
	dirs, err := m.packages()
	p := &program{Reader: r, module: m, dirs: dirs, whole: whole, packages: map[string]*pkg{}}
	p.packages["unsafe"] = &pkg{source: &source{name: "unsafe"}, path: "unsafe", types: types.Unsafe}
	p.packages["C"] = &pkg{source: &source{name: "C"}, path: "C", types: types.NewPackage("C", "C")}
	return p, err
}

// Read returns the API of a module. Only declarations that the API reaches are
// type-checked, without function bodies. Where it is to be compared with an
// earlier API, pass that, so that the aliases which dependencies left behind are read too.
func (r *Reader) Read(m Module, earlier *API) (*API, error) {
	p, err := r.program(m, false)
	if err != nil {
		return nil, err
	}
	for _, importPath := range sortedKeys(p.dirs) {
		if err := p.wantExported(importPath); err != nil {
			return nil, err
		}
	}
	if earlier != nil {
		p.wantTypes(slices.DeleteFunc(earlier.exposed(nil).sorted(), func(name *types.TypeName) bool { return earlier.owns(name) }))
	}
	if err := p.follow(); err != nil {
		return nil, err
	}
	return p.api()
}

// wantTypes reaches the namesakes of another program's types, in the packages that this one can open.
func (p *program) wantTypes(names []*types.TypeName) {
	for _, name := range names {
		if holder, err := p.open(name.Pkg().Path()); err == nil {
			p.want(holder, name.Name())
		}
	}
}

func (p *program) wantExported(importPath string) error {
	if !p.module.Importable(importPath) {
		return nil
	}
	own, err := p.open(importPath)
	if err != nil || own.name == "main" {
		return err
	}
	for _, name := range sortedKeys(own.decls) {
		if token.IsExported(name) {
			p.want(own, name)
		}
	}
	return nil
}

func (p *program) open(importPath string) (*pkg, error) {
	if known := p.packages[importPath]; known != nil {
		return known, nil
	}
	folder, err := p.module.Locate(importPath)
	if err != nil {
		return nil, err
	}
	opened := p.packages[folder.Path]
	if opened == nil {
		_, own := p.dirs[folder.Path]
		opened = &pkg{path: folder.Path, whole: p.whole && own, wanted: map[string]bool{}, reached: map[*decl]bool{}, parts: map[*file]*part{}}
		if opened.source, err = p.source(folder, opened.whole); err != nil {
			return nil, err
		}
		for _, name := range opened.methodAliases() {
			p.want(opened, name)
		}
	}
	p.packages[importPath], p.packages[folder.Path] = opened, opened
	return opened, nil
}

func (p *program) openFrom(from *pkg, importPath string) (*pkg, error) {
	if first, _, _ := strings.Cut(importPath, "/"); from.standard && strings.Contains(first, ".") {
		importPath = "vendor/" + importPath
	}
	return p.open(importPath)
}

// want reaches the declarations of a name, and reports whether the package has any.
func (p *program) want(in *pkg, name string) bool {
	decls := in.decls[name]
	if len(decls) == 0 || in.wanted[name] {
		return len(decls) > 0
	}
	in.wanted[name] = true
	for _, d := range decls {
		if !in.reached[d] {
			in.reached[d] = true
			p.queue = append(p.queue, reached{in, d})
		}
	}
	return true
}

// follow reaches everything that the wanted declarations mention.
func (p *program) follow() error {
	for i := 0; i < len(p.queue); i++ {
		in, d := p.queue[i].pkg, p.queue[i].decl
		if err := d.parse(p.fset); err != nil {
			return &CodeError{in.path, err}
		}
		if err := p.mention(in, d.file, d.refs); err != nil {
			return err
		}
		in.parts[d.file].decls = append(in.parts[d.file].decls, d)
	}
	p.queue = nil
	return nil
}

func (p *program) mention(in *pkg, f *file, refs []ref) error {
	if in.parts[f] == nil {
		in.parts[f] = &part{imports: map[string]*pkg{}}
		for _, imported := range f.imports {
			if imported.Name != "." {
				continue
			}
			dot, err := p.openFrom(in, imported.Path)
			if err != nil {
				return fmt.Errorf("%s imports %s: %w", in.path, imported.Path, err)
			}
			in.parts[f].dots = append(in.parts[f].dots, dot)
		}
	}
	for _, r := range refs {
		first := r.qualifier
		if first == "" {
			first = r.name
		}
		if p.want(in, first) || slices.ContainsFunc(in.parts[f].dots, func(dot *pkg) bool { return token.IsExported(first) && p.want(dot, first) }) || r.qualifier == "" {
			continue
		}
		imported, err := p.qualified(in, f, r.qualifier)
		if err != nil {
			return err
		}
		if imported != nil {
			p.want(imported, r.name)
		}
	}
	return nil
}

// qualified returns the import that a qualifier names. Only a package's own
// files tell its name, so the likeliest imports are opened first.
func (p *program) qualified(in *pkg, f *file, qualifier string) (*pkg, error) {
	imports := in.parts[f].imports
	if imported, known := imports[qualifier]; known {
		return imported, nil
	}
	if _, own := p.dirs[in.path]; own && qualifier == "C" && !p.whole {
		return nil, fmt.Errorf("the API of %s uses cgo: %w", in.path, ErrNeedsGo)
	}
	rank := func(i skim.Import) int {
		return slices.Index([]bool{i.Name == qualifier, path.Base(i.Path) == qualifier, strings.Contains(i.Path, qualifier), true}, true)
	}
	candidates := slices.DeleteFunc(slices.Clone(f.imports), func(i skim.Import) bool { return i.Name != "" && i.Name != qualifier })
	slices.SortStableFunc(candidates, func(a, b skim.Import) int { return rank(a) - rank(b) })
	imports[qualifier] = nil
	for _, candidate := range candidates {
		imported, err := p.openFrom(in, candidate.Path)
		if err != nil {
			return nil, fmt.Errorf("%s imports %s: %w", in.path, candidate.Path, err)
		}
		if candidate.Name == qualifier || imported.name == qualifier {
			imports[qualifier] = imported
			break
		}
	}
	return imports[qualifier], nil
}

func (p *program) api() (*API, error) {
	var checked []*types.Package
	for _, importPath := range sortedKeys(p.packages) {
		if in := p.packages[importPath]; in.name != "" {
			result, err := p.check(in)
			if err != nil {
				return nil, &CodeError{importPath, err}
			}
			checked = append(checked, result)
		}
	}
	if len(p.faults) == 0 {
		return newAPI(p.module, p.dirs, p.fset, checked), nil
	}
	if _, own := p.dirs[p.faults[0].Package]; !own {
		// A dependency may need cgo, or a version that go.mod does not list.
		return nil, errors.Join(p.faults[0], ErrNeedsGo)
	}
	return nil, p.faults[0]
}
