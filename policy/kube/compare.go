package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/dovetail-release/dovetail/policy"
)

// A Side is what one commit uses and declares.
type Side struct {
	Uses []Use
	// Declared is the tested window. Either end may be open.
	Declared Window
	// Files, if set, is the repository. It tells which standalone programs are new in the other commit.
	Files fs.FS
}

// Compare returns the findings between two commits. The subject of a finding
// about a type is its API version, and the path its kind.
//
// A new use breaks only where it shuts out a version that worked before. The
// declared window says which those are, and at an open end the old uses do.
// Optional, if not nil, reports the types that are used only where the cluster
// serves them, which shut nobody out before.
//
// What a standalone program needs says nothing of where the other code ran. One that
// is new may be a test driver or part of every installation, so a person decides.
func Compare(before, after Side, optional func(Use) bool) []policy.Finding {
	needed := func(uses []Use) []Use {
		return slices.DeleteFunc(slices.Clone(uses), func(u Use) bool { return optional != nil && optional(u) })
	}
	findings := declared(before.Declared, after.Declared)
	for _, use := range Distinct(after.Uses) {
		// Code that left a standalone program has been in use all along.
		earlier := slices.DeleteFunc(slices.Clone(before.Uses), func(old Use) bool {
			return old.Program != "" && use.Program == "" && slices.ContainsFunc(after.Uses, func(u Use) bool { return u.Program == old.Program })
		})
		if len(without([]Use{use}, earlier)) == 0 {
			continue
		}
		// A first declaration says what held before too.
		for _, f := range narrowed(use, before.Declared.Or(after.Declared.Within(Implied(needed(earlier))))) {
			if f.Verdict == policy.Breaking && before.lacks(use.Program) {
				f.Verdict, f.Action = policy.Review, ""
				f.Detail += fmt.Sprintf(", but only in the new program %s: if users do not run it, list it under ignore", use.Program)
			}
			findings = keepGraver(findings, f)
		}
	}
	works := Implied(needed(after.Uses))
	for _, use := range without(needed(before.Uses), after.Uses) {
		for _, f := range widened(use, works, after.Declared) {
			findings = keepGraver(findings, f)
		}
	}
	return findings
}

func (s Side) lacks(program string) bool {
	if program == "" || s.Files == nil {
		return false
	}
	_, err := fs.Stat(s.Files, program)
	return errors.Is(err, fs.ErrNotExist)
}

// keepGraver adds a finding, or where two programs use one type, keeps the one that breaks.
func keepGraver(findings []policy.Finding, f policy.Finding) []policy.Finding {
	at := slices.IndexFunc(findings, func(other policy.Finding) bool { return other.Rule == f.Rule && other.Name() == f.Name() })
	if at < 0 {
		return append(findings, f)
	}
	if f.Verdict == policy.Breaking && findings[at].Verdict != policy.Breaking {
		findings[at] = f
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
