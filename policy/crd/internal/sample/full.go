package sample

import (
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
)

// Fullest returns a value of s that sets every field it can, or nil if it finds no valid value.
func (m *Maker) Fullest(s *crds.Schema) any {
	return filler{m, map[*crds.Schema]any{}}.full(s)
}

// Unset returns the outermost fields of s that value does not set.
func Unset(s *crds.Schema, value any) (unset []admit.Path) {
	walk(s, []any{value}, nil, func(path admit.Path, set bool) {
		if !set {
			unset = append(unset, path)
		}
	})
	return unset
}

// walk visits the fields below those that values set.
func walk(s *crds.Schema, values []any, path admit.Path, visit func(path admit.Path, set bool)) {
	for _, step := range admit.Steps(s) {
		var below []any
		for _, value := range values {
			below = append(below, admit.Path{step}.Select(value)...)
		}
		if visit(path.To(step), len(below) > 0); len(below) > 0 {
			walk(admit.Below(s, step), below, path.To(step), visit)
		}
	}
}

func setPaths(s *crds.Schema, value any) (paths []admit.Path) {
	walk(s, []any{value}, nil, func(path admit.Path, set bool) {
		if set {
			paths = append(paths, path)
		}
	})
	return paths
}

type filler struct {
	*Maker
	fullest map[*crds.Schema]any
}

func (f filler) full(s *crds.Schema) any {
	if value, known := f.fullest[s]; known {
		return value
	}
	if len(admit.Steps(s)) == 0 {
		return f.Smallest(s)
	}
	value := f.bare(s)
	for _, step := range admit.Steps(s) {
		if below := f.full(admit.Below(s, step)); below != nil {
			value = f.put(s, value, admit.Path{step}, below, false)
		}
	}
	if value = f.mend(s, value); value == nil {
		// Fields exclude each other, so the order in which they are tried matters.
		forward, backward := f.grow(s, f.Smallest(s), nil, false), f.grow(s, f.bare(s), nil, true)
		if value = forward; len(setPaths(s, backward)) > len(setPaths(s, forward)) && f.Accepts(s, backward) {
			value = backward
		}
	}
	f.fullest[s] = value
	return value
}

// grow sets the fields below path one by one: each in full, or else as far as it can.
func (f filler) grow(s *crds.Schema, value any, path admit.Path, backward bool) any {
	steps := admit.Steps(path.In(s))
	if backward {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		field := path.To(step)
		if grown := f.place(s, value, field, f.full(field.In(s))); grown != nil {
			value = grown
			continue
		}
		if len(field.Select(value)) == 0 {
			if grown := f.place(s, value, field, f.Smallest(field.In(s))); grown != nil {
				value = grown
			}
		}
		if len(field.Select(value)) > 0 {
			value = f.grow(s, value, field, backward)
		}
	}
	return value
}

// place returns a valid value that has leaf at path and has lost no field, or nil.
// Where two fields exclude each other in an item, a second item takes one.
func (f filler) place(s *crds.Schema, value any, path admit.Path, leaf any) any {
	if value == nil || leaf == nil {
		return nil
	}
	placed := f.mend(s, f.put(s, value, path, leaf, false))
	if placed == nil && slices.Contains(path[:len(path)-1], admit.Items) {
		return f.mend(s, f.put(s, value, path, leaf, true))
	}
	return placed
}

// mend returns a valid value that sets all the fields which value sets, or nil.
func (f filler) mend(s *crds.Schema, value any) any {
	if f.Accepts(s, value) {
		return value
	}
	wanted := setPaths(s, value)
	return f.Search(s, value, Goal{Keep: func(candidate any) bool {
		f.Work += len(wanted) / 4
		return !slices.ContainsFunc(wanted, func(p admit.Path) bool { return len(p.Select(candidate)) == 0 })
	}})
}
