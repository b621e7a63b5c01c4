package sample

import (
	"maps"
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
	"github.com/dovetail-release/dovetail/policy/crd/internal/rule"
)

// How much validating one search may do. Mending what surrounds a kept part takes few edits.
const (
	maxWantWork = 60_000
	maxMendWork = 15_000
)

// A Goal is what a search asks of a value, besides that it is valid.
type Goal struct {
	// Want, if set, must be true of the result.
	Want func(any) bool
	// Keep, if set, must be true of every value on the way.
	Keep func(any) bool
	// Hints name the fields that are worth editing, with values that are worth trying.
	Hints rule.Hints
}

// A trial is a value that a search has judged.
type trial struct {
	value      any
	violations []admit.Violation
	edits      int
}

// Search edits start, a step at a time, into a value that s accepts and that
// meets the goal. It returns nil if it finds none.
func (m *Maker) Search(s *crds.Schema, start any, goal Goal) any {
	stop := m.Work + maxWantWork
	if goal.Keep != nil {
		stop = m.Work + maxMendWork
	}
	seen := map[string]bool{}
	// The trials that have the fewest faults and took the fewest edits are continued first.
	waiting := map[int][]trial{}
	judge := func(value any, edits int) (done bool) {
		key := admit.Key(value)
		m.Work += len(key) / 16
		if value == nil || seen[key] || goal.Keep != nil && !goal.Keep(value) {
			return false
		}
		seen[key] = true
		violations := m.Create(s, value)
		faults := len(violations)
		if goal.Want != nil && !goal.Want(value) {
			faults++
		}
		rank := 2*faults + edits
		waiting[rank] = append(waiting[rank], trial{value, violations, edits})
		return faults == 0
	}
	if judge(start, 0) {
		return start
	}
	for len(waiting) > 0 && m.Work < stop {
		rank := slices.Min(slices.Collect(maps.Keys(waiting)))
		from := waiting[rank][0]
		if waiting[rank] = waiting[rank][1:]; len(waiting[rank]) == 0 {
			delete(waiting, rank)
		}
		e := editor{m, m.hintsFor(s, from.violations, goal.Hints)}
		for _, value := range e.edits(s, from.value, "") {
			if judge(value, from.edits+1) {
				return value
			}
			if m.Work >= stop {
				break
			}
		}
	}
	return nil
}

// hintsFor adds, to the goal's hints, those that may mend the violations.
func (m *Maker) hintsFor(s *crds.Schema, violations []admit.Violation, goal rule.Hints) rule.Hints {
	hints := Merge(goal)
	for _, v := range violations {
		for _, step := range v.Path {
			hints.Add(step)
		}
		switch at := v.Path.In(s); {
		case v.Rule != nil:
			hints = Merge(hints, rule.HintsOf(*v.Rule))
		case at != nil:
			addBranches(hints, at, "")
		}
	}
	return hints
}

// Merge returns the hints of all, in their order.
func Merge(all ...rule.Hints) rule.Hints {
	merged := rule.Hints{}
	for _, hints := range all {
		for name, literals := range hints {
			merged.Add(name, literals...)
		}
	}
	return merged
}

// HintsOn returns the hints of the rules and of the allOf, anyOf, oneOf and not on s itself.
func (m *Maker) HintsOn(s *crds.Schema) rule.Hints {
	hints := rule.HintsOf(m.Rules.Of(s)...)
	addBranches(hints, s, "")
	return hints
}

func addBranches(hints rule.Hints, s *crds.Schema, name string) {
	for _, branch := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*crds.Schema{s.Not}) {
		addKeywords(hints, branch, name)
	}
}

func addKeywords(hints rule.Hints, s *crds.Schema, name string) {
	if s == nil {
		return
	}
	for _, value := range s.Enum {
		switch value.(type) {
		case string, int64, float64, bool:
			hints.Add(name, value)
		}
	}
	if _, example := admit.Format(s.Format); example != "" {
		hints.Add(name, example, admit.Malformed)
	}
	if s.Pattern != "" {
		hints.Add(name, rule.Regexp(s.Pattern))
	}
	for _, bound := range []*float64{s.Minimum, s.Maximum, s.MultipleOf} {
		if bound != nil {
			hints.Add(name, *bound)
		}
	}
	for _, bound := range []*int64{s.MinLength, s.MaxLength, s.MinItems, s.MaxItems, s.MinProperties, s.MaxProperties} {
		if bound != nil {
			hints.Add(name, *bound)
		}
	}
	for _, required := range s.Required {
		hints.Add(required)
	}
	for _, property := range slices.Sorted(maps.Keys(s.Properties)) {
		hints.Add(property)
		addKeywords(hints, s.Properties[property], property)
	}
	addKeywords(hints, s.Items, name)
	addBranches(hints, s, name)
}
