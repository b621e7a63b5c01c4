package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dovetail-release/dovetail/release/changes"
	"github.com/dovetail-release/dovetail/release/internal/git"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/publish"
	"github.com/dovetail-release/dovetail/release/workspace"
)

func (d *draft) releaseCommit() git.Draft {
	return git.Draft{Parent: d.ws.Head.Commit, Tree: d.tree.ID(), Message: d.message("release: "+d.Tag, strings.Join(d.notes, "\n"))}
}

func (d *draft) message(title, body string) string {
	trailers := mark
	if d.Decision.Below != "" {
		trailers = changes.ReasonTrailer + strings.Join(strings.Fields(d.Decision.Below), " ") + "\n" + trailers
	}
	return strings.ReplaceAll(title+"\n\n"+body+"\n\n"+trailers+"\n", "\n\n\n\n", "\n\n")
}

func (d *draft) tagMessage() string {
	lines := []string{fmt.Sprintf("%s → %s: %s", cmp.Or(d.Base.Name, "nothing"), d.Tag, d.Reason)}
	for _, f := range d.Findings {
		if f.Waived != "" {
			lines = append(lines, fmt.Sprintf("Waived %s: %s", f.Name(), f.Waived))
		}
	}
	return d.message(d.Tag, strings.Join(lines, "\n"))
}

// planTag lists the steps up to the push. Until the push succeeds, no branch or tag of the clone changes.
func (d *draft) planTag(ctx context.Context) error {
	repo, branch := git.Of(d.ws), d.ws.Branch(d.ws.Head.Branch)
	// A lightweight tag has no message, so a release commit must hold its reason.
	if len(d.edited) > 0 || d.Decision.Below != "" && d.ws.Config.Tags == "lightweight" && d.options.Ref == "" {
		d.Add(plan.Do(fmt.Sprintf("commit %q", "release: "+d.Tag), func(ctx context.Context) (err error) {
			d.commit, err = repo.CommitDraft(ctx, d.releaseCommit())
			return err
		}).With(d.notes...))
	}
	revisions := []string{"--reverse", d.commit}
	if pushed := cmp.Or(branch.Commit, d.ws.Main().Commit); pushed != "" {
		revisions = append(revisions, "^"+pushed)
	}
	unpushed, err := repo.Log(ctx, revisions...)
	if err != nil {
		return err
	}
	withBranch := d.options.Ref == "" || len(unpushed) > 0
	title := fmt.Sprintf("tag %s and push it to %s", d.Tag, d.remote)
	if len(unpushed) > 0 || len(d.Steps) > 0 || branch.Commit == "" {
		title = fmt.Sprintf("tag %s and push it with %s to %s", d.Tag, branch.Name, d.remote)
	}
	step := plan.Do(title, func(ctx context.Context) error { return d.push(ctx, withBranch) })
	for _, commit := range unpushed {
		step = step.With("unpushed: " + commit.String())
	}
	d.Add(step)
	return nil
}

// push names the branch even where it has nothing new, so that the push fails if the branch moved meanwhile.
func (d *draft) push(ctx context.Context, withBranch bool) (err error) {
	repo, object := git.Of(d.ws), d.commit
	if d.leftover != "" {
		if _, err := repo.Run(ctx, "update-ref", "-d", "refs/tags/"+d.Tag, d.leftover); err != nil {
			return err
		}
	}
	if d.ws.Config.Tags != "lightweight" {
		if object, err = repo.MakeTag(ctx, d.Tag, d.commit, d.tagMessage(), d.ws.Config.Tags == "signed"); err != nil {
			return err
		}
	}
	updates := []git.Update{{Ref: "refs/tags/" + d.Tag, ID: object}}
	if withBranch {
		updates = append(updates, git.Update{Ref: "refs/heads/" + d.ws.Head.Branch, ID: d.commit})
	}
	err = repo.Push(ctx, d.remote.Name, updates...)
	rejected, ok := errors.AsType[*git.RejectedError](err)
	switch {
	case ok && rejected.Moved:
		return plan.Refused(plan.Refuse("behind-remote",
			fmt.Sprintf("someone else pushed %s or %s first, so nothing of this release was kept\n%s", d.Tag, d.ws.Head.Branch, rejected.Reason),
			fmt.Sprintf("git pull --tags %s %s, then mage release", d.remote.Name, d.ws.Head.Branch)))
	case ok:
		return fmt.Errorf("%w\nnothing was tagged or committed\n  fix: get the right to push the tag and the branch, or for a protected branch use mage release -pr", err)
	case err != nil:
		return fmt.Errorf("%w\n  fix: run the same command again, which finds out whether the push arrived", err)
	}
	return d.updateClone(ctx, d.Tag, object)
}

// updateClone gives the clone the tag and the release commit, once the remote has them.
func (d *draft) updateClone(ctx context.Context, tag, object string) error {
	repo := git.Of(d.ws)
	ctx = context.WithoutCancel(ctx)
	if _, err := repo.Run(ctx, "update-ref", "refs/tags/"+tag, object); err != nil {
		return err
	}
	if err := repo.FastForward(ctx, cmp.Or(d.ws.Head.Local, d.ws.Head.Branch), d.commit); err != nil {
		return fmt.Errorf("%s is pushed, but your branch could not follow: %w\n  fix: git pull, then run the same command again", tag, err)
	}
	return nil
}

// publishes is false for a nested module, since the charts and the image belong to the root's releases.
func (d *draft) publishes() bool {
	return d.ws.Config.Publish == "here" && d.module.TagPrefix() == ""
}

// planPublish previews the publishing on the files that will be tagged. What is
// pushed carries the tagged commit's id and time, so the step plans it afresh.
func (d *draft) planPublish(ctx context.Context, tagged *workspace.Workspace) error {
	if !d.publishes() {
		return nil
	}
	preview, err := publish.Version(ctx, tagged, d.Version)
	if err != nil {
		return err
	}
	d.Plan.Report(preview.Problems...)
	if d.Charts = preview.Charts; !preview.Pending() {
		d.Add(preview.Steps...)
		return nil
	}
	step := plan.Do("publish "+d.Tag, func(ctx context.Context) error {
		if err := d.publish(ctx); err != nil {
			return fmt.Errorf("%w\n%s is tagged and stays so\n  fix: run mage release -yes again, which finishes it", err, d.Tag)
		}
		return nil
	})
	for _, s := range preview.Steps {
		if s.Status == plan.Pending {
			step = step.With(s.Title)
		}
	}
	d.Add(step)
	return nil
}

func (d *draft) publish(ctx context.Context) error {
	if err := d.ws.Sync(ctx); err != nil {
		return err
	}
	result, err := publish.Version(ctx, d.ws.On(d.commit), d.Version)
	if err != nil {
		return err
	}
	err = result.Apply(ctx, nil)
	d.Charts = result.Charts
	return err
}
