package rule

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"

	"github.com/dovetail-release/dovetail/charts/crds"
)

// A Rule is a parsed validation.
type Rule struct {
	crds.Validation
	*parsed
}

type parsed struct {
	// Err says why the rule is not CEL. Such a rule equals only its own text, and proves nothing.
	Err  error
	term *term
	// Transition is set for a rule that reads oldSelf.
	Transition bool
	program    func() (cel.Program, error)
}

// A Set parses each rule once, since one text recurs across fields, versions and releases.
// The zero value is ready to use. It is not safe for concurrent use.
type Set struct {
	byText map[string]*parsed
}

// Of returns the rules on s itself.
func (set *Set) Of(s *crds.Schema) []Rule {
	rules := make([]Rule, len(s.Validations))
	for i, v := range s.Validations {
		rules[i] = Rule{v, set.parse(v.Rule)}
	}
	return rules
}

func (set *Set) parse(text string) *parsed {
	if p, ok := set.byText[text]; ok {
		return p
	}
	p := &parsed{program: compile(text)}
	if p.term, p.Err = parse(text); p.Err != nil {
		p.term = &term{op: "@malformed", key: text}
	}
	p.term.walk(func(t *term) { p.Transition = p.Transition || t.op == opVariable && t.name == nameOld })
	if set.byText == nil {
		set.byText = map[string]*parsed{}
	}
	set.byText[text] = p
	return p
}

// Key is equal for rules that differ only in spacing, quoting, the names of
// variables or the order of operands.
func (r Rule) Key() string { return fmt.Sprint(r.OptionalOldSelf, r.term.key) }

// Likeness scores, from 0 to 1, how much of their syntax two rules share.
func (r Rule) Likeness(other Rule) float64 {
	const mine, theirs = 1, 2
	owners := map[string]int{}
	for owner, rule := range map[int]Rule{mine: r, theirs: other} {
		rule.term.walk(func(t *term) {
			if t.op != opVariable && t.op != opItem {
				owners[t.op+t.name+fmt.Sprint(t.value)] |= owner
			}
		})
	}
	shared := 0
	for _, owner := range owners {
		if owner == mine|theirs {
			shared++
		}
	}
	return float64(shared) / float64(max(len(owners), 1))
}

// Hints are the fields that rules read, each with the literals that they hold
// it against. The name "" stands for a value that is read under no field name.
type Hints map[string][]any

// A Regexp is a literal that a rule uses as a regular expression.
type Regexp string

// HintsOf returns the hints of rules, those of the first rule first.
func HintsOf(rules ...Rule) Hints {
	hints := Hints{}
	for _, r := range rules {
		for _, test := range tests(r.term) {
			hints.read(test)
		}
	}
	return hints
}

// HintsOfChange returns the hints of a rule's two forms. What only one of them has comes first.
func HintsOfChange(was, is Rule) Hints {
	hints := Hints{}
	before, after := HintsOf(was), HintsOf(is)
	for _, pair := range [][2]Hints{{before, after}, {after, before}} {
		for name, literals := range pair[0] {
			hints.Add(name, slices.DeleteFunc(slices.Clone(literals), func(v any) bool { return slices.Contains(pair[1][name], v) })...)
		}
	}
	all := slices.Concat(tests(is.term), tests(was.term))
	times := map[string]int{}
	for _, test := range all {
		times[test.key]++
	}
	slices.SortStableFunc(all, func(a, b *term) int { return times[a.key] - times[b.key] })
	for _, test := range all {
		hints.read(test)
	}
	return hints
}

// tests returns the conditions that a term's logic and macros combine.
func tests(t *term) (all []*term) {
	overValue := t.op == opAll && t.args[0].args[0].op != opList
	if !overValue && !slices.Contains([]string{opAnd, opOr, opNot, opIf}, t.op) {
		return []*term{t}
	}
	for _, arg := range t.args {
		all = append(all, tests(arg)...)
	}
	return all
}

func (h Hints) read(t *term) {
	var names []string
	var literals []any
	regexps := map[*term]bool{}
	t.walk(func(t *term) {
		_, raw := t.value.([]byte)
		switch {
		case t.op == opField:
			names = append(names, t.name)
		case t.op == operators.OptSelect:
			names = append(names, unescape(fmt.Sprint(t.args[1].value)))
		case slices.Contains([]string{"matches", "find", "findAll"}, t.op) && len(t.args) > 1:
			regexps[t.args[1]] = true
		case specimens[t.op] != nil:
			literals = append(literals, specimens[t.op]...)
		case t.op == opLiteral && regexps[t]:
			literals = append(literals, Regexp(fmt.Sprint(t.value)))
		case t.op == opLiteral && !raw:
			literals = append(literals, t.value)
		}
	})
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		h.Add(name, literals...)
	}
}

// Add names a field, and adds those of the literals that it lacks.
func (h Hints) Add(name string, literals ...any) {
	known := h[name]
	for _, value := range literals {
		if !slices.Contains(known, value) {
			known = append(known, value)
		}
	}
	h[name] = known
}
