package sample

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/admit"
	"github.com/dovetail-release/dovetail/policy/crd/internal/pattern"
	"github.com/dovetail-release/dovetail/policy/crd/internal/rule"
)

// MaxSize is the most characters, items or entries that a made value has.
const MaxSize = 4100

// word is the text that is tried first.
const word = "example"

type scalarKey struct {
	schema   *crds.Schema
	literals string
}

// variants returns different values that s accepts, those nearest to the literals first.
func (m *Maker) variants(s *crds.Schema, literals []any) []any {
	key := scalarKey{s, fmt.Sprintf("%#v", literals)}
	if known, ok := m.scalars[key]; ok {
		return known
	}
	// Without literals to tell values apart, a few are as good as many.
	most := 3 + 12*len(literals)
	if s.Minimum != nil || s.Maximum != nil {
		// A rule may hold the number against another field's, so those at its bounds count too.
		most += 6
	}
	var valid []any
	seen := map[string]bool{}
	for guess := range m.guesses(s, literals) {
		if id := admit.Key(guess); !seen[id] && guess != nil {
			if seen[id] = true; m.Accepts(s, guess) {
				valid = append(valid, guess)
			}
		}
		if len(valid) == most {
			break
		}
	}
	m.scalars[key] = valid
	return valid
}

func (m *Maker) guesses(s *crds.Schema, literals []any) iter.Seq[any] {
	literals = slices.Concat(literals, m.HintsOn(s)[""])
	var stages []func() []any
	switch {
	case len(s.Enum) > 0:
		named := slices.DeleteFunc(slices.Clone(literals), func(v any) bool { return !slices.Contains(s.Enum, v) })
		return slices.Values(slices.Concat(named, s.Enum))
	case s.Type == "boolean":
		return slices.Values([]any{true, false})
	case s.Type != "string":
		stages = append(stages, func() []any { return numbers(s, literals) })
	}
	if s.Type == "string" || s.IntOrString {
		stages = append(stages,
			func() []any { return plainTexts(s, literals) },
			func() []any { return shapedTexts(s, literals) },
			func() []any { return joinedTexts(literals) })
	}
	return func(yield func(any) bool) {
		for _, stage := range stages {
			for _, guess := range stage() {
				if !yield(guess) {
					return
				}
			}
		}
	}
}

// Number returns n as decoded JSON has it.
func Number(n float64) any {
	if n == math.Trunc(n) && math.Abs(n) < math.MaxInt64 {
		return int64(n)
	}
	return n
}

