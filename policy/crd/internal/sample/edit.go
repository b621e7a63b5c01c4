package sample

import (
	"maps"
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
	"github.com/dovetail-release/dovetail/policy/crd/internal/rule"
)

// An editor proposes small changes to the parts of a value that its hints name.
type editor struct {
	*Maker
	hints rule.Hints
}

// mostEdited is how many items of a list, or entries of a map, are edited.
const mostEdited = 3

// mapKey is the schema of a map's keys.
var mapKey = &crds.Schema{Type: "string"}

// literals returns what to try in a field. A rule may reach its items under no name.
func (e editor) literals(name string) []any {
	if own := e.hints[name]; len(own) > 0 {
		return own
	}
	return e.hints[""]
}

// edits returns the values that are one step from value, which lies in the named field.
func (e editor) edits(s *crds.Schema, value any, name string) []any {
	switch value := value.(type) {
	case []any:
		if s.Items != nil {
			return append(e.listEdits(s, value, name), e.resized(s, value, name)...)
		}
	case map[string]any:
		if s.AdditionalProperties != nil {
			return append(e.mapEdits(s, value, name), e.resized(s, value, name)...)
		}
		return e.objectEdits(s, value)
	}
	return e.starts(s, name)
}

// starts returns the values with which a field that was not set may begin.
func (e editor) starts(s *crds.Schema, name string) []any {
	if isScalar(s) {
		return e.variants(s, e.literals(name))
	}
	smallest := e.Smallest(s)
	switch {
	case smallest == nil:
		return nil
	case s.Items != nil || s.AdditionalProperties != nil:
		return []any{smallest, e.Resize(s, smallest, 1)}
	}
	return []any{smallest}
}

func (e editor) objectEdits(s *crds.Schema, object map[string]any) (edits []any) {
	for _, name := range slices.Sorted(maps.Keys(e.hints)) {
		property := s.Properties[name]
		if property == nil {
			continue
		}
		var values []any
		if field, set := object[name]; set {
			edits, values = append(edits, without(object, name)), e.edits(property, field, name)
		} else {
			values = e.starts(property, name)
		}
		for _, value := range values {
			edits = append(edits, with(object, name, value))
		}
	}
	return edits
}

func (e editor) listEdits(s *crds.Schema, list []any, name string) (edits []any) {
	for at := max(len(list)-mostEdited, 0); at < len(list); at++ {
		for _, item := range e.edits(s.Items, list[at], name) {
			edits = append(edits, replaced(list, at, item))
		}
		edits = append(edits, slices.Delete(slices.Clone(list), at, at+1))
	}
	for _, item := range slices.Concat(e.starts(s.Items, name), list[max(len(list)-1, 0):]) {
		edits = append(edits, append(slices.Clip(list), item))
	}
	return edits
}

func (e editor) mapEdits(s *crds.Schema, object map[string]any, name string) (edits []any) {
	keys := texts(e.variants(mapKey, e.literals(name)))
	for _, field := range slices.Sorted(maps.Keys(e.hints)) {
		// A rule may read an entry as if it were a field.
		if field != "" && field != name && field != admit.Items && field != admit.Values {
			keys = append(keys, field)
		}
	}
	present := slices.Sorted(maps.Keys(object))
	for _, key := range present[:min(len(present), mostEdited)] {
		rest := without(object, key)
		for _, other := range keys {
			edits = append(edits, with(rest, other, object[key]))
		}
		field := name
		if _, named := e.hints[key]; named {
			field = key
		}
		for _, value := range e.edits(s.AdditionalProperties, object[key], field) {
			edits = append(edits, with(object, key, value))
		}
		edits = append(edits, rest)
	}
	for _, key := range keys {
		if _, set := object[key]; !set {
			edits = append(edits, with(object, key, e.Smallest(s.AdditionalProperties)))
		}
	}
	return edits
}

// resized grows a list or a map to the sizes that the hints name.
func (e editor) resized(s *crds.Schema, value any, name string) (edits []any) {
	for _, n := range numeric(e.literals(name)) {
		if 1 < n && n < MaxSize {
			edits = append(edits, e.Resize(s, value, int(n)), e.Resize(s, value, int(n)+1))
		}
	}
	return edits
}
