// Package charts loads, edits and packs Helm charts, without Helm.
//
// [Load] reads a folder and [Read] an archive. [Chart.Pack] writes the files
// that helm package would, and the same bytes each time. As in Helm, a byte-order
// mark is dropped, Chart.yaml is written afresh, and every dependency is unpacked
// below charts/. A chart may hold 100 MiB, and 5 MiB in one file.
package charts

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	chartFile  = "Chart.yaml"
	valuesFile = "values.yaml"
	schemaFile = "values.schema.json"
)

// A Chart is a chart with its dependencies, in memory.
type Chart struct {
	// Metadata is what Chart.yaml says. Change the versions with [Chart.SetVersion].
	Metadata Metadata
	// Dir is the folder that the chart was loaded from. It is empty for one out of an archive.
	Dir string
	// Packed is the date of Chart.yaml in the archive that the chart came out of, as [Chart.Pack] sets it.
	Packed time.Time

	// label is the chart's place, for errors.
	label string
	// files holds the chart's own, less those that Metadata and lock stand for.
	files     map[string][]byte
	lock      *lock
	parent    *Chart
	subcharts []*Chart
	// values is values.yaml as last parsed. An edit of that file drops it.
	values *yaml.Node
	// spelling holds the keys of Chart.yaml that it writes in another case, by their usual names.
	spelling map[string]string
	// requirements names the file that lists the dependencies.
	requirements string
	// absent and unfetched say why dependencies are missing: for good, or for want of a [Fetch].
	absent, unfetched error
	// edits holds, by file, what has been done to the chart since it was loaded.
	edits map[string][]edit
}

// assemble makes a chart of its files, by Helm's rules.
func assemble(dir, label string, files map[string][]byte, room *budget) (*Chart, error) {
	c := &Chart{Dir: dir, label: label, files: files, spelling: map[string]string{}, edits: map[string][]edit{}}
	if err := c.readMetadata(); err != nil {
		return nil, err
	}
	if _, err := c.Values(); err != nil {
		return nil, err
	}
	if schema, ok := files[schemaFile]; ok {
		if err := json.Unmarshal(schema, new(json.RawMessage)); err != nil {
			return nil, fmt.Errorf("%s is not JSON: %w: correct it", c.place(schemaFile), err)
		}
	}
	return c, c.takeSubcharts(room)
}

func (c *Chart) place(name string) string { return path.Join(c.label, name) }

func (c *Chart) takeSubcharts(room *budget) error {
	groups := map[string]map[string][]byte{}
	for name, data := range c.files {
		below, ok := strings.CutPrefix(name, "charts/")
		if !ok || path.Ext(name) == ".prov" {
			continue
		}
		delete(c.files, name)
		top, rest, _ := strings.Cut(below, "/")
		if top[0] == '_' || top[0] == '.' {
			continue
		}
		if groups[top] == nil {
			groups[top] = map[string][]byte{}
		}
		groups[top][rest] = data
	}
	for _, top := range slices.Sorted(maps.Keys(groups)) {
		sub, err := c.subchart("charts/"+top, groups[top], room)
		if err != nil {
			return err
		}
		c.adopt(sub)
	}
	return nil
}

func (c *Chart) subchart(name string, files map[string][]byte, room *budget) (*Chart, error) {
	if err := room.descend(c.place(name)); err != nil {
		return nil, err
	}
	defer room.ascend()
	switch data, single := files[""]; {
	case single && path.Ext(name) == ".tgz":
		return unpack(c.place(name), data, room)
	case single:
		return nil, fmt.Errorf("%s is no chart, and Helm takes nothing else in that folder: move it, or list it in .helmignore", c.place(name))
	case c.Dir == "":
		return assemble("", c.place(name), files, room)
	}
	return assemble(path.Join(c.Dir, name), c.place(name), files, room)
}

func (c *Chart) adopt(sub *Chart) { sub.parent, c.subcharts = c, append(c.subcharts, sub) }

// All yields the chart's dependencies at every depth, and then the chart.
func (c *Chart) All() iter.Seq[*Chart] {
	var all []*Chart
	for _, sub := range c.subcharts {
		all = slices.AppendSeq(all, sub.All())
	}
	return slices.Values(append(all, c))
}

// Subcharts returns the charts that this one holds directly.
func (c *Chart) Subcharts() []*Chart { return slices.Clone(c.subcharts) }

// Files returns the chart's own files by name, less Chart.yaml and its lock. Do not change their bytes.
func (c *Chart) Files() map[string][]byte { return maps.Clone(c.files) }

// CheckDependencies reports where the chart's dependencies, or theirs, cannot be
// had, or disagree with what is required or locked. It needs none to be fetched.
func (c *Chart) CheckDependencies() error {
	var errs []error
	for each := range c.All() {
		// A chart out of an archive was somebody else's to check.
		if each.Dir != "" {
			errs = append(errs, each.absent, each.checkDigest(), each.checkVersions())
		}
	}
	return errors.Join(errs...)
}

func (c *Chart) complete() error {
	errs := []error{c.CheckDependencies()}
	for each := range c.All() {
		errs = append(errs, each.unfetched)
	}
	return errors.Join(errs...)
}
