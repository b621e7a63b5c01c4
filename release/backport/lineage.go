package backport

import (
	"context"
	"slices"
	"sync"

	"github.com/dovetail-release/dovetail/release/internal/git"
)

// A lineage tells which earlier commits a fix and its ancestors build on. It
// predicts git's conflicts from the diffs, which all lines share, so that merges
// are spent only on checking an answer.
type lineage struct {
	repo *git.Repo
	// tip is the fix, and floor the commit whose history is left out.
	tip, floor string

	mu        sync.Mutex
	revisions map[string][]git.Revision
	earlier   map[string][]string
}

// buildsOn returns the commits that last changed the lines which c changes, or the ones next to them.
func (g *lineage) buildsOn(ctx context.Context, c git.Commit) ([]string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if earlier, ok := g.earlier[c.ID]; ok {
		return earlier, nil
	}
	changes, err := g.repo.FileChanges(ctx, []git.Commit{c})
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, change := range changes[c.ID] {
		if change.Old != "" {
			paths = append(paths, change.Path)
		}
	}
	if err := g.read(ctx, paths); err != nil {
		return nil, err
	}
	var earlier []string
	for _, name := range paths {
		if at := slices.IndexFunc(g.revisions[name], func(r git.Revision) bool { return r.Commit == c.ID }); at >= 0 {
			earlier = append(earlier, beneath(g.revisions[name][at:])...)
		}
	}
	slices.Sort(earlier)
	g.earlier[c.ID] = slices.Compact(earlier)
	return g.earlier[c.ID], nil
}

func (g *lineage) read(ctx context.Context, paths []string) error {
	unread := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return g.revisions[name] != nil })
	if len(unread) == 0 {
		return nil
	}
	revisions, err := g.repo.Revisions(ctx, g.tip, g.floor, unread)
	for _, name := range unread {
		g.revisions[name] = revisions[name]
	}
	return err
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
