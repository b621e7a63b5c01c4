package goapi

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A unit is a package, with its own tests or as its external tests, checked with its function bodies.
type unit struct {
	types  *types.Package
	files  []*ast.File
	info   *types.Info
	errors []types.Error
}

// checkWhole type-checks all code of a module, and hands each unit to visit.
// Of its dependencies, only what that code reaches is read, and the types in also.
func (r *Reader) checkWhole(m Module, also []*types.TypeName, visit func(*program, unit)) (*program, error) {
	p, err := r.program(m, true)
	if err != nil {
		return nil, err
	}
	var own []*pkg
	for _, importPath := range sortedKeys(p.dirs) {
		in, err := p.open(importPath)
		if err != nil {
			return nil, err
		}
		if err := p.mentionAll(in); err != nil {
			return nil, err
		}
		own = append(own, in)
	}
	p.wantTypes(also)
	if err := p.follow(); err != nil {
		return nil, err
	}
	for _, in := range own {
		for _, u := range p.units(in) {
			visit(p, u)
		}
	}
	return p, nil
}

// mentionAll reaches what whole files mention. A provider's import of a
// package that is gone is left for the type-check to report at its line.
func (p *program) mentionAll(in *pkg) error {
	own := exportedNames(in.files)
	for _, f := range in.files {
		found := f.imports[:0:0]
		for _, imported := range f.imports {
			if _, err := p.open(imported.Path); err == nil {
				found = append(found, imported)
			} else if !errors.Is(err, ErrNoPackage) || !p.provider {
				return fmt.Errorf("%s imports %s: %w", f.name, imported.Path, err)
			}
		}
		usable := &file{name: f.name, imports: found}
		if err := p.mention(in, usable, refs(f.whole), expanded); err != nil {
			return err
		}
		// A name that a dot import brings clashes with the package's own, whether or not the file uses it.
		for _, dot := range in.parts[usable].dots {
			for _, name := range own {
				p.want(dot, name, declared)
			}
		}
	}
	return nil
}

// exportedNames returns those that whole files declare at package level.
func exportedNames(files []*file) []string {
	var names []string
	for _, f := range files {
		ast.Inspect(f.whole, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.File, *ast.GenDecl:
				return true
			case *ast.FuncDecl:
				if node.Recv == nil {
					names = append(names, node.Name.Name)
				}
			case *ast.TypeSpec:
				names = append(names, node.Name.Name)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					names = append(names, name.Name)
				}
			}
			return false
		})
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

func (p *program) units(in *pkg) []unit {
	var inside, outside []*ast.File
	for _, f := range in.files {
		if name := f.whole.Name.Name; isTest(f.name) && name != in.name && strings.HasSuffix(name, "_test") {
			outside = append(outside, f.whole)
		} else {
			inside = append(inside, f.whole)
		}
	}
	tested := p.unit(in.path, inside, p.check)
	if len(outside) == 0 {
		return []unit{tested}
	}
	return []unit{tested, p.unit(in.path+"_test", outside, p.against(in, tested.types))}
}

func (p *program) unit(importPath string, files []*ast.File, imports func(*pkg) (*types.Package, error)) unit {
	u := unit{files: files, info: &types.Info{
		Uses: map[*ast.Ident]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, Types: map[ast.Expr]types.TypeAndValue{},
	}}
	config := p.config(imports)
	config.Error = func(err error) {
		// A message that starts with a tab continues the one before it.
		if e, ok := errors.AsType[types.Error](err); ok && !strings.HasPrefix(e.Msg, "\t") {
			u.errors = append(u.errors, e)
		}
	}
	u.types, _ = config.Check(importPath, p.fset, files, u.info)
	return u
}

// against returns the imports of a package's external tests. As in go test, they see
// the package with its own tests, and so does each package between the two.
func (p *program) against(subject *pkg, tested *types.Package) func(*pkg) (*types.Package, error) {
	rebuilt := map[*pkg]*types.Package{subject: tested}
	var imports func(in *pkg) (*types.Package, error)
	imports = func(in *pkg) (*types.Package, error) {
		if rebuilt[in] != nil {
			return rebuilt[in], nil
		}
		untested, err := p.check(in)
		if err != nil || !in.whole {
			return untested, err
		}
		rebuilt[in] = untested
		for _, imported := range untested.Imports() {
			if below := p.packages[imported.Path()]; below != nil {
				if again, _ := imports(below); again != imported && again != nil {
					rebuilt[in], _ = p.declarations(in, imports)
					break
				}
			}
		}
		return rebuilt[in], nil
	}
	return imports
}
