package crds

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Search says where [Find] looks. Paths are from the root of the file system.
type Search struct {
	// Root is the module's folder. Empty means the whole file system.
	Root string
	// Dir is the one folder that holds the CRDs. Empty means that Find infers their places.
	Dir string
	// Ignore, if set, reports the files and folders to leave out.
	Ignore func(name string) bool
}

// foreign matches the folders whose CRDs are fixtures, illustrations or other projects'.
var foreign = regexp.MustCompile(`(?i)^([._].*|vendor|node_modules|(third|3rd)[-_]?party|external([-_]crds?)?|` +
	`(.*[-_])?(tests?|testing|e2e)|test[-_]?(data|bin|crds?|utils?|env|suites?)|fixtures?|` +
	`examples?|samples?|demos?|docs?|documentation|website|site|hack)$`)

// Find returns a repository's own CRDs, sorted by name, each name once.
//
// With a Dir, it reads all of that folder, and the error wraps [fs.ErrNotExist]
// if there is none. Otherwise it reads the YAML files under Root, except for
// symbolic links, nested modules, subcharts, and the folders of vendored code,
// tests, examples and docs. Where several files define one name, a file outside
// a chart wins, then the one whose folder holds more CRD files.
func Find(fsys fs.FS, search Search) ([]CRD, error) {
	f := finder{fsys: fsys, Search: search, perDir: map[string]int{}}
	if err := f.walk(cmp.Or(search.Dir, search.Root, "."), ""); err != nil {
		return nil, err
	}
	slices.SortStableFunc(f.files, func(a, b candidate) int {
		return cmp.Or(a.rank-b.rank, f.perDir[path.Dir(b.name)]-f.perDir[path.Dir(a.name)])
	})
	var all []CRD
	known := map[string]bool{}
	for _, file := range f.files {
		if file.repeats(known) {
			continue
		}
		parse := Parse
		if file.rank == inTemplates {
			parse = ParseTemplate
		}
		found, err := parse(file.name, file.data)
		if err != nil {
			return nil, fmt.Errorf("%w\n  fix: correct the file, or list it under ignore if it holds no CRD of this release", err)
		}
		for _, c := range found {
			if !known[c.Name] {
				known[c.Name], all = true, append(all, c)
			}
		}
	}
	slices.SortFunc(all, func(a, b CRD) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

type finder struct {
	Search
	fsys   fs.FS
	files  []candidate
	perDir map[string]int
}

// A candidate is a file that seems to define CRDs.
type candidate struct {
	name string
	data []byte
	rank int
}

// The places of a CRD, from the likeliest original to the likeliest copy.
const (
	inCRDFolder = iota
	elsewhere
	inChart
	inTemplates
)

// walk visits dir, which lies in the chart at the given folder unless that is empty.
func (f *finder) walk(dir, chart string) error {
	entries, err := fs.ReadDir(f.fsys, dir)
	if err != nil {
		return err
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	infers := f.Dir == ""
	if infers && dir != cmp.Or(f.Root, ".") && holds("go.mod") {
		return nil
	}
	if holds("Chart.yaml") {
		chart = dir
	}
	for _, e := range entries {
		switch name := path.Join(dir, e.Name()); {
		case f.Ignore != nil && f.Ignore(name), infers && e.Type()&fs.ModeSymlink != 0:
		case !e.IsDir():
			err = f.read(name, chart)
		case !infers || !foreign.MatchString(e.Name()) && !f.isDependency(name, chart):
			err = f.walk(name, chart)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isDependency reports whether dir is a subchart, unless it is the kind that only carries its parent's CRDs.
func (f *finder) isDependency(dir, chart string) bool {
	return chart != "" && path.Dir(dir) == path.Join(chart, "charts") && !strings.Contains(path.Base(dir), "crd")
}

var (
	kindLine = regexp.MustCompile(`\bkind["']?\s*:\s*(&\S+\s+)?["']?CustomResourceDefinition\b`)
	nameLine = regexp.MustCompile(`^ {1,4}name: +["']?([a-z0-9-]+\.[a-z0-9.-]+)["']?\s*$`)
)

func (f *finder) read(name, chart string) error {
	named := f.Dir != "" || strings.Contains(strings.ToLower(name), "crd")
	if ext := strings.ToLower(path.Ext(name)); ext != ".yaml" && ext != ".yml" && (ext != ".json" || !named) {
		return nil
	}
	data, err := fs.ReadFile(f.fsys, name)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		// Not wrapped: only a missing Dir may read as fs.ErrNotExist.
		return fmt.Errorf("%s may hold CRDs, but cannot be read: %s\n  fix: restore the file, or list it under ignore", name, err.Error())
	}
	if countKinds(data) == 0 {
		return nil
	}
	rank := elsewhere
	switch {
	case chart != "" && strings.HasPrefix(name, path.Join(chart, "templates")+"/"),
		f.Dir != "" && strings.Contains("/"+name, "/templates/"):
		rank = inTemplates
	case chart != "":
		rank = inChart
	case named:
		rank = inCRDFolder
	}
	f.files = append(f.files, candidate{name, data, rank})
	f.perDir[path.Dir(name)]++
	return nil
}

func countKinds(data []byte) (count int) {
	for line := range bytes.Lines(data) {
		if bytes.Contains(line, []byte("CustomResourceDefinition")) && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			count += len(kindLine.FindAllIndex(line, -1))
		}
	}
	return count
}

// repeats reports whether the file plainly defines only known CRDs, so that a copy need not be parsed.
func (c candidate) repeats(known map[string]bool) bool {
	names := map[string]bool{}
	for line := range bytes.Lines(c.data) {
		if bytes.HasPrefix(line, []byte("     ")) {
			continue
		}
		if m := nameLine.FindSubmatch(line); m != nil {
			if !known[string(m[1])] {
				return false
			}
			names[string(m[1])] = true
		}
	}
	return len(names) == countKinds(c.data)
}
