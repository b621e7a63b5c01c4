package chart

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dovetail-release/dovetail/policy"
)

var imageKey = regexp.MustCompile(`(?i)images?(\.?(registry|repository|tag|digest|sha))?$`)

func fields(mapping *yaml.Node) map[string]*yaml.Node {
	found := map[string]*yaml.Node{}
	if mapping != nil && mapping.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(mapping.Content, 2) {
			found[pair[0].Value] = pair[1]
		}
	}
	return found
}

// values compares two mappings of default values.
func (c *comparison) values(file, parent string, before, after *yaml.Node) {
	old, now := fields(before), fields(after)
	for _, key := range union(old, now) {
		at := below(parent, key)
		// An empty mapping is a place for the user's own keys, so filling it changes a default.
		if a, b := old[key], now[key]; kind(a) == "mapping" && len(a.Content) > 0 && (kind(b) == "mapping" || kind(b) == "null") {
			c.values(file, at, a, b)
		} else if f, changed := c.value(at, a, b); changed {
			f.Path, f.File, f.Line = at, file, cmp.Or(b, after).Line
			f.Before, f.After = show(key, a), show(key, b)
			c.add(f)
		}
	}
}

func (c *comparison) value(at string, before, after *yaml.Node) (f policy.Finding, changed bool) {
	was, is := kind(before), kind(after)
	image := imageKey.MatchString(at) || c.options.Image != "" && slices.Contains([]string{"", ".registry", ".repository", ".tag", ".digest"}, strings.TrimPrefix(at, c.options.Image))
	switch {
	case after == nil:
		return policy.Finding{Rule: "value-removed", Verdict: policy.Breaking, Detail: "the key is gone", Action: "stop setting it"}, true
	case before == nil:
		return policy.Finding{Rule: "value-added", Verdict: policy.Feature, Detail: "the key is new"}, true
	case reflect.DeepEqual(meaning(before), meaning(after)):
		return f, false
	case image && before.Kind == yaml.ScalarNode && after.Kind == yaml.ScalarNode:
		return policy.Finding{Rule: "image-changed", Verdict: policy.Fix, Detail: "the image changed"}, true
	case was != is && was != "null" && is != "null":
		return policy.Finding{Rule: "value-retyped", Verdict: policy.Breaking, Detail: fmt.Sprintf("it was a %s, and is now a %s", was, is), Action: "set it as a " + is}, true
	}
	return policy.Finding{Rule: "default-changed", Verdict: policy.Review, Detail: "the default changed"}, true
}

func kind(node *yaml.Node) string {
	switch {
	case node == nil:
		return ""
	case node.Kind == yaml.MappingNode:
		return "mapping"
	case node.Kind == yaml.SequenceNode:
		return "list"
	}
	switch meaning(node).(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case float64:
		return "number"
	}
	return "string"
}

// meaning returns a value as a template sees it: Helm reads YAML 1.1, and every number as a float.
func meaning(node *yaml.Node) any {
	var number float64
	var truth bool
	switch {
	case node.Kind == yaml.MappingNode:
		entries := map[string]any{}
		for key, value := range fields(node) {
			entries[key] = meaning(value)
		}
		return entries
	case node.Kind == yaml.SequenceNode:
		items := []any{}
		for _, item := range node.Content {
			items = append(items, meaning(item))
		}
		return items
	case node.Tag == "!!null":
		return nil
	case (node.Tag == "!!int" || node.Tag == "!!float") && node.Decode(&number) == nil && !math.IsNaN(number):
		return number
	case (node.Tag == "!!bool" || node.Style == 0) && node.Decode(&truth) == nil:
		return truth
	}
	return node.Value
}

// show returns a key and its value as YAML, whatever form the file has.
func show(key string, node *yaml.Node) string {
	const maxLines = 20
	if node == nil {
		return ""
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	// A meaning holds only plain data, which always encodes.
	_ = encoder.Encode(map[string]any{key: wholeNumbers(meaning(node))})
	lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1], fmt.Sprintf("  # %d more lines", len(lines)-maxLines+1))
	}
	return strings.Join(lines, "\n")
}

// wholeNumbers keeps 1000000 from being shown as 1e+06.
func wholeNumbers(value any) any {
	switch v := value.(type) {
	case float64:
		if v == float64(int64(v)) {
			return int64(v)
		}
	case map[string]any:
		for key := range v {
			v[key] = wholeNumbers(v[key])
		}
	case []any:
		for i := range v {
			v[i] = wholeNumbers(v[i])
		}
	}
	return value
}

func asJSON(value any) string {
	// The value was decoded from JSON.
	text, _ := json.Marshal(value)
	return string(text)
}
