package backport

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/internal/git"
	"github.com/dovetail-release/dovetail/release/internal/presence"
	"github.com/dovetail-release/dovetail/release/internal/run"
)

// mostPrerequisites bounds the search. With more, resolving the conflict is the smaller change.
const mostPrerequisites = 10

// suggest looks for ways around the line's open conflict.
func (l *line) suggest(ctx context.Context) error {
	if !l.Open {
		return nil
	}
	for _, find := range []func(context.Context, git.Commit) (*Suggestion, error){l.newerBackport, l.prerequisites} {
		p := l.Picks[l.blocked]
		// Git gives up on a blob that the clone lacks, which only costs the advice.
		if s, err := find(ctx, l.job.fixes[l.blocked]); err != nil && !run.Exited(err, 128) {
			return err
		} else if s != nil {
			p.Suggestions = append(p.Suggestions, *s)
		}
	}
	return nil
}

// suggestion offers to pick commits as well as the job's fixes, or in the place of the conflicting one.
func (l *line) suggestion(branch string, commits []git.Commit) *Suggestion {
	s := &Suggestion{Branch: branch}
	var names []string
	for i, fix := range l.job.fixes {
		if i == l.blocked {
			for _, c := range commits {
				s.Commits, names = append(s.Commits, Commit{c.ID, c.Title()}), append(names, git.Short(c.ID))
			}
		}
		if i != l.blocked || branch == "" {
			names = append(names, git.Short(fix.ID))
		}
	}
	words := []string{"mage", "backport", strings.Join(names, ","), "-to=" + l.Branch}
	if l.job.options.PullRequest {
		words = append(words, "-pr")
	}
	s.Command = command(words...)
	return s
}

// newerBackport tries what the newer lines made of the fix, the nearest first.
func (l *line) newerBackport(ctx context.Context, fix git.Commit) (*Suggestion, error) {
	branches := l.job.ws.ReleaseBranches()
	for _, newer := range slices.SortedFunc(maps.Keys(branches), policy.Line.Compare) {
		if compareLines(&newer, l.Destination.Line) <= 0 {
			continue
		}
		proof, err := l.job.proof(ctx, branches[newer].Commit, fix.ID)
		if err != nil {
			return nil, err
		}
		if !proof.Present() || proof.Way == presence.Ancestry || proof.Way == presence.Empty {
			continue
		}
		commits, err := l.job.commits([]string{proof.Commit})
		if err != nil {
			return nil, err
		}
		if drafts, _, err := l.job.replay(ctx, commits, l.tree); err != nil {
			return nil, err
		} else if len(drafts) > 0 {
			return l.suggestion(branches[newer].Name, commits), nil
		}
	}
	return nil, nil
}

// prerequisites finds earlier commits after which the fix applies, none of which can be left out.
func (l *line) prerequisites(ctx context.Context, fix git.Commit) (*Suggestion, error) {
	ids, err := l.dependencies(ctx, fix)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	commits, err := l.job.commits(ids)
	if err != nil {
		return nil, err
	}
	works := func(commits []git.Commit) (bool, error) {
		_, clean, err := l.job.replay(ctx, append(slices.Clone(commits), fix), l.tree)
		return clean, err
	}
	if ok, err := works(commits); !ok || err != nil {
		return nil, err
	}
	for i := len(commits) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(commits), i, i+1)
		if ok, err := works(fewer); err != nil {
			return nil, err
		} else if ok {
			commits = fewer
		}
	}
	return l.suggestion("", commits), nil
}

// dependencies returns the commits that the line lacks and on whose lines the fix
// builds, directly or through each other, oldest first. It is empty where they are too many.
func (l *line) dependencies(ctx context.Context, fix git.Commit) ([]string, error) {
	lacking, err := l.job.repo.Lines(ctx, "rev-list", "--first-parent", "--reverse", fix.ID+"^@", "^"+l.Start)
	if err != nil {
		return nil, err
	}
	tip, err := l.sketch(ctx)
	if err != nil {
		return nil, err
	}
	needed, seen := []string{fix.ID}, map[string]bool{}
	for i := 0; i < len(needed); i++ {
		c, err := l.job.repo.Commit(needed[i])
		if err != nil {
			return nil, err
		}
		earlier, err := l.job.lineage(fix).buildsOn(ctx, c)
		if err != nil {
			return nil, err
		}
		earlier = slices.DeleteFunc(slices.Clone(earlier), func(id string) bool { return seen[id] || !slices.Contains(lacking, id) })
		proofs, err := l.job.index.Find(ctx, tip, earlier...)
		if err != nil {
			return nil, err
		}
		for _, id := range earlier {
			if seen[id] = true; !proofs[id].Present() {
				needed = append(needed, id)
			}
		}
		if len(needed) > 1+mostPrerequisites {
			return nil, nil
		}
	}
	return slices.DeleteFunc(lacking, func(id string) bool { return !slices.Contains(needed[1:], id) }), nil
}

// lineage reaches back to the oldest line that the fix leaves open.
func (j *job) lineage(fix git.Commit) *lineage {
	g, _ := j.lineages.get(fix.ID, func() (*lineage, error) {
		g := &lineage{repo: j.repo, tip: fix.ID, revisions: map[string][]git.Revision{}, earlier: map[string][]string{}}
		for _, l := range j.lines {
			if l.Open && j.fixes[l.blocked].ID == fix.ID {
				g.floor = l.Start
			}
		}
		return g, nil
	})
	return g
}
