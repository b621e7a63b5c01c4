package policy_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail-release/dovetail/policy"
)

func v(text string) policy.Version {
	var version policy.Version
	if err := version.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return version
}

func versions(texts ...string) (all []policy.Version) {
	for _, text := range texts {
		all = append(all, v(text))
	}
	return all
}

func span(low, high string) []policy.Span { return []policy.Span{{Low: v(low), High: v(high)}} }

func found(verdicts ...policy.Verdict) (findings []policy.Finding) {
	for _, verdict := range verdicts {
		findings = append(findings, policy.Finding{Source: policy.GoAPI, Verdict: verdict, Subject: "pkg.Name"})
	}
	return findings
}

func TestDecide(t *testing.T) {
	t.Parallel()
	type (
		S = policy.Situation
		R = policy.Request
	)
	breaking, review, feature, fix := found(policy.Breaking), found(policy.Review), found(policy.Feature), found(policy.Fix)
	base, line := v("v1.4.2"), &policy.Line{Major: 1, Minor: 4}
	for name, c := range map[string]struct {
		findings []policy.Finding
		s        S
		r        R
		// want is the version, then the rule of each objection, with "?" after a warning.
		want string
	}{
		"no findings":                  {nil, S{Base: base}, R{}, ""},
		"fix":                          {fix, S{Base: base}, R{}, "v1.4.3"},
		"feature":                      {feature, S{Base: base}, R{}, "v1.5.0"},
		"review":                       {review, S{Base: base}, R{}, "v1.5.0"},
		"breaking":                     {breaking, S{Base: base}, R{}, "v2.0.0"},
		"a break does not leave v0":    {breaking, S{Base: v("v0.3.1")}, R{}, "v0.4.0"},
		"v1 comes on request":          {fix, S{Base: v("v0.3.1")}, R{Level: policy.Major}, "v1.0.0"},
		"breaking: minor":              {breaking, S{Base: base, BreakingIsMinor: true}, R{}, "v1.5.0"},
		"waived":                       {[]policy.Finding{{Verdict: policy.Breaking, Waived: "unused"}}, S{Base: base}, R{}, "v1.4.3"},
		"a chart's break":              {[]policy.Finding{{Source: policy.Chart, Verdict: policy.Breaking}}, S{Base: base}, R{}, "v1.4.3"},
		"first release":                {breaking, S{}, R{}, "v0.1.0"},
		"first release of a /v3 path":  {fix, S{PathMajor: 3}, R{}, "v3.0.0"},
		"first release, by -version":   {breaking, S{}, R{Version: v("v0.0.1")}, "v0.0.1"},
		"main skips closed lines":      {fix, S{Base: base, Closed: []policy.Line{*line, {Major: 1, Minor: 5}}}, R{}, "v1.6.0"},
		"-version patches from main":   {fix, S{Base: base, Closed: []policy.Line{*line}}, R{Version: v("v1.4.3")}, "v1.4.3 off-branch?"},
		"a used version is skipped":    {fix, S{Base: base, Tagged: versions("v1.4.3")}, R{}, "v1.4.4"},
		"a retracted range is skipped": {fix, S{Base: base, Retracted: []policy.Span{{Low: v("v1.4.3"), High: v("v1.4.9")}}}, R{}, "v1.4.10"},
		"-version is used":             {fix, S{Base: base, Tagged: versions("v1.5.0")}, R{Version: v("v1.5.0")}, "v1.5.0 burnt-version"},
		"-version is retracted":        {fix, S{Base: base, Retracted: []policy.Span{{Low: v("v1.5.0"), High: v("v1.5.0")}}}, R{Version: v("v1.5.0")}, "v1.5.0 burnt-version"},
		"-version is below the base":   {nil, S{Base: base}, R{Version: v("v1.3.9")}, "v1.3.9 off-branch"},
		"-version without findings":    {nil, S{Base: base}, R{Version: v("v1.4.3")}, "v1.4.3"},
		"above the evidence":           {fix, S{Base: base}, R{Level: policy.Minor}, "v1.5.0"},
		"below the evidence":           {breaking, S{Base: base}, R{Level: policy.Minor}, "v1.5.0 breaking-change"},
		"below, with a reason":         {breaking, S{Base: base}, R{Version: v("v1.4.3"), Reason: "a CVE"}, "v1.4.3"},
		"line: fix":                    {fix, S{Base: base, Line: line}, R{}, "v1.4.3"},
		"line: no findings":            {nil, S{Base: base, Line: line}, R{}, ""},
		"line: a feature warns":        {feature, S{Base: base, Line: line}, R{}, "v1.4.3 breaking-change?"},
		"line: review refuses":         {review, S{Base: base, Line: line}, R{}, "v1.4.3 breaking-change"},
		"line: a break refuses":        {breaking, S{Base: base, Line: line}, R{}, "v1.4.3 breaking-change"},
		"line: no minor":               {fix, S{Base: base, Line: line}, R{Level: policy.Minor}, "v1.4.3 off-branch"},
		"line: another line's version": {fix, S{Base: base, Line: line}, R{Version: v("v1.5.0")}, "v1.5.0 off-branch"},
		"line: cut before its .0":      {feature, S{Base: v("v1.3.0"), Line: line}, R{}, "v1.4.0"},
		"line: a .0 that breaks":       {breaking, S{Base: v("v1.3.0"), Line: line}, R{}, "v1.4.0 breaking-change"},
		"first candidate":              {feature, S{Base: base}, R{Pre: "rc"}, "v1.5.0-rc.1"},
		"tenth candidate":              {feature, S{Base: base, Tagged: versions("v1.5.0-rc.9")}, R{Pre: "rc"}, "v1.5.0-rc.10"},
		"a candidate that sorts lower": {feature, S{Base: base, Tagged: versions("v1.5.0-rc5")}, R{Pre: "rc"}, "v1.5.0-rc.1 burnt-version"},
		"the final of a candidate":     {fix, S{Base: base, Candidate: v("v1.5.0-rc.1"), Tagged: versions("v1.5.0-rc.1")}, R{}, "v1.5.0"},

		"a blank reason is none":           {breaking, S{Base: base}, R{Level: policy.Minor, Reason: " "}, "v1.5.0 breaking-change"},
		"the path has moved to /v2":        {breaking, S{Base: v("v0.3.1"), PathMajor: 2}, R{}, "v2.0.0"},
		"a retracted candidate":            {feature, S{Base: base, Retracted: span("v1.5.0-rc.1", "v1.5.0-rc.1")}, R{Pre: "rc"}, "v1.5.0-rc.2"},
		"a range that ends at a candidate": {fix, S{Base: base, Retracted: span("v1.4.3", "v1.5.0-rc.2")}, R{}, "v1.5.0"},
		"a withdrawn v1 is not resumed":    {fix, S{Base: base, V1Withdrawn: true}, R{}, "v1.4.3 burnt-version"},
		"line: retracted to its end":       {fix, S{Base: base, Line: line, Retracted: span("v1.4.0", "v1.6.0")}, R{}, "v1.6.1 burnt-version"},
		"line: the final of a candidate":   {nil, S{Base: base, Line: line, Candidate: v("v1.4.3-rc.1")}, R{}, "v1.4.3"},
		"line: another line's candidate":   {fix, S{Base: v("v1.3.0"), Line: line, Candidate: v("v1.5.0-rc.1")}, R{}, "v1.4.0"},
		"line: its .0 is no major":         {fix, S{Base: v("v1.3.0"), Line: line}, R{Level: policy.Major}, "v1.4.0 off-branch"},
	} {
		d := policy.Decide(c.findings, c.s, c.r)
		got := []string{d.Next.String()}
		for _, o := range d.Objections {
			got = append(got, o.Rule+map[bool]string{true: "?"}[o.Warning])
		}
		if strings.Join(got, " ") != c.want || d.Reason == "" {
			t.Errorf("%s: got %q (%s), want %q", name, got, d.Reason, c.want)
		}
	}
}

