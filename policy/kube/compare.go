package kube

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dovetail-release/dovetail/policy"
)

// A Side is what one commit uses and declares.
type Side struct {
	Uses []Use
	// Declared is the tested window. Either end may be open.
	Declared Window
}

// Compare returns the findings between two commits. The subject of a finding
// about a type is its API version, and the path its kind.
//
// A new use breaks only where it shuts out a version that worked before. The
// declared window says which those are, and at an open end the old uses do.
// Optional, if not nil, reports the types that are used only where the cluster
// serves them, which shut nobody out before.
func Compare(before, after Side, optional func(Use) bool) []policy.Finding {
	needed := func(uses []Use) []Use {
		return slices.DeleteFunc(slices.Clone(uses), func(u Use) bool { return optional != nil && optional(u) })
	}
	// A first declaration says what held before too.
	worked := before.Declared.Or(after.Declared.Within(Implied(needed(before.Uses))))
	findings := declared(before.Declared, after.Declared)
	for _, use := range without(after.Uses, before.Uses) {
		findings = append(findings, narrowed(use, worked)...)
	}
	works := Implied(needed(after.Uses))
	for _, use := range without(needed(before.Uses), after.Uses) {
		findings = append(findings, widened(use, works, after.Declared)...)
	}
	return findings
}

func without(uses, others []Use) []Use {
	return slices.DeleteFunc(Distinct(uses), func(u Use) bool {
		return slices.ContainsFunc(others, func(other Use) bool { return other.API() == u.API() })
	})
}

func upgradeFirst(floor Minor) string {
	return fmt.Sprintf("upgrade the cluster to Kubernetes %s or later first", floor)
}

func stayBehind(ceiling Minor) string {
	return fmt.Sprintf("on a cluster newer than Kubernetes %s, stay on the previous release", ceiling)
}

func declared(before, after Window) []policy.Finding {
	var findings []policy.Finding
	add := func(rule string, verdict policy.Verdict, subject, end string, from, to Minor, action string) {
		if from != 0 && to != 0 {
			findings = append(findings, policy.Finding{
				Source: policy.Kubernetes, Rule: rule, Verdict: verdict, Subject: subject, Action: action,
				Detail: fmt.Sprintf("the %s supported Kubernetes is now %s, and was %s", end, to, from),
			})
		}
	}
	switch {
	case after.Min > before.Min:
		add("floor-raised", policy.Breaking, "kubernetes.min", "oldest", before.Min, after.Min, upgradeFirst(after.Min))
	case after.Min < before.Min:
		add("floor-lowered", policy.Feature, "kubernetes.min", "oldest", before.Min, after.Min, "")
	}
	switch {
	case after.Max < before.Max:
		add("ceiling-lowered", policy.Breaking, "kubernetes.max", "newest", before.Max, after.Max, stayBehind(after.Max))
	case after.Max > before.Max:
		add("ceiling-raised", policy.Feature, "kubernetes.max", "newest", before.Max, after.Max, "")
	}
	return findings
}

func about(use Use, rule string, verdict policy.Verdict, detail, action string) policy.Finding {
	return policy.Finding{
		Source: policy.Kubernetes, Rule: rule, Verdict: verdict, Subject: use.APIVersion, Path: use.Kind,
		Detail: detail, Action: action, File: use.File, Line: use.Line,
	}
}

// narrowed judges a new use against the versions that worked before.
func narrowed(use Use, worked Window) []policy.Finding {
	if use.Unknown {
		return []policy.Finding{about(use, "unknown-api", policy.Review, fmt.Sprintf(
			"%s uses it, but Dovetail's table up to Kubernetes %s lacks it: check which versions serve it", use.Place(), Newest()), "")}
	}
	var findings []policy.Finding
	floor, ceiling := use.Window.Min, use.Window.Max
	if floor > worked.Min {
		findings = append(findings, about(use, "floor-raised", policy.Breaking, fmt.Sprintf(
			"needs Kubernetes %s (%s), where %s was enough", floor, use.Place(), cmp.Or(worked.Min, floor-1)), upgradeFirst(floor)))
	}
	switch {
	case ceiling == 0 || worked.Max != 0 && ceiling >= worked.Max:
	case ceiling >= Newest() && worked.Max <= Newest():
		findings = append(findings, about(use, "ceiling-announced", policy.Review, fmt.Sprintf(
			"is due to be removed in Kubernetes %s (%s)", ceiling+1, use.Place()), ""))
	default:
		findings = append(findings, about(use, "ceiling-lowered", policy.Breaking, fmt.Sprintf(
			"is gone from Kubernetes %s (%s), so %s is the newest that works", ceiling+1, use.Place(), ceiling), stayBehind(ceiling)))
	}
	return findings
}

// widened judges a use that is gone. At a declared end, only a new declaration makes a promise.
func widened(use Use, works, declared Window) []policy.Finding {
	var findings []policy.Finding
	floor, ceiling := use.Window.Min, use.Window.Max
	use = use.at("", 0)
	if declared.Min == 0 && floor > works.Min {
		findings = append(findings, about(use, "floor-lowered", policy.Feature, fmt.Sprintf("is no longer used, so Kubernetes %s is no longer needed", floor), ""))
	}
	if declared.Max == 0 && ceiling != 0 && ceiling < Newest() && works.Contains(max(ceiling+1, works.Min)) {
		findings = append(findings, about(use, "ceiling-raised", policy.Feature, fmt.Sprintf("is no longer used, so its removal in Kubernetes %s does no harm", ceiling+1), ""))
	}
	return findings
}
