package rule

import (
	"reflect"
	"slices"

	"github.com/dovetail-release/dovetail/charts/crds"
)

// maxCases is how many cases one proof may look at.
const maxCases = 20_000

// Follows reports whether it is proven that the goal, a rule on the schema next,
// holds for every value that the schema prior accepts with the given rules.
//
// It looks for a case in which the given rules hold and the goal does not. A case
// says which fields are set, which literal each value equals, and what each
// condition that it cannot see into returns. Cases that no real value has are
// counted too, so a proof may be missed, but none is wrong.
func Follows(goal Rule, given []Rule, prior, next *crds.Schema) bool {
	if goal.Err != nil {
		return false
	}
	p := prover{prior: prior, next: next, optionalOld: goal.OptionalOldSelf, cases: map[string]any{}, budget: maxCases}
	claims := []claim{{goal.term, []any{false, failure{}}}}
	for _, r := range given {
		// A transition rule does not run on creation, so it tells nothing about a rule that does.
		if !r.Transition || goal.Transition && r.OptionalOldSelf == goal.OptionalOldSelf {
			claims = append(claims, claim{r.term, []any{true}})
		}
	}
	claims = related(claims)
	p.collectLiterals(claims)
	p.collectShifted(goal.term)
	return !p.possible(claims, 0)
}

// A claim says that a term has one of some results.
type claim struct {
	term    *term
	results []any
}

// The results of a term, besides a bool, a string and a float64.
type (
	// failure is a CEL error.
	failure struct{}
	// unlisted is a value that equals no literal, and cannot be ordered.
	unlisted struct{}
	// open says that the result depends on a term which the case has not settled.
	open struct{ on *term }
)

type prover struct {
	prior, next *crds.Schema
	optionalOld bool
	// cases holds the results that the current case assumes, by key.
	cases map[string]any
	// quantified lists the calls of all that the case has settled.
	quantified []*term
	// literals holds, by key, what each term is compared with.
	literals map[string][]any
	// shifted holds the keys of the goal's fields that the two schemas fill in differently.
	shifted map[string]bool
	budget  int
}

// related keeps the first claim, and those that read a field or an item which it reads.
func related(claims []claim) []claim {
	reads := func(c claim) map[string]bool {
		keys := map[string]bool{}
		parents := map[*term]bool{}
		c.term.walk(func(t *term) {
			if t.op == opField {
				parents[t.args[0]] = true
			}
			if t.op == opField || t.op == opVariable && !parents[t] {
				keys[t.key] = true
			}
		})
		return keys
	}
	goal := reads(claims[0])
	return append(claims[:1:1], slices.DeleteFunc(claims[1:], func(c claim) bool {
		for key := range reads(c) {
			if goal[key] {
				return false
			}
		}
		return true
	})...)
}

func (p *prover) collectShifted(goal *term) {
	p.shifted = map[string]bool{}
	goal.walk(func(t *term) {
		was, is := p.schemaOf(t, p.prior), p.schemaOf(t, p.next)
		p.shifted[t.key] = t.op == opField && was != nil && is != nil && !reflect.DeepEqual(was.Default, is.Default)
	})
}

// note gives the proof up if a term reads a field whose default differs, since it then has two values.
func (p *prover) note(t *term) {
	t.walk(func(t *term) {
		if p.shifted[t.key] {
			p.budget = -1
		}
	})
}

// possible reports whether some extension of the current case meets all claims.
// The calls of all before the index checked have been found possible already.
func (p *prover) possible(claims []claim, checked int) bool {
	if p.budget--; p.budget < 0 {
		return true
	}
	var unsettled *term
	for _, c := range claims {
		result := p.eval(c.term)
		if o, ok := result.(open); !ok && !slices.Contains(c.results, result) {
			return p.budget < 0
		} else if ok && unsettled == nil {
			unsettled = o.on
		}
	}
	if unsettled == nil {
		return p.itemsPossible(checked)
	}
	if unsettled.op == opAll {
		p.quantified = append(p.quantified, unsettled)
		defer func() { p.quantified = p.quantified[:len(p.quantified)-1] }()
	}
	defer delete(p.cases, unsettled.key)
	return slices.ContainsFunc(p.results(unsettled), func(result any) bool {
		p.cases[unsettled.key] = result
		return p.possible(claims, checked)
	})
}

// itemsPossible checks each call of all that the case takes to be false or to fail.
// Some item must cause that, while it obeys what the case says of all items.
func (p *prover) itemsPossible(checked int) bool {
	settled := slices.Clone(p.quantified)
	for _, broken := range settled[checked:] {
		result := p.cases[broken.key]
		if result == true {
			continue
		}
		claims := []claim{{broken.args[1], []any{result}}}
		for _, other := range settled {
			// One false item makes all false, so where it fails, no item is false.
			if known := p.cases[other.key]; other.args[0].key == broken.args[0].key && known != false {
				claims = append(claims, claim{other.args[1], []any{true, known}})
			}
		}
		if !p.possible(claims, len(settled)) && (result == false || p.total(broken.args[0].args[0])) {
			return false
		}
	}
	return true
}
