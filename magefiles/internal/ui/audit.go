package ui

import (
	"fmt"
	"strings"

	"github.com/dovetail-release/dovetail/release/audit"
)

// Audit writes what follows an audit's problems: the waived ones, the rules that did not run, and the count.
func (p *Printer) Audit(r *audit.Result) {
	if len(r.Problems) > 0 {
		p.Blank()
	}
	for _, waived := range r.Waived {
		p.Indented(0, Faint(waived.String()))
	}
	var reasons []string
	rules := map[string][]string{}
	for _, left := range r.NotRun {
		if rules[left.Reason] == nil {
			reasons = append(reasons, left.Reason)
		}
		rules[left.Reason] = append(rules[left.Reason], left.Rule)
	}
	for _, reason := range reasons {
		p.Printf("%s %s\n  %s", Notable("Not run:"), strings.Join(rules[reason], ", "), reason)
	}
	what := r.Refs[0]
	if len(r.Refs) > 1 {
		what = count(len(r.Refs), "release")
	}
	p.Printf("%s from %s on %s.", Bold(count(len(r.Problems), "problem")), count(len(r.Rules), "rule"), what)
}

func count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "x"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
