package bump

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/changes"
	"github.com/dovetail-release/dovetail/release/internal/git"
	"github.com/dovetail-release/dovetail/release/internal/gomod"
	"github.com/dovetail-release/dovetail/release/internal/run"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// gather lists what the provider is about to take. The findings decide nothing
// here, so evidence that cannot be had is a warning, and the build still judges.
func (d *draft) gather(ctx context.Context) error {
	if d.from == d.to {
		return nil
	}
	d.ws.Progressf("comparing %s with %s", d.From, d.To)
	view, span, err := d.inRepository(ctx)
	if err != nil {
		scratch, err := os.MkdirTemp("", "dovetail-upstream-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		if view, span, err = d.fromModules(ctx, scratch); err != nil {
			d.missing("upstream's changes", err)
			return ctx.Err()
		}
		defer view.Close()
	}
	d.Findings = d.findings(ctx, view, span)
	if slices.ContainsFunc(d.Findings, mayBreakCode) {
		d.ws.Progressf("finding the lines that upstream's changes touch")
		if err := changes.Uses(ctx, view, span, d.Findings, d.ws, path.Base(gomod.Unversioned(d.modules[0].Path))); err != nil {
			d.missing("all of the lines that upstream's changes touch", err)
		}
	}
	slices.SortStableFunc(d.Findings, func(a, b policy.Finding) int { return min(len(b.UsedBy), 1) - min(len(a.UsedBy), 1) })
	return ctx.Err()
}

func mayBreakCode(f policy.Finding) bool {
	return f.Source == policy.GoAPI && f.Verdict != policy.Feature
}

func (d *draft) findings(ctx context.Context, view *workspace.Workspace, span changes.Range) []policy.Finding {
	all, err := changes.Between(ctx, view, span)
	if err == nil {
		return all
	}
	for _, source := range span.Sources {
		one := span
		one.Sources = []policy.Source{source}
		found, err := changes.Between(ctx, view, one)
		if all = append(all, found...); err != nil {
			d.missing(fmt.Sprintf("upstream's %s findings", source), err)
		}
	}
	policy.Sort(all)
	return all
}

func (d *draft) missing(what string, err error) {
	cause, fix, _ := strings.Cut(err.Error(), "\n  fix: ")
	d.Report(plan.Warn(unjudged, what+" could not be listed\n"+cause, fix))
}

// sources leaves out upstream's charts, which a provider does not take.
func sources() []policy.Source {
	return []policy.Source{policy.GoAPI, policy.CRD, policy.GoMod, policy.Kubernetes}
}

func (d *draft) inRepository(ctx context.Context) (*workspace.Workspace, changes.Range, error) {
	span := changes.Range{Sources: append(sources(), policy.Commit)}
	var fromErr, toErr error
	span.From, fromErr = d.source.Commit(ctx, d.From)
	span.To, toErr = d.source.Commit(ctx, d.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, span, err
	}
	m, err := d.source.Module(ctx, span.To)
	if err != nil {
		return nil, span, err
	}
	span.Module = m.Dir
	view, err := d.source.Repo(ctx)
	return view, span, err
}

// fromModules makes a repository of the two module zips, which hold all the evidence but the commits.
func (d *draft) fromModules(ctx context.Context, dir string) (*workspace.Workspace, changes.Range, error) {
	span, env := changes.Range{Sources: sources()}, git.Of(d.ws).Env.Without("DOVETAIL_CONFIG")
	modules, err := gomod.Download(ctx, env, d.ws.Config.Timeout, d.from, d.to)
	if err != nil {
		return nil, span, err
	}
	in := func(args ...string) (string, error) {
		identity := []string{"-c", "user.name=Dovetail", "-c", "user.email=dovetail@invalid", "-c", "core.autocrlf=false", "-c", "core.compression=0"}
		out, err := run.Cmd{Name: "git", Args: append(identity, args...), Dir: dir, Env: env}.Output(ctx)
		return strings.TrimSpace(string(out)), err
	}
	if _, err := in("init", "--quiet", "--template="); err != nil {
		return nil, span, err
	}
	for i, commit := range []*string{&span.From, &span.To} {
		_, emptyErr := in("read-tree", "--empty")
		_, addErr := in("--work-tree="+modules[i].Dir, "add", "--all", "--force")
		tree, err := in("write-tree")
		if err := errors.Join(emptyErr, addErr, err); err != nil {
			return nil, span, err
		}
		if *commit, err = in("commit-tree", "--no-gpg-sign", "-m", modules[i].Version, tree); err != nil {
			return nil, span, err
		}
	}
	view, err := workspace.Open(ctx, workspace.Options{Dir: dir, Env: env, Now: d.ws.Now()})
	if err == nil {
		view.Config.Timeout = d.ws.Config.Timeout
	}
	return view, span, err
}
