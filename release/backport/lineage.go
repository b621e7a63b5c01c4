package backport

import (
	"context"
	"maps"
	"slices"

	"github.com/dovetail-release/dovetail/release/internal/git"
)

// mostPrerequisites bounds the search. With more, resolving the conflict is the smaller change.
const mostPrerequisites = 10

// dependencies returns the commits that the line lacks and on which the fix builds,
// directly or through each other, oldest first. It predicts git's conflicts from
// the diffs, so that merges are spent only on checking the answer. It stops once there are too many.
func (l *line) dependencies(ctx context.Context, fix git.Commit) ([]string, error) {
	tip, err := l.sketch(ctx)
	if err != nil {
		return nil, err
	}
	files, err := l.job.repo.Tree(l.tree)
	if err != nil {
		return nil, err
	}
	g := &lineage{repo: l.job.repo, files: files, tip: fix.ID, floor: l.Start, revisions: map[string][]git.Revision{}, seen: map[string]bool{}}
	var needed []string
	for round := []string{fix.ID}; len(round) > 0; {
		commits, err := l.job.commits(round)
		if err != nil {
			return nil, err
		}
		changes, err := l.job.repo.FileChanges(ctx, commits)
		if err != nil {
			return nil, err
		}
		if own, ok := changes[fix.ID]; ok {
			changes[fix.ID] = inConflict(own, l.Picks[l.blocked].Conflicts)
		}
		if round, err = g.buildOn(ctx, changes); err != nil {
			return nil, err
		}
		proofs, err := l.job.index.Find(ctx, tip, round...)
		if err != nil {
			return nil, err
		}
		round = slices.DeleteFunc(round, func(id string) bool { return proofs[id].Present() })
		if needed = append(needed, round...); len(needed) > mostPrerequisites {
			return needed, nil
		}
	}
	return l.job.index.Sorted(needed), nil
}

// inConflict narrows a fix to its files that conflict, unless one of those has another name on the line.
func inConflict(changes []git.FileChange, conflicts []string) []git.FileChange {
	kept := slices.DeleteFunc(slices.Clone(changes), func(c git.FileChange) bool { return !slices.Contains(conflicts, c.Path) })
	if len(kept) < len(conflicts) {
		return changes
	}
	return kept
}

// A lineage is the history of some files, from tip down to what floor has.
type lineage struct {
	repo *git.Repo
	// files are those of the line.
	files      *git.Tree
	tip, floor string
	revisions  map[string][]git.Revision
	seen       map[string]bool
}

// buildOn returns the commits, not seen before, that last changed the lines which these change, or the ones next to them.
func (g *lineage) buildOn(ctx context.Context, changes map[string][]git.FileChange) ([]string, error) {
	var unread []string
	for _, files := range changes {
		for _, change := range files {
			// A file that the line has just as the commit found it cannot conflict.
			if id, err := g.files.ObjectID(change.Path); err != nil {
				return nil, err
			} else if change.Old != "" && change.Old != id && g.revisions[change.Path] == nil {
				unread = append(unread, change.Path)
			}
		}
	}
	if len(unread) > 0 {
		revisions, err := g.repo.Revisions(ctx, g.tip, g.floor, unread)
		if err != nil {
			return nil, err
		}
		maps.Copy(g.revisions, revisions)
	}
	var earlier []string
	for id, files := range changes {
		for _, change := range files {
			revisions := g.revisions[change.Path]
			if at := slices.IndexFunc(revisions, func(r git.Revision) bool { return r.Commit == id }); at >= 0 {
				earlier = append(earlier, beneath(revisions[at:])...)
			}
		}
	}
	return slices.DeleteFunc(earlier, func(id string) bool {
		seen := g.seen[id]
		g.seen[id] = true
		return seen
	}), nil
}

// beneath follows the places that the first revision changes back through the
// older ones. A place is a line or the gap beside one, since git also refuses to
// merge changes that only touch: the gap after n lines is 2n, and the next line 2n+1.
func beneath(revisions []git.Revision) (commits []string) {
	if len(revisions) > 1 && len(revisions[0].Hunks) == 0 {
		return []string{revisions[1].Commit}
	}
	var places []int
	for _, h := range revisions[0].Hunks {
		for place := 2 * h.OldAt; place <= 2*(h.OldAt+h.Old); place++ {
			places = append(places, place)
		}
	}
	for _, r := range revisions[1:] {
		kept, hunks, shift := places[:0], r.Hunks, 0
		for _, place := range places {
			for ; len(hunks) > 0 && 2*(hunks[0].NewAt+hunks[0].New) < place; hunks = hunks[1:] {
				shift += 2 * (hunks[0].Old - hunks[0].New)
			}
			if len(hunks) == 0 || place < 2*hunks[0].NewAt {
				kept = append(kept, place+shift)
			}
		}
		if len(kept) < len(places) {
			commits = append(commits, r.Commit)
		}
		places = kept
	}
	return commits
}
