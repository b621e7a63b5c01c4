package kube

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// ErrSyntax marks the error for a file that could be read but not understood.
// The uses in the other files are returned with it.
var ErrSyntax = errors.New("fix its syntax, or list its folder under ignore")

// A Module is a Go module in a repository.
type Module struct {
	// Files is the whole repository. Where the Sys method of its file infos returns a
	// string, equal strings must mean equal content, as with git's object ids.
	Files fs.FS
	// Dir is the folder of go.mod, "." for the root, and Path the module path.
	Dir, Path string
	// Ignore, if set, reports the files and folders that are no part of the release.
	Ignore func(name string) bool
}

// A Scanner finds the API types in Go code. It reads a file once, however many
// commits hold it. The zero value is ready, and is not for concurrent use.
type Scanner struct {
	files map[string]*goFile
}

// Scan returns the first use of each type that bounds the window or is unknown.
//
// Only shipped code counts. That is every package outside the folders of tests,
// fakes, examples and tools, and whatever those packages import from the module.
func (s *Scanner) Scan(m Module) ([]Use, error) {
	sources, err := m.sources()
	if err != nil {
		return nil, err
	}
	packages := map[string]*goPackage{}
	load := func(dir string) (p *goPackage, err error) {
		if p = packages[dir]; p == nil {
			p, err = s.readPackage(m, sources[dir])
			packages[dir] = p
		}
		return p, err
	}
	var queue []string
	for _, dir := range slices.Sorted(maps.Keys(sources)) {
		folders := strings.Split(strings.TrimPrefix(dir+"/", m.Dir+"/"), "/")
		if slices.ContainsFunc(folders, forDevelopers) {
			continue
		}
		if p, err := load(dir); err != nil {
			return nil, err
		} else if !p.testing && (p.main || !slices.Contains(folders, "internal")) {
			queue = append(queue, dir)
		}
	}
	var order []string
	var broken []error
	shipped := map[string]*goPackage{}
	for ; len(queue) > 0; queue = queue[1:] {
		if shipped[queue[0]] != nil {
			continue
		}
		p, err := load(queue[0])
		if err != nil {
			return nil, err
		}
		shipped[queue[0]] = p
		order, broken, queue = append(order, queue[0]), append(broken, p.broken...), append(queue, p.imports...)
	}
	var uses []Use
	programs := standalone(shipped)
	for _, dir := range order {
		for _, use := range shipped[dir].uses {
			use.Program = programs[dir]
			uses = append(uses, use)
		}
	}
	return Distinct(uses), errors.Join(broken...)
}

// standalone gives, for each package of a standalone program, that program's folder. A program
// is standalone if there is other shipped code, and no import crosses the border of its folder.
func standalone(shipped map[string]*goPackage) map[string]string {
	programs := map[string]string{}
	for _, folder := range slices.Sorted(maps.Keys(shipped)) {
		if !shipped[folder].main || folder == "." {
			continue
		}
		inside := func(dir string) bool { return strings.HasPrefix(dir+"/", folder+"/") }
		var own []string
		apart := true
		for dir, p := range shipped {
			apart = apart && !slices.ContainsFunc(p.imports, func(imported string) bool { return inside(imported) != inside(dir) })
			if inside(dir) {
				own = append(own, dir)
			}
		}
		if apart && len(own) < len(shipped) {
			for _, dir := range own {
				programs[dir] = folder
			}
		}
	}
	return programs
}

// forDevelopers reports whether a folder's name says that its packages do not run in users' clusters.
func forDevelopers(name string) bool {
	return slices.Contains([]string{
		"test", "tests", "testing", "testutil", "testutils", "testhelper", "testhelpers", "e2e",
		"fake", "fakes", "mock", "mocks", "example", "examples", "sample", "samples", "docs",
		"hack", "tools", "scripts", "magefiles",
	}, name)
}

func isTestLibrary(imported string) bool {
	return imported == "testing" || slices.ContainsFunc([]string{
		"github.com/onsi/ginkgo", "github.com/onsi/gomega", "github.com/stretchr/testify", "sigs.k8s.io/controller-runtime/pkg/envtest",
	}, func(library string) bool { return strings.HasPrefix(imported+"/", library+"/") })
}

// A source is a Go file, with the id of its content where the file system has one.
type source struct{ name, id string }

// sources lists the module's Go files by folder, without tests. It reads none of them.
func (m Module) sources() (map[string][]source, error) {
	sources := map[string][]source{}
	err := fs.WalkDir(m.Files, m.Dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == m.Dir {
			return err
		}
		base := entry.Name()
		if !entry.IsDir() && (!strings.HasSuffix(base, ".go") || strings.HasSuffix(base, "_test.go") || !entry.Type().IsRegular()) {
			return nil
		}
		skip := base[0] == '.' || base[0] == '_' || m.Ignore != nil && m.Ignore(name)
		if entry.IsDir() {
			if _, err := fs.Stat(m.Files, path.Join(name, "go.mod")); skip || err == nil || base == "vendor" || base == "testdata" {
				return fs.SkipDir
			}
			return nil
		}
		info, err := entry.Info()
		if err == nil && !skip {
			id, _ := info.Sys().(string)
			sources[path.Dir(name)] = append(sources[path.Dir(name)], source{name, id})
		}
		return err
	})
	return sources, err
}

type goPackage struct {
	main bool
	// testing reports that the package imports a test library, which makes it a helper of tests.
	testing bool
	// imports holds the folders of the module's own packages.
	imports []string
	uses    []Use
	broken  []error
}

func (s *Scanner) readPackage(m Module, sources []source) (*goPackage, error) {
	p := &goPackage{}
	for _, src := range sources {
		f, err := s.readFile(m.Files, src)
		if err != nil {
			return nil, err
		}
		if f.err != nil {
			p.broken = append(p.broken, fmt.Errorf("%s:%w: %w", src.name, f.err, ErrSyntax))
		}
		p.main = p.main || f.main
		for _, use := range f.uses {
			p.uses = append(p.uses, use.at(src.name, use.Line))
		}
		for _, imported := range f.imports {
			p.testing = p.testing || isTestLibrary(imported)
			if below, own := strings.CutPrefix(imported+"/", m.Path+"/"); own {
				p.imports = append(p.imports, path.Join(m.Dir, below))
			}
		}
	}
	p.testing = p.testing && !p.main
	return p, nil
}

func (s *Scanner) readFile(files fs.FS, src source) (*goFile, error) {
	if f, ok := s.files[src.id]; ok {
		return f, nil
	}
	data, err := fs.ReadFile(files, src.name)
	if err != nil {
		return nil, err
	}
	f := readGoFile(data)
	if s.files == nil {
		s.files = map[string]*goFile{}
	}
	if src.id != "" {
		s.files[src.id] = f
	}
	return f, nil
}
