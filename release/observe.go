package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/internal/git"
	"github.com/dovetail-release/dovetail/release/internal/gomod"
	"github.com/dovetail-release/dovetail/release/internal/tagging"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// observe finds the commit to release, and what is wrong with the clone.
func observe(ctx context.Context, ws *workspace.Workspace, o Options) (d *draft, err error) {
	if ws, err = ws.Enter(ctx, o.Line); err != nil {
		return nil, err
	}
	d = &draft{Result: &Result{}, options: o, ws: ws}
	if d.remote, err = ws.Remote(ctx); err != nil {
		return nil, err
	}
	if err := d.catchUp(); err != nil {
		return nil, err
	}
	problems, err := d.ws.Ready(ctx)
	if err != nil {
		return nil, err
	}
	d.Plan.Report(problems...)
	if head, main := ws.Head, ws.Main().Name; head.Branch != "" && head.Line == nil && main != "" && head.Branch != main {
		d.Plan.Report(plan.Refuse("off-branch", fmt.Sprintf("%s is neither %s nor a release branch", head.Branch, main),
			"merge it, then git switch "+main))
	}
	if err := d.adoptMerged(ctx); err != nil {
		return nil, err
	}
	if d.options.Ref != "" {
		if err := d.rewind(ctx); err != nil {
			return nil, err
		}
	}
	d.commit = d.ws.Head.Commit
	if d.tree, err = git.Of(ws).Tree(d.commit); err != nil {
		return nil, err
	}
	d.module, err = gomod.Need(d.tree, o.Module)
	return d, err
}

// rewind makes the commit that -ref names the one to release.
func (d *draft) rewind(ctx context.Context) error {
	commit, err := d.ws.Resolve(ctx, d.options.Ref)
	if err != nil {
		return err
	}
	onBranch, err := git.Of(d.ws).Contains(ctx, d.ws.Head.Commit, commit)
	if !onBranch {
		d.Plan.Report(plan.Refuse("off-branch", fmt.Sprintf("%s is not a commit of %s", d.options.Ref, d.ws.Head.Branch),
			"switch to its branch, or name its line with -line=X.Y"))
	}
	d.tip, d.ws = d.ws.Head.Commit, d.ws.On(commit)
	return err
}

// checkTags looks for tags that contradict the decision.
func (d *draft) checkTags(ctx context.Context) error {
	tags := d.ws.Tags(d.module.TagPrefix())
	if d.options.Ref != "" {
		newest, err := d.ws.Base(ctx, tags, d.tip, d.ws.Head.Line)
		if err != nil {
			return err
		}
		if newest.Version.Compare(d.Base.Version) > 0 && d.ws.Head.Line == nil {
			d.Plan.Report(plan.Refuse("lost-commits", fmt.Sprintf("%s is older than the release %s", d.options.Ref, newest.Name),
				"name a later commit, or backport to the older line"))
		}
	}
	if highest := tags.Stable().Highest(); d.ws.Head.Line == nil && highest.Version.Line().Compare(d.Version.Line()) > 0 {
		d.Plan.Report(plan.Warn("off-branch",
			fmt.Sprintf("%s is not reachable from %s, and Go will go on preferring it to %s", highest.Name, d.ws.Head.Branch, d.Tag),
			"choose a higher version with -version, or retract that one"))
	}
	return d.checkLocalTags(ctx, tags)
}

// checkLocalTags refuses while this clone holds a tag that the remote lacks and that would change the decision.
func (d *draft) checkLocalTags(ctx context.Context, remote workspace.Tags) error {
	repo, prefix := git.Of(d.ws), d.module.TagPrefix()
	local, err := repo.Refs(ctx, "refs/tags")
	if err != nil {
		return err
	}
	for _, ref := range slices.Sorted(maps.Keys(local)) {
		name := strings.TrimPrefix(ref, "refs/tags/")
		version, err := policy.ParseVersion(strings.TrimPrefix(name, prefix))
		if err != nil || !strings.HasPrefix(name, prefix) || remote.Find(version).Name != "" || version.Compare(d.Base.Version) <= 0 {
			continue
		}
		contained, err := repo.Contains(ctx, d.commit, local[ref].Commit)
		switch {
		case err != nil:
			return err
		case name == d.Tag && tagging.Leftover(d.ws, local[ref]):
		case name == d.Tag || contained && version.Stable():
			d.Plan.Report(plan.Refuse("unpushed-tag", fmt.Sprintf("the tag %s already exists in this clone, but not on %s", name, d.remote.Name),
				fmt.Sprintf("git tag -d %s, or if it is a release, git push %s %[1]s", name, d.remote.Name)))
		}
	}
	return nil
}
