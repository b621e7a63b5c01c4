// Package presence tells whether a branch already has a commit's change, and how that is known.
//
// A false "present" loses a fix without a word, so every doubt ends in "absent".
// A change that was reverted is absent. A pull request's number counts only
// where the message claims to be that change, and a title only where it is rare
// and the contents agree. Blobs that the clone lacks give no evidence and no error.
package presence

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail-release/dovetail/release/internal/git"
)

// A Way is how a change is known to be present.
type Way string

// The ways, in the order in which they are tried.
const (
	Ancestry    Way = "ancestry"
	Trailer     Way = "trailer"
	Patch       Way = "patch"
	PullRequest Way = "pull-request"
	Title       Way = "title"
	Empty       Way = "empty"
)

// A Proof says how a change is present. Way is empty where it is absent.
type Proof struct {
	Way Way
	// Commit is the commit that holds the change, or held it until a revert. It is empty for [Empty].
	Commit string
	// Reverted reports that the change is absent because it was undone.
	Reverted bool
}

// Present reports whether the change is there.
func (p Proof) Present() bool { return p.Way != "" }

// An Index answers for any number of tips of one repository, and remembers
// what it has read. It is safe for concurrent use.
type Index struct {
	repo *git.Repo

	mu      sync.Mutex
	entries map[string]*entry
}

// New returns an empty index.
func New(repo *git.Repo) *Index { return &Index{repo: repo, entries: map[string]*entry{}} }

// Find returns a proof for each of the commits, by id, that says whether tip has
// its change. A merge commit stands for its change from its first parent.
func (x *Index) Find(ctx context.Context, tip string, commits ...string) (map[string]Proof, error) {
	proofs := make(map[string]Proof, len(commits))
	if len(commits) == 0 {
		return proofs, nil
	}
	forks, err := x.forks(ctx, tip, commits)
	if err != nil {
		return nil, err
	}
	// Only what tip gained since a commit's history left it can be a copy of that commit.
	groups := map[string][]string{}
	for _, id := range commits {
		if fork, outside := forks[id]; outside {
			groups[strings.Join(fork, " ")] = append(groups[strings.Join(fork, " ")], id)
		} else if proofs[id], err = x.findAncestor(ctx, tip, id); err != nil {
			return nil, err
		}
	}
	for fork, ids := range groups {
		b, sought, err := x.branch(ctx, tip, ids, append([]string{tip, "--not"}, strings.Fields(fork)...)...)
		if err != nil {
			return nil, err
		}
		for _, c := range sought {
			if proofs[c.ID], err = b.find(ctx, c); err != nil {
				return nil, err
			}
		}
	}
	return proofs, nil
}

// forks returns, for each commit that tip does not contain, its nearest ancestors that tip does.
func (x *Index) forks(ctx context.Context, tip string, commits []string) (map[string][]string, error) {
	out, err := x.repo.Feed(ctx, "^"+tip+"\n"+strings.Join(commits, "\n")+"\n", "rev-list", "--parents", "--topo-order", "--reverse", "--stdin")
	forks := map[string][]string{}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		var fork []string
		for _, parent := range ids[1:] {
			if inherited, outside := forks[parent]; outside {
				fork = append(fork, inherited...)
			} else {
				fork = append(fork, parent)
			}
		}
		slices.Sort(fork)
		forks[ids[0]] = slices.Compact(fork)
	}
	return forks, err
}

func (x *Index) findAncestor(ctx context.Context, tip, id string) (Proof, error) {
	b, sought, err := x.branch(ctx, tip, []string{id}, "--regexp-ignore-case", "--fixed-strings", "--grep=revert", tip, "^"+id)
	if err != nil {
		return Proof{}, err
	}
	c := sought[0]
	if undone, err := b.undone(c, c, b.commits); err != nil || !undone {
		return Proof{Way: Ancestry, Commit: id}, err
	}
	// It may have been picked again since.
	if b, _, err = x.branch(ctx, tip, nil, tip, "^"+id); err != nil {
		return Proof{}, err
	}
	proof, err := b.find(ctx, c)
	if !proof.Present() {
		proof = Proof{Commit: id, Reverted: true}
	}
	return proof, err
}

// branch reads the sought commits, and those that git rev-list gives for the arguments.
func (x *Index) branch(ctx context.Context, tip string, sought []string, args ...string) (*branch, []*entry, error) {
	ids, err := x.repo.Lines(ctx, append([]string{"rev-list", "--topo-order"}, args...)...)
	if err != nil {
		return nil, nil, err
	}
	entries, err := x.read(ctx, slices.Concat(ids, sought))
	if err != nil {
		return nil, nil, err
	}
	tree, err := x.repo.Tree(tip)
	return &branch{repo: x.repo, tree: tree, commits: entries[:len(ids)]}, entries[len(ids):], err
}

func (x *Index) read(ctx context.Context, ids []string) ([]*entry, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	unread := map[string]git.Commit{}
	for _, id := range ids {
		if x.entries[id] == nil {
			c, err := x.repo.Commit(id)
			if err != nil {
				return nil, err
			}
			unread[id] = c
		}
	}
	files, err := x.repo.FileChanges(ctx, slices.Collect(maps.Values(unread)))
	if err != nil {
		return nil, err
	}
	for id, c := range unread {
		x.entries[id] = newEntry(x.repo, c, files[id])
	}
	entries := make([]*entry, len(ids))
	for i, id := range ids {
		entries[i] = x.entries[id]
	}
	return entries, nil
}
