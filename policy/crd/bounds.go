package crd

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail-release/dovetail/charts/crds"
	"github.com/dovetail-release/dovetail/policy/crd/internal/pattern"
	"github.com/dovetail-release/dovetail/policy/crd/internal/sample"
)

// A bound is a keyword that limits a number or a size from one side.
type bound struct {
	keyword string
	// only returns a schema that has nothing of s but this keyword.
	only func(s *crds.Schema) crds.Schema
}

var allBounds = []bound{
	{"minimum", func(s *crds.Schema) crds.Schema {
		return crds.Schema{Minimum: s.Minimum, ExclusiveMinimum: s.ExclusiveMinimum}
	}},
	{"maximum", func(s *crds.Schema) crds.Schema {
		return crds.Schema{Maximum: s.Maximum, ExclusiveMaximum: s.ExclusiveMaximum}
	}},
	{"minLength", func(s *crds.Schema) crds.Schema { return crds.Schema{MinLength: s.MinLength} }},
	{"maxLength", func(s *crds.Schema) crds.Schema { return crds.Schema{MaxLength: s.MaxLength} }},
	{"minItems", func(s *crds.Schema) crds.Schema { return crds.Schema{MinItems: s.MinItems} }},
	{"maxItems", func(s *crds.Schema) crds.Schema { return crds.Schema{MaxItems: s.MaxItems} }},
	{"minProperties", func(s *crds.Schema) crds.Schema { return crds.Schema{MinProperties: s.MinProperties} }},
	{"maxProperties", func(s *crds.Schema) crds.Schema { return crds.Schema{MaxProperties: s.MaxProperties} }},
}

func (b bound) upper() bool { return strings.HasPrefix(b.keyword, "max") }

// applies reports whether the bound says anything of a value of s. A maxLength on a list does not.
func (b bound) applies(s *crds.Schema) bool {
	types := map[string][]string{"imum": {"integer", "number"}, "Length": {"string"}, "Items": {"array"}, "Properties": {"object"}}
	return s.Type == "" || slices.Contains(types[b.keyword[len("max"):]], s.Type)
}

// A limit is the value of a bound in one schema. It is infinite where there is none.
type limit struct {
	at        float64
	exclusive bool
}

func (b bound) in(s *crds.Schema) limit {
	own := b.only(s)
	if number := cmp.Or(own.Minimum, own.Maximum); number != nil {
		return limit{*number, own.ExclusiveMinimum || own.ExclusiveMaximum}
	}
	if size := cmp.Or(own.MinLength, own.MaxLength, own.MinItems, own.MaxItems, own.MinProperties, own.MaxProperties); size != nil {
		return limit{at: float64(*size)}
	}
	return limit{at: math.Inf(1)}
}

func (l limit) String() string {
	switch text := strconv.FormatFloat(l.at, 'f', -1, 64); {
	case math.IsInf(l.at, 0):
		return "none"
	case l.exclusive:
		return text + " (exclusive)"
	default:
		return text
	}
}

// reach returns the farthest value that a bound lets s have, signed so that more is wider.
func (b bound) reach(s *crds.Schema) float64 {
	l := b.in(s)
	reach := l.at
	if !b.upper() && !math.IsInf(reach, 0) {
		reach = -reach
	}
	if l.exclusive {
		reach = math.Nextafter(reach, math.Inf(-1))
	}
	if s.Type == "integer" || s.IntOrString || !strings.HasSuffix(b.keyword, "imum") {
		reach = math.Floor(reach)
	}
	if !b.upper() && b.keyword != "minimum" {
		reach = min(reach, 0)
	}
	return reach
}

func (f field) bounds() {
	for _, b := range allBounds {
		was, is := b.in(f.was), b.in(f.is)
		switch before, after := b.reach(f.was), b.reach(f.is); {
		case was == is:
		case b.keyword == "maximum" && f.is.Maximum != nil && is.at >= math.MaxInt64:
			f.report(boundMisread, "maximum is now past the range of int64, so an API server may refuse every whole number")
		case after > before:
			f.report(boundWidened, "%s widens from %s to %s", b.keyword, was, is)
		case after == before || f.within(b):
			f.report(spelledOut, "%s changes from %s to %s, which rules out no value that was allowed", b.keyword, was, is)
		default:
			f.breaks(boundNarrowed, probe{keyword: b.keyword, seeds: f.past(b)}, "%s narrows from %s to %s", b.keyword, was, is)
		}
	}
	f.multiple()
}