func randomFindings(r *rand.Rand) []policy.Finding {
	findings := make([]policy.Finding, r.IntN(4))
	for i := range findings {
		findings[i] = policy.Finding{Source: policy.Sources()[r.IntN(6)], Verdict: policy.Verdicts()[r.IntN(4)]}
		if r.IntN(4) == 0 {
			findings[i].Waived = "harmless"
		}
	}
	return findings
}

func randomSituation(r *rand.Rand) policy.Situation {
	some := func() policy.Version { return v(fmt.Sprintf("v%d.%d.%d", r.IntN(3), r.IntN(3), r.IntN(3))) }
	s := policy.Situation{Base: some(), BreakingIsMinor: r.IntN(4) == 0}
	s.Tagged = append(s.Tagged, s.Base)
	for range r.IntN(12) {
		s.Tagged = append(s.Tagged, some())
	}
	for range r.IntN(3) {
		s.Closed = append(s.Closed, some().Line())
		low := some()
		s.Retracted = append(s.Retracted, policy.Span{Low: low, High: low.Raise(policy.Patch)})
	}
	if r.IntN(3) == 0 {
		s.Line = new(s.Base.Line())
	}
	return s
}

func TestMoreFindingsNeverLowerTheLevel(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		s, few := randomSituation(r), randomFindings(r)
		many := append(randomFindings(r), few...)
		if a, b := policy.Decide(few, s, policy.Request{}), policy.Decide(many, s, policy.Request{}); b.Level < a.Level || b.Next.Compare(a.Next) < 0 {
			t.Fatalf("%v gives %s, but %v only %s", few, a.Next, many, b.Next)
		}
	}
}

func TestTheNextVersionIsAboveTheBaseAndUnused(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		s, findings := randomSituation(r), randomFindings(r)
		next := policy.Decide(findings, s, policy.Request{Pre: []string{"", "rc"}[r.IntN(2)]}).Next
		if next.IsZero() != (len(findings) == 0) {
			t.Fatalf("%d findings give %q", len(findings), next)
		}
		if next.IsZero() {
			continue
		}
		retracted := slices.ContainsFunc(s.Retracted, func(span policy.Span) bool { return span.Contains(next.Final()) })
		misplaced := s.Line == nil && slices.Contains(s.Closed, next.Line()) || s.Line != nil && next.Line() != *s.Line
		if next.Compare(s.Base) <= 0 || slices.Contains(s.Tagged, next.Final()) || retracted || misplaced {
			t.Fatalf("%+v gives %s", s, next)
		}
	}
}

func ExampleDecide() {
	base, _ := policy.ParseVersion("v1.4.2")
	findings := []policy.Finding{{Source: policy.GoAPI, Verdict: policy.Feature, Subject: "pkg/widget.Count"}}
	decision := policy.Decide(findings, policy.Situation{Base: base}, policy.Request{})
	fmt.Printf("%s (%s)\n", decision.Next, decision.Reason)
	// Output: v1.5.0 (1 feature: pkg/widget.Count)
}
