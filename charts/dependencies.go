package charts

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// resolve gives a chart its dependencies, as helm dependency build would.
func (l *loader) resolve(c *Chart) error {
	held := c.Subcharts()
	for _, required := range c.Metadata.Dependencies {
		locked, isLocked := c.locked(required)
		sub, err := l.obtain(c, held, locked, isLocked)
		if err != nil {
			return err
		}
		if sub != nil && !slices.Contains(c.subcharts, sub) {
			c.subcharts = slices.DeleteFunc(c.subcharts, func(old *Chart) bool { return c.supersedes(sub, old) })
			c.adopt(sub)
		}
	}
	return nil
}

// supersedes reports whether old is a copy of sub, or a version of it that nothing needs.
func (c *Chart) supersedes(sub, old *Chart) bool {
	if old.Metadata.Name != sub.Metadata.Name {
		return false
	}
	needed := slices.ContainsFunc(c.Metadata.Dependencies, func(d Dependency) bool {
		locked, _ := c.locked(d)
		return d.Name == old.Metadata.Name && allows(locked.Version, old.Metadata.Version)
	})
	return old.Metadata.Version == sub.Metadata.Version || !needed
}

// obtain prefers a dependency's folder to a copy in charts/, and such a copy to the network.
// It returns nil, and notes why, where the dependency cannot be had.
func (l *loader) obtain(c *Chart, held []*Chart, d Dependency, isLocked bool) (*Chart, error) {
	if err := l.room.descend(c.label); err != nil {
		return nil, err
	}
	defer l.room.ascend()
	dir, local := c.folderOf(d)
	if _, err := fs.Stat(l.files, path.Join(dir, chartFile)); local && err == nil {
		return l.load(dir)
	}
	for _, sub := range held {
		if sub.Metadata.Name == d.Name && (d.Repository == "" || allows(d.Version, sub.Metadata.Version)) {
			return sub, nil
		}
	}
	scheme, _, _ := strings.Cut(d.Repository, "://")
	_, inexact := semver.StrictNewVersion(strings.TrimPrefix(d.Version, "v"))
	var why string
	switch {
	case scheme == "file":
		why = d.Repository + " is no chart of this repository: correct the path, or commit the chart below charts/"
	case d.Repository == "":
		why = "charts/ lacks it: commit it there, or name its repository"
	case scheme != "oci" && scheme != "http" && scheme != "https":
		why = "its repository is no oci://, https:// or file:// URL: write the URL out, or commit the chart below charts/"
	case inexact != nil && !isLocked:
		why = "no lock says which version: run helm dependency update, and commit Chart.lock"
	case l.fetch == nil:
		c.unfetched = fmt.Errorf("%s needs %s %s, which was not fetched: load the chart with a fetch function", c.label, d.Name, d.Version)
		return nil, nil
	case c.checkDigest() != nil:
		return nil, nil
	default:
		archive, err := l.fetch(d)
		if err != nil {
			return nil, fmt.Errorf("%s needs %s %s: %w", c.label, d.Name, d.Version, err)
		}
		return l.fetched(c, d, archive)
	}
	c.absent = errors.Join(c.absent, fmt.Errorf("%s needs %s %s, but %s", c.label, d.Name, d.Version, why))
	return nil, nil
}

func (l *loader) fetched(c *Chart, d Dependency, archive []byte) (*Chart, error) {
	sub, err := unpack(c.place("charts/"+d.Name+"-"+d.Version+".tgz"), archive, &l.room)
	if err == nil && (sub.Metadata.Name != d.Name || !allows(d.Version, sub.Metadata.Version)) {
		return nil, fmt.Errorf("%s needs %s %s, but its repository sent %s %s: lock another version", c.label, d.Name, d.Version, sub.Metadata.Name, sub.Metadata.Version)
	}
	return sub, err
}

// checkVersions holds the charts of the repository against what is required and locked.
func (c *Chart) checkVersions() error {
	var errs []error
	for _, required := range c.Metadata.Dependencies {
		locked, _ := c.locked(required)
		dir, local := c.folderOf(required)
		for _, sub := range c.subcharts {
			m := sub.Metadata
			if local && sub.Dir == dir && (m.Name != required.Name || !allows(required.Version, m.Version) || !allows(locked.Version, m.Version)) {
				errs = append(errs, fmt.Errorf("%s needs %s %s, but %s is %s %s: correct the dependency, and run helm dependency update",
					c.label, required.Name, locked.Version, sub.label, m.Name, m.Version))
			}
		}
	}
	return errors.Join(errs...)
}

// folderOf returns the folder that a file:// dependency names, if it lies in the repository.
func (c *Chart) folderOf(d Dependency) (string, bool) {
	relative, ok := strings.CutPrefix(d.Repository, "file://")
	dir := path.Join(c.Dir, relative)
	return dir, ok && c.Dir != "" && !path.IsAbs(relative) && fs.ValidPath(dir)
}

func allows(constraint, version string) bool {
	if constraint == "" || constraint == version {
		return true
	}
	c, badConstraint := semver.NewConstraint(constraint)
	v, badVersion := semver.NewVersion(version)
	return badConstraint == nil && badVersion == nil && c.Check(v)
}
