package crd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
)

func same(a, b any) bool { return admit.Key(a) == admit.Key(b) }

// minus returns the values of a that b lacks.
func minus[T any](a, b []T) (rest []T) {
	others := make(map[string]bool, len(b))
	for _, value := range b {
		others[admit.Key(value)] = true
	}
	for _, value := range a {
		if !others[admit.Key(value)] {
			rest = append(rest, value)
		}
	}
	return rest
}

func allKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func changedKeys(a, b map[string]any) []string {
	return slices.DeleteFunc(allKeys(a, b), func(key string) bool { return same(a[key], b[key]) })
}

// spell returns a value as JSON for people, or "" for none.
func spell(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil || text.String() == "null\n" {
		return ""
	}
	return strings.TrimSpace(text.String())
}

func show(f *policy.Finding, before, after any) { f.Before, f.After = spell(before), spell(after) }

// enumerate lists the first few of some names, and counts the rest.
func enumerate(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func spellAll(values []any) string {
	spelled := make([]string, len(values))
	for i, value := range values {
		spelled[i] = cmp.Or(spell(value), "null")
	}
	return enumerate(spelled, 10)
}
