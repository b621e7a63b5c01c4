package admit

import (
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/charts/crds"
)

// A Path leads from one schema to another below it. Each step is a property's name, [Items] or [Values].
type Path []string

// The steps into a list and into a map. No property can have these names, since YAML holds no NUL.
const (
	Items  = "\x00[*]"
	Values = "\x00{*}"
)

// To returns the path with one more step.
func (p Path) To(step string) Path { return append(slices.Clip(p), step) }

// String spells the path like .spec.rules[*].labels{*}, and the empty one as a dot.
func (p Path) String() string {
	if len(p) == 0 {
		return "."
	}
	var text strings.Builder
	for _, step := range p {
		if step == Items || step == Values {
			text.WriteString(step[1:])
		} else {
			text.WriteString("." + step)
		}
	}
	return text.String()
}

// Below returns the schema one step below s, or nil.
func Below(s *crds.Schema, step string) *crds.Schema {
	switch {
	case s == nil:
		return nil
	case step == Items:
		return s.Items
	case step != Values && s.Properties[step] != nil:
		return s.Properties[step]
	}
	return s.AdditionalProperties
}

// In returns the schema that the path leads to from s, or nil.
func (p Path) In(s *crds.Schema) *crds.Schema {
	for _, step := range p {
		s = Below(s, step)
	}
	return s
}

// Steps returns the steps that lead on from s, in a fixed order.
func Steps(s *crds.Schema) []string {
	var steps []string
	for name := range s.Properties {
		steps = append(steps, name)
	}
	slices.Sort(steps)
	if s.Items != nil {
		steps = append(steps, Items)
	}
	if s.AdditionalProperties != nil {
		steps = append(steps, Values)
	}
	return steps
}

// Select returns the values that the path leads to from value.
func (p Path) Select(value any) (found []any) {
	if len(p) == 0 {
		return []any{value}
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if p[0] == Items {
				found = append(found, p[1:].Select(item)...)
			}
		}
	case map[string]any:
		for name, field := range value {
			if p[0] == Values || p[0] == name {
				found = append(found, p[1:].Select(field)...)
			}
		}
	}
	return found
}
