package pattern

import (
	"errors"
	"regexp"
	"testing"
	"unicode/utf8"
)

func TestShortestCounterexample(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		match, miss, want string
		err               error
	}{
		{match: `^a+$`, miss: `^a{1,3}$`, want: "aaaa"},
		{match: `^a*$`, miss: `^a+$`, want: ""},
		{match: `b`, miss: `^b`, want: "ab"},
		{match: `(?i)^k$`, miss: `^[kK]$`, want: "\u212a"},
		{match: `(?s)^.$`, miss: `^.$`, want: "\n"},
		{match: `(?m)^a$`, miss: `^a`, want: "\na"},
		{match: `a`, miss: `a\b`, want: "ab"},
		{match: `^\pL$`, miss: `^[a-zA-Z]$`, want: "ª"},
		{match: `^(a|b)*$`, miss: `^(a*b*)*$`, err: ErrNone},
		{match: `^[\x{D800}-\x{DFFF}]$`, miss: `a`, err: ErrNone},
		{match: `^[ab]*a[ab]{20}$`, miss: `a`, err: ErrNone},
		{match: `^[ab]*a[ab]{20}$`, miss: `^[ab]*a[ab]{20}c?$`, err: ErrTooLarge},
	} {
		if got, err := Shortest(Query{Match: []string{c.match}, Miss: []string{c.miss}}); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s but not %s: got %q, %v; want %q, %v", c.match, c.miss, got, err, c.want, c.err)
		}
	}
}

func TestLengthsBoundTheSearch(t *testing.T) {
	t.Parallel()
	q := Query{Match: []string{`^(ab)+$`}, MinLength: 3}
	if got, err := Shortest(q); got != "abab" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	q.MaxLength = new(int64(3))
	if _, err := Shortest(q); !errors.Is(err, ErrNone) {
		t.Errorf("got %v", err)
	}
}

// FuzzInclusion holds the answer against package regexp, on the given text and on all short ones.
func FuzzInclusion(f *testing.F) {
	f.Add(`^([0-9]+[smh])+|Never$`, `^(([0-9]+[smh])+|Never)$`, "1sx")
	f.Add(`(?i)straße\b`, `(?m)^\w+$`, "STRAẞE")
	f.Add(`^[^/]{2,}\B`, `\pL|\z`, "é\n")
	f.Add(``, `[\x00-\x{10FFFF}]`, "")
	short := []string{""}
	for i := 0; len(short) < 260; i++ {
		for _, r := range "ab1A \n" {
			short = append(short, short[i]+string(r))
		}
	}
	f.Fuzz(func(t *testing.T, match, miss, text string) {
		matches, matchErr := regexp.Compile(match)
		misses, missErr := regexp.Compile(miss)
		got, err := Shortest(Query{Match: []string{match}, Miss: []string{miss}})
		if matchErr != nil || missErr != nil {
			if err == nil || errors.Is(err, ErrNone) {
				t.Fatalf("a malformed pattern gives %q, %v", got, err)
			}
			return
		}
		separates := func(s string) bool { return utf8.ValidString(s) && matches.MatchString(s) && !misses.MatchString(s) }
		if err == nil && !separates(got) {
			t.Fatalf("%q is no counterexample", got)
		}
		for _, s := range append([]string{text}, short...) {
			if separates(s) && (errors.Is(err, ErrNone) || err == nil && utf8.RuneCountInString(s) < utf8.RuneCountInString(got)) {
				t.Fatalf("%q is a counterexample, but the answer is %q, %v", s, got, err)
			}
		}
	})
}
