package charts

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

const bom = "\ufeff"

// A Fetch returns the archive of a dependency in an OCI or HTTP repository. Its version is exact.
type Fetch func(Dependency) ([]byte, error)

// Load reads the chart in a folder of files, with the dependencies that its lock names.
//
// Links and file:// dependencies may lead anywhere in files, which must not let
// them out: for a folder on disk, use [os.Root.FS].
//
// A nil fetch is for looking at a chart without a network. Load then leaves out
// what it would have to fetch and tolerates a stale lock, and [Chart.Pack] refuses both.
func Load(files fs.FS, dir string, fetch Fetch) (*Chart, error) {
	l := loader{files: files, fetch: fetch}
	c, err := l.load(path.Clean(dir))
	if err == nil && fetch != nil {
		err = c.complete()
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// LoadMetadata reads only the Chart.yaml in a folder. The error wraps [fs.ErrNotExist] if there is none.
func LoadMetadata(files fs.FS, dir string) (Metadata, error) {
	text, err := fs.ReadFile(files, path.Join(dir, chartFile))
	if err != nil {
		return Metadata{}, err
	}
	c := Chart{label: dir, files: map[string][]byte{chartFile: text}}
	err = c.readMetadata()
	return c.Metadata, err
}

type loader struct {
	files fs.FS
	fetch Fetch
	room  budget
}

func (l *loader) load(dir string) (*Chart, error) {
	if _, err := fs.Stat(l.files, path.Join(dir, chartFile)); err != nil {
		return nil, fmt.Errorf("%s holds no chart: %w", dir, err)
	}
	ignoreFile := path.Join(dir, ".helmignore")
	text, err := fs.ReadFile(l.files, ignoreFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f := folder{loader: l, root: dir, found: map[string][]byte{}}
	if f.rules, err = parseIgnore(ignoreFile, string(text)); err != nil {
		return nil, err
	}
	if err := f.walk("."); err != nil {
		return nil, err
	}
	c, err := assemble(dir, dir, f.found, &l.room)
	if err != nil {
		return nil, err
	}
	return c, l.resolve(c)
}

// A folder is a chart's folder while it is being read.
type folder struct {
	*loader
	root  string
	rules ignoreRules
	found map[string][]byte
}

func (f *folder) walk(dir string) error {
	entries, err := fs.ReadDir(f.files, path.Join(f.root, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := f.visit(path.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) visit(name string) error {
	full := path.Join(f.root, name)
	info, err := fs.Stat(f.files, full)
	switch {
	case err != nil && (f.rules.ignore(name, false) || f.rules.ignore(name, true)):
		return nil
	case err != nil:
		if errors.Is(err, fs.ErrNotExist) {
			// A broken link must not pass for a chart that is absent.
			err = errors.New(err.Error())
		}
		return fmt.Errorf("%w: point the link at a file of the repository, or list it in .helmignore", err)
	case f.rules.ignore(name, info.IsDir()):
		return nil
	case strings.Contains(name, `\`):
		return fmt.Errorf("%s: Helm reads a backslash as a folder's end: rename the file, or list it in .helmignore", full)
	case info.IsDir():
		if err := f.room.take(full, 0); err != nil {
			return err
		}
		return f.walk(name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file: list it in .helmignore", full)
	}
	if err := f.room.take(full, info.Size()); err != nil {
		return err
	}
	data, err := fs.ReadFile(f.files, full)
	f.found[name] = bytes.TrimPrefix(data, []byte(bom))
	return err
}
