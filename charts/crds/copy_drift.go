package crds

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A Difference is a place where a copy departs from its original.
type Difference struct {
	// Path is the API version and the field, or empty for the CRD as a whole.
	Path string
	Kind DifferenceKind
	// Detail continues the sentence "the copy …".
	Detail string
}

// A DifferenceKind says how a copy departs from its original.
type DifferenceKind int

// The kinds of difference.
const (
	// Departs is something that the copy lacks or contradicts, or an API version that only it has.
	Departs DifferenceKind = iota
	// Adds is a field or a constraint that only the copy has.
	Adds
	// AddsRule is a CEL rule that only the copy has.
	AddsRule
)

func (d Difference) String() string { return strings.TrimSpace(d.Path + " " + d.Detail) }

// Differences compares a copy with its original by what the API server accepts
// and stores. Form, order, descriptions, messages, printer columns and the
// webhook's address do not count, and a Helm expression matches any text.
func Differences(original, copied CRD) []Difference {
	var d differ
	d.value("", "scope", original.Scope, copied.Scope)
	d.value("", "kind", original.Names.Kind, copied.Names.Kind)
	if original.Conversion.Strategy != "None" {
		d.value("", "conversion", original.Conversion.Strategy, copied.Conversion.Strategy)
	}
	for _, v := range original.Versions {
		c := copied.Version(v.Name)
		if c == nil {
			d.note("", Departs, "lacks the version %s", v.Name)
			continue
		}
		if v.Served != c.Served || v.Storage != c.Storage {
			d.note(v.Name, Departs, "has served: %t and storage: %t instead of %t and %t", c.Served, c.Storage, v.Served, v.Storage)
		}
		d.value(v.Name, "deprecated", v.Deprecated, c.Deprecated)
		d.open(v.Name, "subresource ", v.Subresources, c.Subresources)
		d.set(v.Name, "selectable field", v.SelectableFields, c.SelectableFields, Adds)
		d.schema(v.Name+" ", v.Schema, c.Schema)
	}
	for _, c := range copied.Versions {
		if original.Version(c.Name) == nil {
			d.note("", Departs, "still has the version %s", c.Name)
		}
	}
	return d
}

type differ []Difference

func (d *differ) note(at string, kind DifferenceKind, format string, args ...any) {
	*d = append(*d, Difference{strings.TrimSpace(at), kind, fmt.Sprintf(format, args...)})
}

func (d *differ) schema(at string, original, copied *Schema) {
	if original == nil || copied == nil {
		if original != nil {
			d.note(at, Departs, "is missing")
		} else if copied != nil {
			d.note(at, Adds, "is not in the original")
		}
		return
	}
	for _, keyword := range keywordOrder {
		d.keyword(at, keyword, original, copied)
	}
	d.set(at, "rule", original.ruleTexts(), copied.ruleTexts(), AddsRule)
	d.open(at, "", original.Other, copied.Other)
	for _, name := range keysOfBoth(original.Properties, copied.Properties) {
		d.schema(at+"."+name, original.Properties[name], copied.Properties[name])
	}
}

var keywordOrder = slices.Sorted(maps.Keys(keywords))

func (d *differ) keyword(at, keyword string, original, copied *Schema) {
	want, got := reflect.ValueOf(original.target(keyword)).Elem().Interface(), reflect.ValueOf(copied.target(keyword)).Elem().Interface()
	switch keyword {
	case "description", "title", "example":
	case "items":
		d.schema(at+"[*]", original.Items, copied.Items)
	case "additionalProperties":
		d.schema(at+".*", original.AdditionalProperties, copied.AdditionalProperties)
	case "not":
		d.schema(at+"(not)", original.Not, copied.Not)
	case "allOf", "anyOf", "oneOf":
		wants, _ := want.([]*Schema)
		gots, _ := got.([]*Schema)
		d.choices(at, keyword, wants, gots)
	case "required":
		d.set(at, "required field", original.Required, copied.Required, Adds)
	case "enum":
		if len(original.Enum) == 0 {
			d.value(at, keyword, want, got)
		} else {
			d.set(at, "enum value", asJSON(original.Enum...), asJSON(copied.Enum...), Departs)
		}
	case "x-kubernetes-list-type", "x-kubernetes-map-type":
		implied := map[string]any{"x-kubernetes-list-type": "atomic", "x-kubernetes-map-type": "granular"}[keyword]
		if (want != "" || got != implied) && (want != implied || got != "") {
			d.value(at, keyword, want, got)
		}
	default:
		d.value(at, keyword, want, got)
	}
}

func (d *differ) choices(at, keyword string, original, copied []*Schema) {
	matched := func(a *Schema, among []*Schema) bool {
		return slices.ContainsFunc(among, func(b *Schema) bool {
			var inner differ
			inner.schema("", a, b)
			return len(inner) == 0
		})
	}
	switch {
	case slices.ContainsFunc(original, func(s *Schema) bool { return !matched(s, copied) }):
		d.note(at, Departs, "lacks or changes a part of %s", keyword)
	case len(copied) <= len(original):
	case len(original) == 0 || keyword == "allOf":
		d.note(at, Adds, "adds to %s", keyword)
	default:
		d.note(at, Departs, "allows more in %s", keyword)
	}
}

func (d *differ) value(at, what string, original, copied any) {
	absent := func(v any) bool { return v == nil || what != "default" && reflect.ValueOf(v).IsZero() }
	if absent(original) && absent(copied) {
		return
	}
	switch shown := asJSON(original, copied); {
	case shown[0] == shown[1], strings.Contains(shown[1], expression):
	case absent(original):
		d.note(at, Adds, "adds %s %s", what, shown[1])
	case absent(copied):
		d.note(at, Departs, "lacks %s %s", what, shown[0])
	default:
		d.note(at, Departs, "has %s %s instead of %s", what, shown[1], shown[0])
	}
}

func (d *differ) open(at, what string, original, copied map[string]any) {
	for _, key := range keysOfBoth(original, copied) {
		d.value(at, what+key, original[key], copied[key])
	}
}

// set compares lists whose order means nothing. An entry that Helm computes may stand for one that is missing.
func (d *differ) set(at, what string, original, copied []string, extra DifferenceKind) {
	wants, gots, computed := map[string]bool{}, map[string]bool{}, 0
	for _, want := range original {
		wants[want] = true
	}
	for _, got := range copied {
		if gots[got] = true; strings.Contains(got, expression) {
			computed++
		} else if !wants[got] {
			d.note(at, extra, "adds the %s %s", what, got)
		}
	}
	for _, want := range original {
		if !gots[want] {
			if computed--; computed < 0 {
				d.note(at, Departs, "lacks the %s %s", what, want)
			}
		}
	}
}

// ruleTexts returns the CEL rules as a formatter that folds long lines leaves them.
func (s *Schema) ruleTexts() []string {
	var texts []string
	for _, v := range s.Validations {
		text := strings.Join(strings.Fields(v.Rule), " ")
		if v.OptionalOldSelf {
			text += " (optionalOldSelf)"
		}
		texts = append(texts, text)
	}
	return texts
}

func asJSON(values ...any) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		// Parse admits only what JSON can hold.
		_ = encoder.Encode(value)
		texts[i] = strings.TrimSpace(text.String())
	}
	return texts
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
