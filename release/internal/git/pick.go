package git

import (
	"context"
	"fmt"
	"slices"

	"github.com/dovetail-release/dovetail/release/internal/run"
)

// A Merge is the result of a cherry-pick that had no checkout.
type Merge struct {
	// Tree holds conflict markers where the pick is not clean.
	Tree  string
	Clean bool
	// Conflicts lists the files that git could not merge.
	Conflicts []string
}

// Pick applies a commit's change from its first parent to a tree, with the
// merge that git cherry-pick uses. It touches no ref, index or work tree.
func (r *Repo) Pick(ctx context.Context, c Commit, onto string) (Merge, error) {
	// Git 2.39 cannot be told the merge base, so the tree is given the pick's parent as its own.
	object := "tree " + onto + "\n"
	if len(c.Parents) > 0 {
		object += "parent " + c.Parents[0] + "\n"
	}
	const who = "Dovetail <dovetail@invalid>"
	object += fmt.Sprintf("author %s %d +0000\ncommitter %[1]s %[2]d +0000\n\npick\n", who, max(c.Time.Unix(), 0))
	ours, err := r.Feed(ctx, object, "hash-object", "-w", "-t", "commit", "--stdin")
	if err != nil {
		return Merge{}, err
	}
	out, err := r.Run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, c.ID)
	fields := split(out, 0)
	if err != nil && !run.Exited(err, 1) || len(fields) == 0 {
		return Merge{}, fmt.Errorf("picking %s: %w", c, err)
	}
	return Merge{Tree: fields[0], Clean: err == nil, Conflicts: slices.Compact(fields[1:])}, nil
}
