package sample

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
)

// Resize returns a list or an object of s, grown to a size as far as it can be.
func (m *Maker) Resize(s *crds.Schema, value any, size int) any {
	// Least sizes multiply where lists and maps nest.
	const maxBytes = 256 << 10
	if item := cmp.Or(s.Items, s.AdditionalProperties); item != nil && size > 1 {
		size = min(size, MaxSize, maxBytes/len(admit.Key(m.Smallest(item))))
	}
	switch value := value.(type) {
	case []any:
		return m.growList(s, slices.Clip(value), size)
	case map[string]any:
		return m.growObject(s, maps.Clone(value), size)
	}
	return value
}

func (m *Maker) growList(s *crds.Schema, list []any, size int) []any {
	if len(list) >= size || s.Items == nil {
		return list
	}
	first := m.Smallest(s.Items)
	if len(list) == 0 {
		list = append(list, first)
	} else {
		first = list[0]
	}
	// A rule may ask for different items too.
	if unique := s.ListType == "set" || s.ListType == "map"; unique || len(s.Validations) > 0 {
		seen := map[string]bool{}
		for _, item := range list {
			seen[admit.Identity(s, item)] = true
		}
		for item := range m.others(s.Items, first, s.ListMapKeys) {
			if len(list) == size {
				break
			}
			if id := admit.Identity(s, item); !seen[id] {
				seen[id], list = true, append(list, item)
			}
		}
		if unique {
			return list
		}
	}
	return append(list, slices.Repeat([]any{first}, size-len(list))...)
}

func (m *Maker) growObject(s *crds.Schema, object map[string]any, size int) map[string]any {
	if len(object) >= size {
		return object
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if _, set := object[name]; !set && len(object) < size {
			if value := m.Smallest(s.Properties[name]); value != nil {
				object[name] = value
			}
		}
	}
	for i := 1; len(object) < size && (s.AdditionalProperties != nil || s.PreserveUnknownFields); i++ {
		var value any = word
		if s.AdditionalProperties != nil {
			value = m.Smallest(s.AdditionalProperties)
		}
		object[word+strconv.Itoa(i)] = value
	}
	return object
}

// others yields values of s that mostly differ from each other, for as long as it can think of any.
func (m *Maker) others(s *crds.Schema, first any, keys []string) iter.Seq[any] {
	return func(yield func(any) bool) {
		const patience = 20
		for i, lastGood := 0, 0; i < MaxSize && i < lastGood+patience; i++ {
			guesses := m.nth(s, first, keys, i)
			if at := slices.IndexFunc(guesses, func(guess any) bool { return m.Accepts(s, guess) }); at >= 0 {
				if lastGood = i; !yield(guesses[at]) {
					return
				}
			}
		}
	}
}

// nth returns guesses at the i-th value after first. An object varies in its keys, or else in any field.
func (m *Maker) nth(s *crds.Schema, first any, keys []string, i int) (guesses []any) {
	if len(s.Enum) > 0 {
		return s.Enum[min(i, len(s.Enum)):min(i+1, len(s.Enum))]
	}
	switch first := first.(type) {
	case bool:
		return []any{true, false}[min(i, 2):]
	case int64:
		return Near(s, float64(first)+float64(i)*stepOf(s))[:1]
	case float64:
		return Near(s, first+float64(i)*stepOf(s))[:1]
	case string:
		number := strconv.Itoa(i + 1)
		letters := strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, number)
		stem := first[:max(len(first)-len(number), 0)]
		return []any{first + number, stem + number, first + letters, stem + letters, number + first}
	case map[string]any:
		if len(keys) == 0 {
			keys = admit.Steps(s)
		}
		for _, name := range keys {
			if key := s.Properties[name]; key != nil && isScalar(key) {
				for _, value := range m.nth(key, m.Smallest(key), nil, i) {
					guesses = append(guesses, with(first, name, value))
				}
			}
		}
	}
	return guesses
}

func stepOf(s *crds.Schema) float64 {
	if s.MultipleOf != nil {
		return *s.MultipleOf
	}
	return 1
}
