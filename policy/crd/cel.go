package crd

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
	"github.com/dovetail-release/dovetail/policy/crd/internal/rule"
	"github.com/dovetail-release/dovetail/policy/crd/internal/sample"
)

// rules compares the CEL rules on the field.
func (f field) rules() {
	if reflect.DeepEqual(f.was.Validations, f.is.Validations) {
		return
	}
	was, is := f.maker.Rules.Of(f.was), f.maker.Rules.Of(f.is)
	stayed, gone := split(was, is)
	stays, come := split(is, was)
	f.keptRules(stayed, stays)
	for _, added := range come {
		var replaced *rule.Rule
		if at := predecessor(added, gone); at >= 0 {
			replaced, gone = new(gone[at]), slices.Delete(gone, at, at+1)
		}
		found := f.addedRule(added, replaced)
		if found.After = oneLine(added.Rule); replaced != nil {
			found.Before = oneLine(replaced.Rule)
		}
	}
	for _, removed := range gone {
		f.removedRule(removed).Before = oneLine(removed.Rule)
	}
}

func oneLine(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", " ") }

// split returns the rules that others has too, and the rest.
func split(rules, others []rule.Rule) (shared, rest []rule.Rule) {
	known := map[string]bool{}
	for _, other := range others {
		known[other.Key()] = true
	}
	for _, r := range rules {
		if known[r.Key()] {
			shared = append(shared, r)
		} else {
			rest = append(rest, r)
		}
	}
	return shared, rest
}

// predecessor returns the index of the removed rule that an added one rewrites, or -1.
func predecessor(added rule.Rule, gone []rule.Rule) int {
	best, bestScore := -1, 0.3
	for i, candidate := range gone {
		score := added.Likeness(candidate)
		if added.Message != "" && added.Message == candidate.Message {
			score++
		}
		if candidate.Transition == added.Transition && score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

func (f field) keptRules(was, is []rule.Rule) {
	before := map[string]rule.Rule{}
	for _, r := range was {
		before[r.Key()] = r
	}
	for _, r := range is {
		old := before[r.Key()]
		for _, key := range changedKeys(old.Other, r.Other) {
			show(f.report(unknownKeyword, "%s of %s changes, and no rule knows it", key, title(r)), old.Other[key], r.Other[key])
		}
		if old.Message != r.Message || old.MessageExpression != r.MessageExpression || old.Reason != r.Reason || old.FieldPath != r.FieldPath {
			f.report(celMessageChanged, "the message of %s changes", title(r))
		} else if old.Rule != r.Rule {
			f.report(celEquivalent, "%s is written differently, and accepts the same values", title(r))
		}
	}
	if !slices.EqualFunc(was, is, func(a, b rule.Rule) bool { return a.Key() == b.Key() }) {
		f.report(celReordered, "the same rules come in another order")
	}
}

// title names a rule by its message, which is what users have seen of it.
func title(r rule.Rule) string {
	const most = 80
	text := []rune(oneLine(cmp.Or(r.Message, r.Rule)))
	if len(text) > most {
		text = append(text[:most], '…')
	}
	return "the rule " + spell(string(text))
}

// follows reports whether a rule on the schema to is proven to hold wherever the schema from is met.
func (f field) follows(r rule.Rule, from, to *crds.Schema) bool {
	return from != nil && to != nil && rule.Follows(r, f.maker.Rules.Of(from), from, to)
}

func (f field) addedRule(added rule.Rule, replaced *rule.Rule) *policy.Finding {
	was, is := f.nodes()
	switch {
	case added.Err != nil:
		return f.report(celUnproven, "%s cannot be parsed: %v", title(added), added.Err)
	case !f.follows(added, was, is):
		return f.unprovenRule(added, replaced)
	case replaced == nil && f.follows(added, withRules(is, f.was.Validations...), is):
		return f.report(spelledOut, "%s is added, and follows from what was there", title(added))
	case replaced == nil:
		return f.report(celHarmless, "%s is added, and holds for all that was valid", title(added))
	case f.follows(*replaced, is, is) && f.follows(added, withRules(is, replaced.Validation), is):
		return f.report(celEquivalent, "%s is written differently, and accepts the same values", title(added))
	case replaced.Transition && !f.follows(*replaced, is, is):
		return f.report(transitionRuleDropped, "%s allows more updates, which controllers may not expect", title(added))
	}
	return f.report(celWidened, "%s changes, and holds for all that was valid", title(added))
}

func (f field) unprovenRule(added rule.Rule, replaced *rule.Rule) *policy.Finding {
	verb := "changes"
	if replaced == nil {
		verb = "is added"
	}
	before, after := f.ruleWitness(added, replaced)
	var found *policy.Finding
	switch {
	case added.Transition && (before != nil || after == nil && replaced == nil):
		found = f.report(transitionRuleAdded, "%s %s, and restricts updates", title(added), verb)
	case after != nil:
		found = f.report(celNarrowed, "%s %s, and rejects what was valid", title(added), verb)
	case f.inStatus():
		found = f.report(celUnproven, "%s %s; this is status, so check what controllers write", title(added), verb)
	default:
		found = f.report(celUnproven, "%s %s, and neither a manifest that it breaks nor a proof that there is none was found", title(added), verb)
	}
	found.WitnessBefore, found.Witness = before, after
	return found
}

// ruleWitness returns a manifest that a rule rejects, and the stored one if it rejects only the update.
func (f field) ruleWitness(added rule.Rule, replaced *rule.Rule) (before, after map[string]any) {
	if f.inStatus() {
		return nil, nil
	}
	p := probe{rule: &added, hints: rule.HintsOf(added)}
	if replaced != nil {
		p.hints = rule.HintsOfChange(*replaced, added)
	}
	if !added.Transition || added.OptionalOldSelf {
		after = f.witness(p)
	}
	if after == nil && added.Transition {
		if _, whole := p.hints[""]; whole {
			p.hints = sample.Merge(p.hints, everyField(f.was))
		}
		return f.update(p)
	}
	return nil, after
}

// everyField names the fields of an object, or of the objects in a list or a map.
func everyField(s *crds.Schema) rule.Hints {
	hints := rule.Hints{}
	for _, step := range admit.Steps(cmp.Or(s.Items, s.AdditionalProperties, s)) {
		hints.Add(step)
	}
	return hints
}

func (f field) removedRule(removed rule.Rule) *policy.Finding {
	_, is := f.nodes()
	switch {
	case f.follows(removed, is, is):
		return f.report(celEquivalent, "%s is removed, but follows from what remains", title(removed))
	case removed.Transition:
		return f.report(transitionRuleDropped, "%s is removed, so controllers may see updates that they do not expect", title(removed))
	}
	return f.report(celRemoved, "%s is removed", title(removed))
}

// withRules returns s with other rules in place of its own.
func withRules(s *crds.Schema, rules ...crds.Validation) *crds.Schema {
	own := *s
	own.Validations = rules
	return &own
}

// readByRules reports whether a rule of the new schema, on the field or above it, may read the field.
func (f field) readByRules() bool {
	_, root := f.manifests()
	for depth := range len(f.path) + 1 {
		s := f.path[:depth].In(root)
		if s == nil || len(s.Validations) == 0 {
			continue
		}
		hints := rule.HintsOf(f.maker.Rules.Of(s)...)
		if depth == len(f.path) || isCollection(last(f.path)) {
			return true
		} else if _, named := hints[last(f.path)]; named {
			return true
		}
	}
	return false
}
