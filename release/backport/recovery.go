package backport

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/release/internal/git"
)

// freshClone returns commands that do the whole line in a new clone, even one of a single branch.
func (l *line) freshClone() []string {
	var fixes []git.Commit
	for i, p := range l.Picks {
		if p.Outcome != Present {
			fixes = append(fixes, l.job.fixes[i])
		}
	}
	branch := l.Branch
	if l.job.options.PullRequest {
		branch = l.proposalBranch()
	}
	return []string{
		command(append([]string{"git", "fetch", "origin", l.Start}, idsOf(fixes)...)...),
		command("git", "switch", "--detach", l.Start),
		command(append([]string{"git"}, pickArguments(fixes...)...)...),
		"# resolve the conflicts; then, each time that git stops:",
		"git add --all",
		"git cherry-pick --continue",
		command("git", "push", "origin", "HEAD:refs/heads/"+branch),
	}
}

// describe says what is left to do in the worktree of the open conflict. It is nil where it was just prepared.
func (l *line) describe(w *worktree) {
	r, dir := l.Recovery, l.worktreeDir(l.job.fixes[l.blocked])
	inside := func(args ...string) string { return command(append([]string{"git", "-C", dir}, args...)...) }
	r.Worktree, r.Abandon = dir, command("git", "worktree", "remove", "--force", dir)
	stage := []string{"# resolve the conflicts there, then:", inside("add", "--all")}
	if w != nil && w.state == resolved {
		r.Note = "the branch has moved, and the resolution no longer applies"
		if w.picking {
			r.Finish = []string{inside("commit", "--no-edit", "--cleanup=strip")}
		}
		r.Finish = slices.Concat(r.Finish, []string{inside("rebase", l.Start)}, stage, []string{inside("rebase", "--continue")})
		return
	}
	if w != nil && w.state == unclean {
		r.Note = "the worktree is not finished, since " + w.note
	}
	if w == nil || w.picking {
		r.Finish = stage
	}
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// command quotes words for a POSIX shell. Others choose the names of branches, and they must stay text.
func command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
