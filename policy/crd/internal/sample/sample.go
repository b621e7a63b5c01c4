// Package sample makes values that a schema accepts: the smallest one, one with
// every field, and one that meets a goal.
//
// It guesses from the schema and from the literals in its rules, and keeps a
// guess only if package admit accepts it. The same input gives the same value.
// Values share their parts, so none may be changed.
package sample

import (
	"maps"
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
)

// A Maker remembers what it has made. It is not safe for concurrent use.
type Maker struct {
	*admit.Server
	smallest map[*crds.Schema]any
	scalars  map[scalarKey][]any
}

// New returns a maker with a server of its own.
func New() *Maker {
	return &Maker{Server: admit.NewServer(), smallest: map[*crds.Schema]any{}, scalars: map[scalarKey][]any{}}
}

func isScalar(s *crds.Schema) bool {
	return s.IntOrString || s.Type != "object" && s.Type != "array" && s.Type != ""
}

// Smallest returns a value of s that sets as little as it can, or nil if it finds none.
func (m *Maker) Smallest(s *crds.Schema) any {
	value, known := m.smallest[s]
	if known {
		return value
	}
	if isScalar(s) {
		if all := m.variants(s, nil); len(all) > 0 {
			value = all[0]
		}
	} else {
		value = m.Search(s, m.bare(s), Goal{})
	}
	m.smallest[s] = value
	return value
}

// bare returns a list or an object that has the least size and the required fields, whatever the rules say.
func (m *Maker) bare(s *crds.Schema) any {
	if s.Type == "array" {
		return m.Resize(s, []any{}, count(s.MinItems))
	}
	object := map[string]any{}
	for _, name := range s.Required {
		if below := admit.Below(s, name); below == nil {
			object[name] = word
		} else if below.Default == nil {
			object[name] = m.Smallest(below)
		}
	}
	return m.Resize(s, object, max(len(object), count(s.MinProperties)))
}

func count(bound *int64) int {
	if bound == nil {
		return 0
	}
	return int(min(*bound, MaxSize+1))
}

// with returns a copy of an object in which one field is set.
func with(object map[string]any, name string, value any) map[string]any {
	changed := make(map[string]any, len(object)+1)
	maps.Copy(changed, object)
	changed[name] = value
	return changed
}

func without(object map[string]any, name string) map[string]any {
	changed := maps.Clone(object)
	delete(changed, name)
	return changed
}

func replaced(list []any, at int, item any) []any {
	changed := slices.Clone(list)
	changed[at] = item
	return changed
}

// Put returns a copy of parent, a value of s or nil, in which path leads to leaf through the last item of each list.
func (m *Maker) Put(s *crds.Schema, parent any, path admit.Path, leaf any) any {
	return m.put(s, parent, path, leaf, false)
}

// put is Put, but with fresh it goes through a new item.
func (m *Maker) put(s *crds.Schema, parent any, path admit.Path, leaf any, fresh bool) any {
	if len(path) == 0 {
		return leaf
	}
	if parent == nil {
		if parent = m.Smallest(s); parent == nil {
			parent = m.bare(s)
		}
	}
	below := admit.Below(s, path[0])
	if list, ok := parent.([]any); ok {
		if len(list) == 0 || fresh {
			return append(slices.Clip(list), m.put(below, nil, path[1:], leaf, false))
		}
		return replaced(list, len(list)-1, m.put(below, list[len(list)-1], path[1:], leaf, false))
	}
	object, _ := parent.(map[string]any)
	name := path[0]
	if name == admit.Values {
		name = append(slices.Sorted(maps.Keys(object)), word)[0]
	}
	return with(object, name, m.put(below, object[name], path[1:], leaf, fresh))
}

// Embed returns a small value of s in which path leads to leaf, or nil if it finds none.
func (m *Maker) Embed(s *crds.Schema, path admit.Path, leaf any) any {
	value, key := leaf, admit.Key(leaf)
	for at, step := range slices.Backward(path) {
		parent := path[:at].In(s)
		keep := func(candidate any) bool {
			return slices.ContainsFunc(path[at:].Select(candidate), func(v any) bool { return admit.Key(v) == key })
		}
		start := m.put(parent, nil, admit.Path{step}, value, false)
		if value = m.Search(parent, start, Goal{Keep: keep}); value == nil {
			return nil
		}
	}
	return value
}

// Shrink removes fields and items from value for as long as it stays good.
func Shrink(value any, good func(any) bool) any {
	// A long list or map is there for its length, and its items are as small as they get.
	const long = 24
	switch whole := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(whole)) {
			if len(whole) >= long {
				break
			}
			if smaller := without(whole, name); good(smaller) {
				whole = smaller
			} else {
				whole = with(whole, name, Shrink(whole[name], func(field any) bool { return good(with(whole, name, field)) }))
			}
		}
		return whole
	case []any:
		for at := len(whole) - 1; at >= 0 && len(whole) < long; at-- {
			if smaller := slices.Delete(slices.Clone(whole), at, at+1); good(smaller) {
				whole = smaller
			} else {
				whole = replaced(whole, at, Shrink(whole[at], func(item any) bool { return good(replaced(whole, at, item)) }))
			}
		}
		return whole
	}
	return value
}
