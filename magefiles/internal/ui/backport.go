package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/release/backport"
)

// Backport writes, for each fix, what becomes of it on each line.
func (p *Printer) Backport(r *backport.Result) {
	for i, fix := range r.Results[0].Picks {
		if i > 0 {
			p.Blank()
		}
		p.Printf("%s", Bold(backport.Commit{ID: fix.Commit, Title: fix.Title}.String()))
		var rows [][]Span
		for _, line := range r.Results {
			rows = append(rows, append([]Span{Plain(line.Branch)}, pickCells(line.Picks[i])...))
		}
		p.Table(rows...)
	}
	if !slices.ContainsFunc(r.Results, func(l *backport.Line) bool { return l.Outcome != backport.Present }) && !r.Pending() {
		p.Blank()
		p.Printf("Nothing to do.")
	}
}

func pickCells(pick *backport.Pick) []Span {
	outcome, files := string(pick.Outcome), strings.Join(pick.Conflicts, ", ")
	switch {
	case pick.Outcome == backport.Picked:
		return []Span{Good(outcome), Faint(fmt.Sprintf("tree %.9s", pick.Tree))}
	case pick.Outcome == backport.Present:
		return []Span{Plain(outcome), Faint(presentBy(pick))}
	case pick.Settled != "":
		return []Span{Notable(outcome), Plain(files + ": " + pick.Settled)}
	case pick.Outcome == backport.Conflict:
		return []Span{Bad(outcome), Plain(files)}
	}
	return []Span{Faint("waits"), Faint("behind a conflict")}
}

func presentBy(pick *backport.Pick) string {
	how := map[string]string{
		"ancestry": "by ancestry", "trailer": "by its -x trailer", "patch": "by an equal patch",
		"pull-request": "by its pull request's number", "title": "by its title and contents", "empty": "since the pick changes nothing",
	}[pick.Evidence]
	if pick.As == "" || pick.As == pick.Commit {
		return how
	}
	return fmt.Sprintf("as %.9s, %s", pick.As, how)
}

// BackportEnd writes the pull requests, and how to finish each line that still
// conflicts. Where nobody is at this machine, that includes commands for a fresh clone.
func (p *Printer) BackportEnd(r *backport.Result, unattended bool) {
	for _, line := range r.Results {
		if line.PullRequest != "" {
			p.Printf("%s: %s", line.Branch, line.PullRequest)
		}
	}
	var unsearched []string
	for _, line := range r.Results {
		for _, pick := range line.Picks {
			if pick.Outcome != backport.Conflict || pick.Settled != "" {
				continue
			}
			if r := line.Recovery; unattended || r.Worktree != "" || r.Note != "" || len(pick.Suggestions) > 0 {
				p.Blank()
				p.Printf("%s", Bold(fmt.Sprintf("%.9s conflicts on %s", pick.Commit, line.Branch)))
				p.Indented(2, Notable(r.Note))
				p.suggestions(pick.Suggestions)
				p.recovery(r, unattended)
			}
			if pick.Unsearched {
				unsearched = append(unsearched, line.Branch)
			}
		}
	}
	if len(unsearched) > 0 {
		p.Blank()
		p.Printf("Earlier commits were not looked for on %s. Name one of them alone in -to for that.", strings.Join(unsearched, ", "))
	}
}

func (p *Printer) suggestions(suggestions []backport.Suggestion) {
	for _, s := range suggestions {
		if s.Branch != "" {
			p.Printf("  Its backport on %s applies cleanly:", s.Branch)
		} else {
			p.Printf("  It applies cleanly after these commits, which the line lacks:")
		}
		for _, c := range s.Commits {
			p.Printf("    %s", Faint(c.String()))
		}
		p.Printf("    %s", s.Command)
	}
}

func (p *Printer) recovery(r *backport.Recovery, unattended bool) {
	if r.Worktree != "" {
		p.Printf("  Finish it in %s, and run the same command again:", r.Worktree)
		p.Indented(4, Plain(strings.Join(r.Finish, "\n")))
		p.Printf("  To abandon it:")
		p.Printf("    %s", r.Abandon)
	}
	if unattended {
		p.Printf("  To do it in a fresh clone:")
		p.Indented(4, Plain(strings.Join(r.FreshClone, "\n")))
	}
}
