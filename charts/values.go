package charts

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/dovetail-release/dovetail/charts/yamlfile"
)

// Values returns the documents of values.yaml as one mapping, with aliases expanded. Do not change it.
func (c *Chart) Values() (*yaml.Node, error) {
	if c.values != nil {
		return c.values, nil
	}
	roots, err := yamlfile.Parse(c.place(valuesFile), c.files[valuesFile])
	if err != nil {
		return nil, err
	}
	if len(roots) > maxValuesDocuments {
		return nil, fmt.Errorf("%s has more than the limit of %d documents: merge them", c.place(valuesFile), maxValuesDocuments)
	}
	values := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	for _, root := range roots {
		if root.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("%s:%d: the file must hold keys with values: write it as key: value", c.place(valuesFile), root.Line)
		}
		expanded := yamlfile.Expand(root)
		if key := compoundKey(expanded); key != nil {
			return nil, fmt.Errorf("%s:%d: a key is itself a list or a mapping, which Helm refuses: quote a value that starts with {{", c.place(valuesFile), key.Line)
		}
		overlay(values, expanded)
	}
	c.values = values
	return values, nil
}

func overlay(base, over *yaml.Node) {
	known := map[string]*yaml.Node{}
	for pair := range slices.Chunk(base.Content, 2) {
		known[pair[0].Value] = pair[1]
	}
	for pair := range slices.Chunk(over.Content, 2) {
		switch old := known[pair[0].Value]; {
		case old == nil:
			base.Content = append(base.Content, pair...)
		case old.Kind == yaml.MappingNode && pair[1].Kind == yaml.MappingNode:
			overlay(old, pair[1])
		default:
			*old = *pair[1]
		}
	}
}

// compoundKey returns the first key at any depth that is no scalar, or nil.
func compoundKey(node *yaml.Node) *yaml.Node {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind != yaml.ScalarNode {
			return child
		}
		if key := compoundKey(child); key != nil {
			return key
		}
	}
	return nil
}