func numeric(literals []any) (numbers []float64) {
	for _, literal := range literals {
		switch n := literal.(type) {
		case int64:
			numbers = append(numbers, float64(n))
		case float64:
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// Near returns the numbers at and around a mark that may be multiples of what s asks for.
func Near(s *crds.Schema, mark float64) []any {
	near := []float64{mark, math.Floor(mark) + 1, math.Ceil(mark) - 1}
	if step := s.MultipleOf; step != nil && *step > 0 {
		base := math.Floor(mark / *step)
		near = []float64{base * *step, (base + 1) * *step, (base - 1) * *step}
	} else if s.Type == "number" {
		near = append(near, mark+0.5, mark-0.5)
	}
	numbers := make([]any, len(near))
	for i, n := range near {
		numbers[i] = Number(n)
	}
	return numbers
}

func numbers(s *crds.Schema, literals []any) []any {
	guesses := []any{s.Example, s.Default}
	marks := append(numeric(literals), 1)
	for _, bound := range []*float64{s.Minimum, s.Maximum} {
		if bound != nil {
			marks = append(marks, *bound)
		}
	}
	if s.Minimum != nil && s.Maximum != nil {
		marks = append(marks, *s.Minimum/2+*s.Maximum/2)
	}
	for _, mark := range marks {
		guesses = append(guesses, Near(s, mark)...)
	}
	return guesses
}

func texts(literals []any) (all []string) {
	for _, literal := range literals {
		if text, ok := literal.(string); ok {
			all = append(all, text)
		}
	}
	return all
}

func plainTexts(s *crds.Schema, literals []any) []any {
	_, formatted := admit.Format(s.Format)
	guesses := []any{s.Example, s.Default}
	if formatted != "" {
		guesses = append(guesses, formatted)
	}
	guesses = append(guesses, word)
	for _, text := range texts(literals) {
		guesses = append(guesses, text)
	}
	for _, n := range numeric(literals) {
		guesses = append(guesses, fmt.Sprint(n), fmt.Sprint(n+1), fmt.Sprint(n-1))
	}
	guesses = append(guesses, "other")
	// A rule may parse the string as a quantity, a duration or a version, and hold it against a literal.
	for _, text := range texts(literals) {
		if text != "" && '0' <= text[0] && text[0] <= '9' {
			guesses = append(guesses, "1"+text, "0"+strings.TrimLeft(text, "0123456789"))
		}
	}
	return guesses
}

// Texts returns the query for the strings that the pattern and the lengths of s allow.
func Texts(s *crds.Schema) pattern.Query {
	q := pattern.Query{MinLength: count(s.MinLength), MaxLength: s.MaxLength}
	for _, part := range append([]*crds.Schema{s}, s.AllOf...) {
		if part.Pattern != "" {
			q.Match = append(q.Match, part.Pattern)
		}
	}
	return q
}

// shapedTexts asks the patterns for strings: of the lengths that rules name, and on either side of their regular expressions.
func shapedTexts(s *crds.Schema, literals []any) (guesses []any) {
	ask := func(least int, match, miss []string) {
		q := Texts(s)
		q.MinLength, q.Match, q.Miss = max(q.MinLength, least), append(q.Match, match...), miss
		if text, err := pattern.Shortest(q); err == nil {
			guesses = append(guesses, text)
		}
	}
	ask(1, nil, nil)
	if len(guesses) > 0 {
		ask(1, nil, []string{Exactly(guesses)})
	}
	var expressions []string
	for _, literal := range literals {
		if re, ok := literal.(rule.Regexp); ok {
			expressions = append(expressions, string(re))
			ask(1, []string{string(re)}, nil)
			ask(1, nil, []string{string(re)})
		}
	}
	for i := range expressions[:min(len(expressions), 4)] {
		ask(1, slices.Delete(slices.Clone(expressions), i, i+1), expressions[i:i+1])
	}
	if len(expressions) > 1 {
		ask(1, expressions, nil)
	}
	for i, text := range texts(literals) {
		if s.Pattern != "" && i < 2 {
			ask(1, []string{"^" + regexp.QuoteMeta(text)}, nil)
			ask(1, []string{regexp.QuoteMeta(text) + "$"}, nil)
		}
	}
	for _, n := range numeric(literals) {
		if 1 < n && n < MaxSize {
			ask(int(n), nil, nil)
			ask(int(n)+1, nil, nil)
		}
	}
	return append(guesses, "")
}

// Exactly returns the pattern that matches the given strings and no other.
func Exactly(values []any) string {
	quoted := texts(values)
	for i, text := range quoted {
		quoted[i] = regexp.QuoteMeta(text)
	}
	return `^(?:` + strings.Join(quoted, "|") + `)$`
}

// joinedTexts puts literals into longer strings, for rules that look at a prefix, a suffix or a part.
func joinedTexts(literals []any) (guesses []any) {
	parts := texts(literals)
	separators := []string{"/", "", "."}
	for _, part := range parts {
		if len(part) == 1 && strings.ContainsAny(part, "@:-_ ,=") {
			separators = append([]string{part}, separators...)
		}
	}
	const few = 4
	shortest := slices.SortedStableFunc(slices.Values(parts), func(a, b string) int { return len(a) - len(b) })
	for i, part := range parts {
		for _, separator := range separators {
			guesses = append(guesses, part+separator+"a", "a"+separator+part)
		}
		for _, second := range shortest[:min(len(parts), few)] {
			if i < 2*few && second != part {
				guesses = append(guesses, part+separators[0]+second, part+"."+second)
			}
		}
	}
	return guesses
}
