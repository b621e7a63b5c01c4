package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

// A Change gives the scalar at a path a new value. The path is as for [Find].
type Change struct {
	Path  []string
	Value string
}

// Set returns data with the scalar at path set to value, and no other byte changed.
//
// The scalar keeps its quotes. An unquoted one gains them only where YAML would
// otherwise read another type than before, so 1.25 becomes 1.30, and latest
// becomes "1.30". A missing key is added. Of several documents, the last that has
// the key is edited. Set refuses an edit that an anchor would carry to another key.
func Set(name string, data []byte, value string, path ...string) ([]byte, error) {
	return SetAll(name, data, Change{path, value})
}

// SetAll makes several changes as [Set] does. Keys may share an anchor if they all get the same value.
func SetAll(name string, data []byte, changes ...Change) ([]byte, error) {
	if order, is := map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian}[string(data[:min(2, len(data))])]; is {
		utf16 := unicode.UTF16(order, unicode.UseBOM)
		text, err := utf16.NewDecoder().Bytes(data)
		if err == nil {
			text, err = SetAll(name, text, changes...)
		}
		if err != nil {
			return nil, err
		}
		return utf16.NewEncoder().Bytes(text)
	}
	roots, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	want, line := expandAll(roots), 1
	for _, change := range changes {
		document, node, left := target(roots, change.Path)
		if len(left) == 0 && node != nil && node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Value == change.Value {
			want = assign(want, document, change)
			continue
		}
		if node != nil {
			line = node.Line
		}
		if data, err = edit(data, node, left, change.Value); err != nil {
			return nil, fmt.Errorf("%s:%d: cannot set %s: %w", name, line, strings.Join(change.Path, "."), err)
		}
		want = assign(want, document, change)
		if roots, err = Parse(name, data); err != nil {
			return nil, fmt.Errorf("%s:%d: cannot set %s: %w", name, line, strings.Join(change.Path, "."), errForm)
		}
	}
	if err := verify(want, expandAll(roots), bytes.ContainsRune(data, '&')); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, line, err)
	}
	return data, nil
}

var errForm = errors.New("it is written in a form that cannot be edited in place: write it as key: value on one line")

// target returns the document in which the path leads furthest, the node that it reaches and the steps left.
func target(roots []*yaml.Node, path []string) (document int, node *yaml.Node, left []string) {
	left = path
	for i, root := range roots {
		if reached, rest := descend(root, path); len(rest) <= len(left) {
			document, node, left = i, reached, rest
		}
	}
	return document, node, left
}

func expandAll(roots []*yaml.Node) []*yaml.Node {
	expanded := make([]*yaml.Node, len(roots))
	for i, root := range roots {
		expanded[i] = Expand(root)
	}
	return expanded
}

// assign makes a change in expanded documents, which then say what the edited text must mean.
func assign(roots []*yaml.Node, document int, change Change) []*yaml.Node {
	if document == len(roots) {
		roots = append(roots, &yaml.Node{})
	}
	node, left := descend(roots[document], change.Path)
	for _, key := range left {
		value := &yaml.Node{}
		node.Kind, node.Tag, node.Value = yaml.MappingNode, "!!map", ""
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
		node = value
	}
	*node = yaml.Node{Kind: yaml.ScalarNode, Value: change.Value}
	return roots
}

func verify(want, got []*yaml.Node, anchored bool) error {
	if len(want) != len(got) {
		return fmt.Errorf("cannot set a value: %w", errForm)
	}
	for i := range want {
		switch path, differs := difference(want[i], got[i]); {
		case differs && anchored:
			return fmt.Errorf("an anchor ties the edited value to %s, so it is unclear whether both should change: write each value out", strings.Join(path, "."))
		case differs:
			return fmt.Errorf("cannot set %s: %w", strings.Join(path, "."), errForm)
		}
	}
	return nil
}

// difference returns the first path at which two expanded nodes differ, whatever the order of their keys.
func difference(a, b *yaml.Node) ([]string, bool) {
	if b == nil || a.Kind != b.Kind || a.Value != b.Value || len(a.Content) != len(b.Content) || (a.Tag == "!!null") != (b.Tag == "!!null") {
		return nil, true
	}
	if a.Kind != yaml.MappingNode {
		for i := range a.Content {
			if path, differs := difference(a.Content[i], b.Content[i]); differs {
				return slices.Insert(path, 0, fmt.Sprint(i)), true
			}
		}
		return nil, false
	}
	others := map[string]*yaml.Node{}
	for pair := range slices.Chunk(b.Content, 2) {
		others[pair[0].Value] = pair[1]
	}
	for pair := range slices.Chunk(a.Content, 2) {
		if path, differs := difference(pair[1], others[pair[0].Value]); differs {
			return slices.Insert(path, 0, pair[0].Value), true
		}
	}
	return nil, false
}
