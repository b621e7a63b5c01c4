// Package commits reads findings from commit messages.
//
// It knows conventional titles, the ways in which people mark a break, squash
// and merge commits, and reverts. A title is read by itself, so no body can
// hide it. A title that fits no convention is a fix, and is listed.
package commits

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
)

// A Commit is one change that landed on a branch.
type Commit struct {
	ID, Message string
	// Merged holds the commits that a merge commit brought, oldest first.
	Merged []Commit
}

var (
	githubMerge = regexp.MustCompile(`^Merge pull request (#\d+) from \S+$`)
	giteaMerge  = regexp.MustCompile(`^Merge pull request '(.+)' (\(#\d+\)) from `)
	gitlabMerge = regexp.MustCompile(`(?m)^See merge request \S*(!\d+)$`)
	plainMerge  = regexp.MustCompile(`^Merge (branch|branches|remote-tracking branch|tag|commit|[0-9a-f]{40} into) `)
	revertOf    = regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]{40})`)
)

// Findings returns a finding for each change that calls for a release. The commits come oldest first.
func Findings(commits []Commit) []policy.Finding {
	reverted := map[string]bool{}
	findReverts(commits, reverted)
	var findings []policy.Finding
	for _, c := range commits {
		findings = append(findings, judge(c, reverted)...)
	}
	return findings
}

// findReverts goes from the newest commit back, so that a revert that was itself reverted undoes nothing.
func findReverts(commits []Commit, reverted map[string]bool) {
	for _, c := range slices.Backward(commits) {
		if reverted[c.ID] {
			for _, inner := range c.Merged {
				reverted[inner.ID] = true
			}
			continue
		}
		for _, m := range revertOf.FindAllStringSubmatch(c.Message, -1) {
			reverted[m[1]] = true
		}
		findReverts(c.Merged, reverted)
	}
}

func judge(c Commit, reverted map[string]bool) []policy.Finding {
	var inner []policy.Finding
	for _, merged := range c.Merged {
		inner = append(inner, judge(merged, reverted)...)
	}
	title, body := split(c.Message)
	if title, body = pullRequest(title, body); title == "" && len(c.Merged) > 0 {
		return inner
	}
	f := classify(title, body)
	f.Source, f.Subject, f.Detail = policy.Commit, c.ID[:min(len(c.ID), 9)], title
	if reverted[c.ID] && f.Verdict != "" {
		f.Rule, f.Verdict, f.Action = "reverted", policy.Fix, ""
	}
	// A pull request's title speaks for its commits, unless one of them claims more.
	inner = slices.DeleteFunc(inner, func(i policy.Finding) bool {
		return i.Action == "" && (i.Rule == "unclassified" || f.Verdict != "" && !graver(i.Verdict, f.Verdict))
	})
	if f.Verdict == "" {
		return inner
	}
	return append([]policy.Finding{f}, inner...)
}

func graver(a, b policy.Verdict) bool {
	return slices.Index(policy.Verdicts(), a) < slices.Index(policy.Verdicts(), b)
}

func split(message string) (title, body string) {
	title, body, _ = strings.Cut(strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n")), "\n")
	return strings.TrimSpace(title), strings.TrimSpace(body)
}

// pullRequest returns the title and body that a merge commit stands for. The title is empty for a plain merge.
func pullRequest(title, body string) (string, string) {
	if m := giteaMerge.FindStringSubmatch(title); m != nil {
		return m[1] + " " + m[2], body
	}
	number := githubMerge.FindStringSubmatch(title)
	if number == nil && !plainMerge.MatchString(title) {
		return title, body
	}
	if number == nil {
		number = gitlabMerge.FindStringSubmatch(body)
	}
	if title, body = split(body); number == nil || title == "" {
		return "", ""
	}
	return title + " (" + number[1] + ")", body
}
