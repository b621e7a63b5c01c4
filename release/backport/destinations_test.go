package backport

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dovetail-release/dovetail/policy"
)

var released = []policy.Line{{Major: 1, Minor: 10}, {Major: 1, Minor: 9}, {Major: 1, Minor: 0}, {Major: 0, Minor: 37}}

func TestSpans(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"1.9": "[1.9]", "v1.9.x": "[1.9]", "1.9..1.10": "[1.9 1.10]", "1.9..0.37": "[0.37 1.0 1.9]", "1.8..1.9": "[1.8 1.9]",
		"1.9..": "", "..1.9": "", "1.0...1.9": "", "1.0..1.9..1.10": "", "1.9.2": "", "1": "", "": "",
	} {
		var got string
		if s, err := parseSpan(text); err == nil {
			got = fmt.Sprint(s.lines(released))
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzSpan(f *testing.F) {
	for _, seed := range []string{"1.9", "v1.10.x..0.37", "0.0..18446744073709551615.1", "1...2", "1.9..1.9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseSpan(text)
		if err != nil {
			return
		}
		if again, err := parseSpan(fmt.Sprintf("%s..%s", s.newest, s.oldest)); err != nil || again != s {
			t.Errorf("%q reads as %v, and back as %v, %v", text, s, again, err)
		}
		lines := s.lines(released)
		if lines[0] != s.oldest || lines[len(lines)-1] != s.newest || len(lines) > len(released)+2 || !slices.IsSortedFunc(lines, policy.Line.Compare) {
			t.Errorf("%q gives %v", text, lines)
		}
	})
}
