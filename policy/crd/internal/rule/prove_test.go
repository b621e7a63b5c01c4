package rule

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dovetail-release/dovetail/charts/crds"
)

// randomRule combines conditions, some of which fail where their field is absent.
func randomRule(r *rand.Rand, depth int, conditions []string) string {
	next := func() string { return randomRule(r, depth-1, conditions) }
	if depth == 0 {
		return conditions[r.IntN(len(conditions))]
	}
	switch r.IntN(7) {
	case 0:
		return "!(" + next() + ")"
	case 1:
		return "(" + next() + " && " + next() + ")"
	case 2, 3:
		return "(" + next() + " || " + next() + ")"
	case 4:
		return "(" + next() + " ? " + next() + " : " + next() + ")"
	case 5:
		onItem := strings.Split("has(x.n);x.n > 1;x.n == 1;has(x.added);true;has(self.n)", ";")
		return "self.list." + []string{"all", "exists"}[r.IntN(2)] + "(x, " + randomRule(r, depth-1, onItem) + ")"
	}
	return next()
}

func TestNoProofIsWrong(t *testing.T) {
	t.Parallel()
	object := func(properties map[string]*crds.Schema) *crds.Schema {
		return &crds.Schema{Type: "object", Properties: properties}
	}
	schema := func(isNext bool) *crds.Schema {
		item := object(map[string]*crds.Schema{"n": {Type: "integer"}})
		root := object(map[string]*crds.Schema{
			"n": {Type: "integer", Minimum: new(0.0)}, "s": {Type: "string", Enum: []any{"p", "q"}},
			"d": {Type: "string", Default: "p"}, "list": {Type: "array", Items: item},
		})
		if isNext {
			root.Properties["added"], item.Properties["added"], root.Properties["d"].Default = &crds.Schema{Type: "string"}, &crds.Schema{Type: "string"}, "q"
		}
		return root
	}
	prior, next := schema(false), schema(true)
	none, one, two := map[string]any{}, map[string]any{"n": int64(1)}, map[string]any{"n": int64(2)}
	values := []map[string]any{{}}
	for name, choices := range map[string][]any{
		"n": {int64(0), int64(2)}, "s": {"p", "q"}, "d": {"p"},
		"list": {[]any{}, []any{none}, []any{one}, []any{two}, []any{none, two}, []any{one, two}, []any{none, one}},
	} {
		for _, value := range values {
			for _, choice := range choices {
				values = append(values, maps.Clone(value))
				values[len(values)-1][name] = choice
			}
		}
	}
	holds := func(r Rule, s *crds.Schema, value map[string]any) bool {
		defaulted := map[string]any{"d": s.Properties["d"].Default}
		maps.Copy(defaulted, value)
		outcome, _ := r.Run(NewInput(s, defaulted, nil))
		return outcome == Holds
	}
	conditions := strings.Split("has(self.n);self.n > 0;self.n <= 1;self.n >= 0;has(self.s);self.s != 'r';self.s in ['p'];self.s.startsWith('p');"+
		"has(self.added);self.added == 'p';self.d == 'p';has(self.list);size(self.list) < 2;has(self.n) == has(self.s);true;"+
		"self.?n.orValue(1) > 0;self.?added.orValue('q') in ['q'];self.?s.hasValue();[0, 1].exists(v, v == self.n);['p', 'r'].all(v, self.s != v)", ";")
	r, set, proofs := rand.New(rand.NewPCG(1, 2)), &Set{}, 0
	for range 800 {
		given, goal := randomRule(r, 2, conditions), randomRule(r, 2, conditions)
		rules := set.Of(&crds.Schema{Validations: []crds.Validation{{Rule: given}, {Rule: goal}}})
		if !Follows(rules[1], rules[:1], prior, next) {
			continue
		}
		proofs++
		for _, value := range values {
			if holds(rules[0], prior, value) && !holds(rules[1], next, value) {
				t.Fatalf("%s\ndoes not follow from\n%s\nfor %v", goal, given, value)
			}
		}
	}
	if proofs < 100 {
		t.Errorf("only %d proofs were checked", proofs)
	}
}

func TestALongChainOfMacrosIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := parse("self" + strings.Repeat(".map(x, x + x)", 60) + " == []"); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"self.all(k, v, k != v)", "self.?a.orValue(1) in [?self.?b, 2u]", "{'a': b'x'}.a == T{a: null}", "has(1) || all(x)", "self.find('(') == ''"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := &crds.Schema{Type: "object", Properties: map[string]*crds.Schema{"a": {Type: "integer"}}, Validations: []crds.Validation{{Rule: text}}}
		r := (&Set{}).Of(s)[0]
		HintsOfChange(r, r)
		outcome, _ := r.Run(NewInput(s, map[string]any{}, nil))
		if Follows(r, nil, s, s) && (outcome == Fails || outcome == Errs) {
			t.Errorf("%s is proven, but does not hold for an empty object", text)
		}
	})
}
