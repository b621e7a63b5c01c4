package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release"
	"github.com/dovetail-release/dovetail/release/backport"
	"github.com/dovetail-release/dovetail/release/internal/gomod"
	"github.com/dovetail-release/dovetail/release/internal/upstream"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// A goal is an upstream release that providers should require.
type goal struct {
	// line is nil where the goal is upstream's newest release. Otherwise row releases the fix on it.
	line *policy.Line
	row  *Row
	// A provider that requires least has the fix, and one that does not is moved to version. Both are zero until it is released.
	least, version policy.Version
}

func (r *rollout) module() (*gomod.Module, error) {
	files, err := r.main.Files()
	if err != nil {
		return nil, err
	}
	return gomod.Need(files, ".")
}

// usable returns upstream's stable releases, less those that are retracted.
func (r *rollout) usable() (workspace.Tags, error) {
	tags := r.main.Tags("").Stable()
	if len(tags) == 0 {
		return nil, errors.New("this repository has no release to roll out\n  fix: mage release")
	}
	files, err := r.main.On(tags.Highest().Commit).Files()
	if err != nil {
		return nil, err
	}
	latest, err := gomod.Need(files, ".")
	if err != nil {
		return nil, err
	}
	return tags.Where(func(tag workspace.Tag) bool {
		_, retracted := upstream.RetractedBy(latest, tag.Version.String())
		return !retracted
	}), nil
}

func (r *rollout) newestRelease() ([]*goal, error) {
	tags, err := r.usable()
	return []*goal{{least: tags.Highest().Version, version: tags.Highest().Version}}, err
}

// fixUpstream plans one backport for all lines, so that a resolution on a newer line serves the older ones.
func (r *rollout) fixUpstream(ctx context.Context, ws *workspace.Workspace) ([]*goal, error) {
	module, err := r.module()
	if err != nil {
		return nil, err
	}
	picks, err := backport.Plan(ctx, ws, backport.Options{Fixes: r.options.Fixes, To: r.options.To})
	if err != nil {
		return nil, err
	}
	r.Report(picks.Problems...)
	for _, step := range picks.Steps {
		r.Add(step.Independent())
	}
	var goals []*goal
	for _, picked := range picks.Results {
		if picked.Line == nil {
			return nil, plan.Usagef("-to: %s is no release line, so it has no patch to roll out", picked.Branch)
		}
		g := &goal{line: picked.Line, row: &Row{Repository: strings.TrimSuffix(path.Base(gomod.Unversioned(module.Path)), ".git"), Line: picked.Line.String()}}
		g.row.observe = func(ctx context.Context) (*plan.Plan, error) { return r.releaseFix(ctx, g, picked) }
		r.add(ctx, g.row, "release the fix", func() bool { return true })
		goals = append(goals, g)
	}
	return goals, nil
}

func (r *rollout) releaseFix(ctx context.Context, g *goal, picked *backport.Line) (*plan.Plan, error) {
	if picked.Open {
		return nil, plan.Refused(plan.Refuse("conflict", fmt.Sprintf("the fix conflicts on %s in %s", picked.Branch, strings.Join(picked.Conflicts, ", ")),
			fmt.Sprintf("mage backport %s -to=%s says how to resolve it; then run this again", strings.Join(r.options.Fixes, ","), g.line)))
	}
	view, err := r.main.Enter(ctx, g.line)
	if err != nil {
		return nil, err
	}
	if has, err := r.holds(ctx, view.Head.Commit, picked); !has {
		g.row.set(Waiting, "for the pick onto %s", picked.Branch)
		return nil, err
	}
	result, err := release.Plan(ctx, view, release.Options{})
	if err != nil {
		return nil, err
	}
	if err := r.findFix(ctx, g, picked); err != nil {
		return nil, err
	}
	switch {
	case !g.version.IsZero() && (!result.Released || !result.Pending()):
		g.row.set(Done, "released in %s", g.least)
		return nil, nil
	case !result.Pending() && result.Refusal() == nil:
		return nil, fmt.Errorf("no usable release of line %s has the fix, and %s\n  fix: mage release -line=%[1]s -level=patch", g.line, result.Reason)
	}
	g.row.set(Ready, "%s", describe(result))
	return &result.Plan, nil
}

func describe(result *release.Result) string {
	if result.Released {
		return "finish " + result.Tag
	}
	return "release " + result.Tag
}

// findFix sets the goal's versions, from the line's releases that have all the fixes.
func (r *rollout) findFix(ctx context.Context, g *goal, picked *backport.Line) error {
	tags, err := r.usable()
	onLine := tags.On(*g.line)
	for _, tag := range slices.Backward(onLine) {
		if has, err := r.holds(ctx, tag.Commit, picked); !has {
			return err
		}
		g.least, g.version = tag.Version, onLine.Highest().Version
	}
	return err
}

// holds reports whether a commit of the line has all the fixes.
func (r *rollout) holds(ctx context.Context, commit string, picked *backport.Line) (bool, error) {
	var ids []string
	for _, pick := range picked.Picks {
		ids = append(ids, cmp.Or(pick.As, pick.Commit))
	}
	proofs, err := r.presence.Find(ctx, commit, ids...)
	return err == nil && !slices.ContainsFunc(ids, func(id string) bool { return !proofs[id].Present() }), err
}
