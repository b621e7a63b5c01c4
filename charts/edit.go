package charts

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/Masterminds/semver/v3"

	"github.com/dovetail-release/dovetail/charts/yamlfile"
)

// An edit rewrites one file. It is kept, to be made again on the file as its author saved it.
type edit func(text []byte) ([]byte, error)

func (c *Chart) edit(name string, e edit) error {
	if text, held := c.files[name]; held {
		edited, err := e(text)
		if err != nil {
			return err
		}
		c.files[name] = edited
	}
	c.edits[name] = append(c.edits[name], e)
	return nil
}

func (c *Chart) scalars(name string, changes ...yamlfile.Change) edit {
	return func(text []byte) ([]byte, error) { return yamlfile.SetAll(c.place(name), text, changes...) }
}

// Edits returns the new contents, by path, that make files hold the chart and its
// dependencies as they have been set since [Load]. Only the scalars concerned change.
func (c *Chart) Edits(files fs.FS) (map[string][]byte, error) {
	edited := map[string][]byte{}
	for each := range c.All() {
		if each.Dir == "" {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(each.edits)) {
			full := path.Join(each.Dir, name)
			saved, err := fs.ReadFile(files, full)
			if errors.Is(err, fs.ErrNotExist) && name == readmeFile {
				continue
			}
			text := saved
			for _, e := range each.edits[name] {
				if err == nil {
					text, err = e(text)
				}
			}
			if err != nil {
				return nil, err
			}
			if !bytes.Equal(text, saved) {
				edited[full] = text
			}
		}
	}
	return edited, nil
}

// SetVersion gives the chart a version and, unless it is empty, an appVersion.
// If another chart holds this one, its requirement and its lock follow.
func (c *Chart) SetVersion(version, appVersion string) error {
	if _, err := semver.NewVersion(version); err != nil {
		return fmt.Errorf("%q is not a chart's version: write it like 1.2.3, with no leading zero in any number", version)
	}
	old := c.Metadata.Version
	set := func(key, value string) yamlfile.Change {
		return yamlfile.Change{Path: []string{cmp.Or(c.spelling[key], key)}, Value: value}
	}
	changes := []yamlfile.Change{set("version", version)}
	if c.Metadata.Version = version; appVersion != "" {
		c.Metadata.AppVersion = appVersion
		changes = append(changes, set("appVersion", appVersion))
	}
	if err := c.edit(chartFile, c.scalars(chartFile, changes...)); err != nil || c.parent == nil {
		return err
	}
	return c.parent.follow(c, old)
}

// follow makes the requirements and the lock admit the version that a subchart has now.
func (c *Chart) follow(sub *Chart, old string) error {
	// A new digest must not hide that the lock was out of step for a reason other than this subchart.
	inStep := c.checkDigest() == nil || c.onlyLocal()
	var entries []yamlfile.Change
	for i := range c.Metadata.Dependencies {
		d, version := &c.Metadata.Dependencies[i], sub.Metadata.Version
		if dir, local := c.folderOf(*d); d.Name != sub.Metadata.Name || local && dir != sub.Dir || !local && !allows(d.Version, old) {
			continue
		}
		at := []string{"dependencies", strconv.Itoa(i), "version"}
		if !allows(d.Version, version) {
			d.Version = widen(d.Version, version)
			if err := c.edit(c.requirements, c.scalars(c.requirements, yamlfile.Change{Path: at, Value: d.Version})); err != nil {
				return err
			}
		}
		if c.lock == nil || i >= len(c.lock.Dependencies) || c.lock.Dependencies[i].Name != d.Name {
			continue
		}
		// Helm locks the range itself for a chart that has no repository.
		if d.Repository == "" {
			version = d.Version
		}
		c.lock.Dependencies[i].Version = version
		entries = append(entries, yamlfile.Change{Path: at, Value: version})
	}
	if len(entries) == 0 {
		return nil
	}
	if inStep {
		c.lock.Digest = c.digest()
		entries = append(entries, yamlfile.Change{Path: []string{"digest"}, Value: c.lock.Digest})
	}
	relock := c.scalars(c.lock.name, entries...)
	text, err := relock(c.lock.text)
	if err != nil {
		return err
	}
	c.lock.text = text
	return c.edit(c.lock.name, relock)
}

// onlyLocal reports that the lock lists just the required charts, and that none comes from a repository.
func (c *Chart) onlyLocal() bool {
	return slices.EqualFunc(c.Metadata.Dependencies, c.lock.Dependencies, func(required, locked Dependency) bool {
		_, local := c.folderOf(required)
		return local && required.Name == locked.Name && required.Repository == locked.Repository
	})
}

// widen returns a constraint that admits version, of the same kind as the old one where that is simple.
func widen(constraint, version string) string {
	if operator := constraint[:1]; operator == "^" || operator == "~" {
		return operator + version
	}
	return version
}