// within reports whether the old schema's other keywords already kept values within the new bound.
func (f field) within(b bound) bool {
	was, at := f.was, b.in(f.is).at
	enforced, _ := f.nodes()
	switch {
	case !b.applies(was), f.enumPasses(new(b.only(f.is))):
		return true
	case b.keyword == "minimum":
		return enforced != nil && b.reach(enforced) <= b.reach(f.is)
	case strings.HasSuffix(b.keyword, "Length"):
		_, err := f.textPast(b)
		return errors.Is(err, pattern.ErrNone)
	case b.keyword == "maxItems":
		return was.ListType == "set" && was.Items != nil && len(was.Items.Enum) > 0 && float64(len(was.Items.Enum)) <= at
	case b.keyword == "minProperties":
		return float64(len(was.Required)) >= at
	case b.keyword == "maxProperties":
		return was.AdditionalProperties == nil && !was.PreserveUnknownFields && len(f.path) > 0 && !was.EmbeddedResource && float64(len(was.Properties)) <= at
	}
	return false
}

// textPast returns the shortest string of the old schema whose length is past the new bound.
func (f field) textPast(b bound) (string, error) {
	q, at := sample.Texts(f.was), b.in(f.is).at
	switch {
	case !b.upper():
		q.MaxLength = new(int64(at) - 1)
	case at < sample.MaxSize:
		q.MinLength = max(q.MinLength, int(at)+1)
	default:
		return "", pattern.ErrTooLarge
	}
	return pattern.Shortest(q)
}

// past guesses at values that are just past the new bound.
func (f field) past(b bound) []any {
	was, _ := f.nodes()
	switch at := b.in(f.is).at; {
	case was == nil || f.inStatus():
		return nil
	case len(was.Enum) > 0:
		return was.Enum
	case strings.HasSuffix(b.keyword, "imum"):
		guesses := sample.Near(was, at)
		if old := b.in(was).at; !math.IsInf(old, 0) {
			guesses = append(guesses, sample.Number(old), sample.Number(old/2+at/2))
		}
		return guesses
	case strings.HasSuffix(b.keyword, "Length"):
		if text, err := f.textPast(b); err == nil {
			return []any{text}
		}
	case b.upper() && at < sample.MaxSize:
		return []any{f.maker.Resize(was, f.maker.Smallest(was), int(at)+1)}
	}
	return nil
}

func (f field) multiple() {
	if same(f.was.MultipleOf, f.is.MultipleOf) {
		return
	}
	step := func(s *crds.Schema) float64 {
		if s.MultipleOf == nil && s.Type == "integer" {
			return 1
		}
		return *cmp.Or(s.MultipleOf, new(float64))
	}
	was, is := step(f.was), step(f.is)
	from, to := cmp.Or(spell(f.was.MultipleOf), "none"), cmp.Or(spell(f.is.MultipleOf), "none")
	switch {
	case is != math.Trunc(is) && divides(is, was):
		f.report(boundMisread, "multipleOf changes from %s to %s, but an API server drops its fraction for whole numbers, and may refuse them", from, to)
	case was == is || f.is.MultipleOf != nil && f.enumPasses(&crds.Schema{MultipleOf: f.is.MultipleOf}):
		f.report(spelledOut, "multipleOf changes from %s to %s, which rules out no value that was allowed", from, to)
	case is == 0 || divides(is, was):
		f.report(boundWidened, "multipleOf widens from %s to %s", from, to)
	default:
		f.breaks(boundNarrowed, probe{keyword: "multipleOf", seeds: append(sample.Near(f.was, is), sample.Number(is/2))}, "multipleOf changes from %s to %s", from, to)
	}
}

// divides reports whether a positive n is a whole multiple of step. Only a fractional step is allowed rounding.
func divides(step, n float64) bool {
	const rounding = 1e-9
	rest := math.Abs(math.Remainder(n, step))
	return n >= step && (rest == 0 || step != math.Trunc(step) && rest < rounding*step)
}
