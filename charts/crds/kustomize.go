package crds

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dovetail-release/dovetail/charts/yamlfile"
)

// A patch is what one Kustomize patch does to the spec of some CRDs.
type patch struct {
	// names matches the names of those CRDs.
	names      *regexp.Regexp
	conversion map[string]any
	// rest holds its other edits, each with the path that it edits.
	rest []any
}

// kustomize gives a CRD the patches of the kustomization in its folder and in the one above, where kubebuilder has it.
func (f *finder) kustomize(c *CRD) error {
	dir := path.Dir(c.File)
	for _, dir := range slices.Compact([]string{dir, path.Dir(dir)}) {
		if _, read := f.patches[dir]; !read {
			patches, err := f.patchesIn(dir)
			if err != nil {
				return err
			}
			f.patches[dir] = patches
		}
		for _, p := range f.patches[dir] {
			if p.names.MatchString(c.Name) {
				p.applyTo(c)
			}
		}
	}
	return nil
}

func (p patch) applyTo(c *CRD) {
	if strategy, ok := p.conversion["strategy"].(string); ok {
		c.Conversion.Strategy = strategy
	}
	if webhook, ok := p.conversion["webhook"].(map[string]any); ok {
		c.Conversion.Webhook = webhook
	}
	c.Patches = append(c.Patches, p.rest...)
}

// A patchEntry is an item of one of a kustomization's lists of patches.
type patchEntry struct {
	Path, Patch string
	Target      struct{ Kind, Name string }
}

// UnmarshalYAML also reads the short form, which is a path or a whole patch.
func (e *patchEntry) UnmarshalYAML(node *yaml.Node) error {
	type long patchEntry
	switch {
	case node.Kind != yaml.ScalarNode:
		return node.Decode((*long)(e))
	case strings.Contains(node.Value, "\n"):
		e.Patch = node.Value
	default:
		e.Path = node.Value
	}
	return nil
}

func (f *finder) patchesIn(dir string) (patches []patch, err error) {
	name, entries, err := f.kustomization(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		file, data := name, []byte(e.Patch)
		if e.Path != "" {
			file = path.Join(dir, e.Path)
		}
		if e.Target.Kind != "" && e.Target.Kind != crdKind || f.ignores(file) || !fs.ValidPath(file) {
			continue
		}
		if e.Path != "" {
			if data, err = fs.ReadFile(f.fsys, file); err != nil {
				// Not wrapped: only a missing Dir may read as fs.ErrNotExist.
				return nil, fmt.Errorf("%s lists a patch that cannot be read: %s", name, err.Error())
			}
		}
		found, err := e.parse(file, data)
		if err != nil {
			return nil, err
		}
		patches = append(patches, found...)
	}
	return patches, nil
}

// kustomization returns the name of a folder's kustomization and the patches that it lists, which may be none.
func (f *finder) kustomization(dir string) (name string, entries []patchEntry, err error) {
	for _, base := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		name = path.Join(dir, base)
		data, err := fs.ReadFile(f.fsys, name)
		if errors.Is(err, fs.ErrNotExist) || f.ignores(name) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		documents, err := yamlfile.Parse(name, data)
		if err != nil || len(documents) == 0 {
			return "", nil, err
		}
		var lists struct {
			Merges  []patchEntry `yaml:"patchesStrategicMerge"`
			Patches []patchEntry
			Edits   []patchEntry `yaml:"patchesJson6902"`
		}
		if err := documents[0].Decode(&lists); err != nil {
			return "", nil, yamlfile.Locate(name, err)
		}
		return name, slices.Concat(lists.Merges, lists.Patches, lists.Edits), nil
	}
	return "", nil, nil
}

// parse reads merge patches and JSON patches, and leaves out those of other kinds.
func (e patchEntry) parse(file string, data []byte) (patches []patch, err error) {
	documents, err := yamlfile.Parse(file, data)
	if err != nil {
		return nil, err
	}
	d := &decoder{file: file}
	for _, root := range documents {
		var p patch
		names := cmp.Or(e.Target.Name, ".*")
		switch content := d.data(entry{"the patch", root.Line, resolve(root)}).(type) {
		case []any:
			for _, operation := range content {
				p.add(operation)
			}
		case map[string]any:
			if e.Target.Kind == "" && content["kind"] != crdKind {
				continue
			}
			if metadata, _ := content["metadata"].(map[string]any); e.Target.Kind+e.Target.Name == "" {
				names = regexp.QuoteMeta(fmt.Sprint(metadata["name"]))
			}
			spec, _ := content["spec"].(map[string]any)
			for _, key := range slices.Sorted(maps.Keys(spec)) {
				p.add(map[string]any{"path": "/spec/" + key, "value": spec[key]})
			}
		}
		if p.names, err = regexp.Compile("^(?:" + names + ")$"); err != nil {
			return nil, fmt.Errorf("%s: the name of the patch's target: %w", file, err)
		}
		patches = append(patches, p)
	}
	return patches, d.err
}

func (p *patch) add(operation any) {
	fields, _ := operation.(map[string]any)
	at, _ := fields["path"].(string)
	if value, ok := fields["value"].(map[string]any); ok && at == "/spec/conversion" {
		p.conversion = value
	} else if strings.HasPrefix(at, "/spec") {
		p.rest = append(p.rest, operation)
	}
}
