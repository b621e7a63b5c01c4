package yamlfile

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Find returns the node at a path below one that [Parse] returned, or nil. Each
// step is a key, or an index into a list. It follows aliases and merge keys.
func Find(node *yaml.Node, path ...string) *yaml.Node {
	if found, left := descend(node, path); len(left) == 0 {
		return found
	}
	return nil
}

// Expand returns a copy of a node that [Parse] returned, without aliases and
// merge keys. Of a key that occurs twice it keeps the later value, as Helm does.
func Expand(node *yaml.Node) *yaml.Node {
	node = resolve(node)
	expanded := *node
	expanded.Anchor, expanded.Content = "", nil
	content := node.Content
	if node.Kind == yaml.MappingNode {
		content = entries(node)
	}
	for _, child := range content {
		expanded.Content = append(expanded.Content, Expand(child))
	}
	return &expanded
}

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Alias != nil {
		return node.Alias
	}
	return node
}

// descend follows a path as far as it exists, and returns the steps that are left.
func descend(node *yaml.Node, path []string) (*yaml.Node, []string) {
	for node = resolve(node); node != nil && len(path) > 0; path = path[1:] {
		next := child(node, path[0])
		if next == nil {
			break
		}
		node = resolve(next)
	}
	return node, path
}

func child(node *yaml.Node, step string) *yaml.Node {
	if i, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && i >= 0 && i < len(node.Content) {
		return node.Content[i]
	}
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(entries(node), 2) {
			if pair[0].Value == step {
				return pair[1]
			}
		}
	}
	return nil
}

// entries returns a mapping's keys and values in turn, each key once, with those that it takes through "<<".
func entries(mapping *yaml.Node) []*yaml.Node {
	var content, sources []*yaml.Node
	index := map[string]int{}
	add := func(key, value *yaml.Node, override bool) {
		if at, seen := index[key.Value]; !seen {
			index[key.Value], content = len(content), append(content, key, value)
		} else if override {
			content[at], content[at+1] = key, value
		}
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key, value := resolve(pair[0]), resolve(pair[1]); {
		case key.Tag != "!!merge":
			add(key, value, true)
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, source := range sources {
		if source = resolve(source); source.Kind == yaml.MappingNode {
			for pair := range slices.Chunk(entries(source), 2) {
				add(pair[0], pair[1], false)
			}
		}
	}
	return content
}
