package presence

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/release/internal/git"
)

// alike is the share of a commit's lines that another with its title must change too.
const alike = 0.5

// A branch is the commits of a tip that may hold a copy, newest first.
type branch struct {
	repo    *git.Repo
	picker  *git.Picker
	tree    *git.Tree
	commits []*entry
}

// A test says whether other is a copy of the sought change.
type test func(other *entry) (bool, error)

func (b *branch) find(ctx context.Context, c *entry) (Proof, error) {
	self := c.says().self
	var absent Proof
	for _, try := range []struct {
		way Way
		is  test
	}{
		{Trailer, byTrailer(self)},
		{Patch, func(other *entry) (bool, error) { return b.samePatch(ctx, c, other) }},
		{PullRequest, b.byNumber(ctx, c, self)},
		{Title, func(other *entry) (bool, error) { return b.byTitle(ctx, c, other) }},
	} {
		switch live, undone, err := b.search(c, try.is); {
		case err != nil:
			return Proof{}, err
		case live != nil:
			return Proof{Way: try.way, Commit: live.ID}, nil
		case undone != nil:
			absent = Proof{Commit: undone.ID, Reverted: true}
		}
	}
	if proof, err := b.findParts(ctx, c); proof.Present() || err != nil {
		return proof, err
	}
	if empty, err := b.changesNothing(ctx, c); empty || err != nil {
		return Proof{Way: Empty}, err
	}
	return absent, nil
}

// search returns the newest copy that still stands, or else one that was undone.
func (b *branch) search(c *entry, is test) (live, undone *entry, err error) {
	for i, other := range b.commits {
		if ok, err := is(other); err != nil {
			return nil, nil, err
		} else if !ok {
			continue
		}
		if gone, err := b.undone(c, other, b.commits[:i]); err != nil || !gone {
			return other, nil, err
		}
		undone = other
	}
	return nil, undone, nil
}

// findParts finds a bundle of backports whose parts are all there, and account for all of its files.
func (b *branch) findParts(ctx context.Context, c *entry) (Proof, error) {
	var proof Proof
	unexplained := slices.Clone(c.files)
	for _, part := range c.says().parts {
		way, is := PullRequest, b.byNumber(ctx, c, part)
		if len(part.ids) > 0 {
			way, is = Trailer, byTrailer(part)
		}
		live, _, err := b.search(c, is)
		if live == nil || err != nil {
			return Proof{}, err
		}
		proof, unexplained = Proof{Way: way, Commit: live.ID}, slices.DeleteFunc(unexplained, live.touches)
	}
	if len(unexplained) > 0 {
		return Proof{}, nil
	}
	return proof, nil
}

func byTrailer(sought claim) test {
	return func(other *entry) (bool, error) {
		// Most messages have no trailer, and need not be parsed.
		if !strings.Contains(other.Message, "picked from") {
			return sought.sameID(claim{ids: []string{other.ID}}), nil
		}
		return other.says().has(sought.sameID), nil
	}
}

// byNumber also minds the contents, since every commit of a rebased pull request may carry its number.
func (b *branch) byNumber(ctx context.Context, c *entry, sought claim) test {
	return func(other *entry) (bool, error) {
		if !slices.ContainsFunc(c.files, other.touches) || !other.says().has(sought.samePullRequest) {
			return false, nil
		}
		if share, err := c.share(other, +1); err != nil || share >= alike {
			return err == nil, err
		}
		return b.nothingToPick(ctx, c)
	}
}

func (b *branch) byTitle(ctx context.Context, c, other *entry) (bool, error) {
	sameTitle := func(e *entry) bool { return c.says().self.sameTitle(e.says().self) }
	if !slices.ContainsFunc(c.files, other.touches) || !sameTitle(other) {
		return false, nil
	}
	if share, err := c.share(other, +1); err != nil || share < alike {
		return false, err
	}
	if slices.ContainsFunc(b.commits, func(e *entry) bool { return e != other && slices.ContainsFunc(c.files, e.touches) && sameTitle(e) }) {
		return false, nil
	}
	if common, err := b.usedBefore(ctx, c); common || err != nil {
		return false, err
	}
	return b.nothingToPick(ctx, c)
}

// nothingToPick is false where a pick goes through and still changes something, which shows that part of c is missing.
func (b *branch) nothingToPick(ctx context.Context, c *entry) (bool, error) {
	merge, err := b.picker.Pick(ctx, c.Commit, b.tree.ID())
	return err == nil && (!merge.Clean || merge.Tree == b.tree.ID()), unlessUnreadable(err)
}

// usedBefore reports whether one of e's last thousand ancestors has its title, as a bot's commits do.
func (b *branch) usedBefore(ctx context.Context, e *entry) (bool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.common == nil {
		titles, err := b.repo.Lines(ctx, "rev-list", "--no-commit-header", "--format=%s", "--no-merges", "--max-count=1000", e.ID+"^@")
		if err != nil {
			return false, err
		}
		self := e.says().self
		e.common = new(slices.ContainsFunc(titles, func(title string) bool {
			return strings.Contains(words(title), self.title) && claimOf(title).sameTitle(self)
		}))
	}
	return *e.common, nil
}

// undone reports whether the copy of c was taken back by one of the later commits, which come newest first.
func (b *branch) undone(c, copied *entry, later []*entry) (bool, error) {
	if b.restored(copied) {
		return true, nil
	}
	for i, r := range later {
		if reverts, err := reverts(r, c, copied, later[i+1:]); err != nil {
			return false, err
		} else if !reverts {
			continue
		}
		if restored, err := b.undone(r, r, later[:i]); !restored || err != nil {
			return true, err
		}
	}
	return false, nil
}

// reverts reports whether r takes back the copy of c. The commits between them may hold a revert that r takes back instead.
func reverts(r, c, copied *entry, between []*entry) (bool, error) {
	overlaps := slices.ContainsFunc(copied.files, r.touches)
	if !overlaps && !strings.Contains(r.Message, "everts commit") {
		return false, nil
	}
	undoes := r.says().undoes
	if undoes != nil {
		if undoes.sameID(c.says().self) || undoes.sameID(copied.says().self) {
			return true, nil
		}
		if slices.ContainsFunc(between, func(e *entry) bool { return e.says().undoes != nil && undoes.sameID(e.says().self) }) {
			return false, nil
		}
		for _, self := range []claim{c.says().self, copied.says().self} {
			quoted := undoes.sharesNumber(self) || self.title != "" && strings.Contains(undoes.title, self.title)
			if quoted && overlaps {
				return true, nil
			}
		}
	}
	if !copied.samePaths(r) && (undoes == nil || !overlaps) {
		return false, nil
	}
	share, err := copied.share(r, -1)
	if undoes != nil || share < 1 || err != nil {
		return share > alike, err
	}
	// Without the word, only the exact opposite is a revert. Anything else builds on the change.
	share, err = r.share(copied, -1)
	return share == 1, err
}
