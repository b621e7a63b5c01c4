package ui

import (
	"cmp"
	"fmt"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/changes"
)

// mostMild is how many features, and how many fixes, are listed. JSON and the notes have them all.
const mostMild = 15

// Findings writes findings under a heading for each verdict. Those that may break are shown in full.
func (p *Printer) Findings(findings []policy.Finding) {
	styles := map[policy.Verdict]func(string) Span{policy.Breaking: Bad, policy.Review: Notable, policy.Feature: Good, policy.Fix: Plain}
	for _, verdict := range policy.Verdicts() {
		p.group(styles[verdict], string(verdict), findings, func(f policy.Finding) bool { return f.Verdict == verdict && f.Waived == "" })
	}
	p.group(Plain, "waived", findings, func(f policy.Finding) bool { return f.Waived != "" })
}

func (p *Printer) group(style func(string) Span, title string, findings []policy.Finding, holds func(policy.Finding) bool) {
	var group []policy.Finding
	for _, f := range findings {
		if holds(f) {
			group = append(group, f)
		}
	}
	if len(group) == 0 {
		return
	}
	p.Printf("%s (%d)", style(title), len(group))
	for i, f := range group {
		grave := f.Verdict == policy.Breaking || f.Verdict == policy.Review
		if !grave && i == mostMild {
			p.Printf("  %s", Faint(fmt.Sprintf("and %d more: mage notes or -json lists them all", len(group)-i)))
			break
		}
		p.finding(f, grave)
	}
}

func (p *Printer) finding(f policy.Finding, full bool) {
	const indent = 14
	detail := f.Detail
	if f.Rule == "unclassified" {
		detail += " (unclassified)"
	}
	p.Printf("  %s  %s: %s", Faint(fmt.Sprintf("%-10s", f.Source)), f.Name(), detail)
	if f.Waived != "" {
		p.Indented(indent, Faint("waived: "+f.Waived))
		return
	}
	if full && f.Before != "" {
		p.Indented(indent, Faint("- "+f.Before))
	}
	if full && f.After != "" {
		p.Indented(indent, Faint("+ "+f.After))
	}
	if f.Action != "" {
		p.Indented(indent, Notable("action required: "+f.Action))
	}
	p.Indented(indent, Faint(changes.WitnessYAML(f)))
	for _, use := range f.UsedBy {
		p.Indented(indent, Notable(fmt.Sprintf("used by %s at %s:%d", use.Provider, use.File, use.Line)))
	}
}

// Report writes the findings, and then the version that they call for.
func (p *Printer) Report(r *changes.Report) {
	if len(r.Findings) > 0 {
		p.Printf("Changes from %s to %s", cmp.Or(r.From, "the first commit"), r.To)
		p.Blank()
		p.Findings(r.Findings)
		p.Blank()
	}
	p.providers(r.Providers)
	switch {
	case r.Next.IsZero():
		p.Printf("%s: %s", Bold("Nothing to release"), r.Reason)
	case r.Base.Name == "":
		p.Printf("%s (%s)", Bold(r.Next.String()), r.Reason)
	default:
		p.Printf("%s (%s)", Bold(r.Base.Version.String()+" → "+r.Next.String()), r.Reason)
	}
}
