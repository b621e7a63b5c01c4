package rollout

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release"
	"github.com/dovetail-release/dovetail/release/bump"
	"github.com/dovetail-release/dovetail/release/config"
	"github.com/dovetail-release/dovetail/release/internal/upstream"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

type provider struct {
	config.Provider
	rollout     *rollout
	ws          *workspace.Workspace
	unreachable error
}

// proposes is true where a person must merge the bump, and release it.
func (p *provider) proposes() bool { return p.rollout.options.PullRequest || !p.Trusted }

func (r *rollout) addProvider(ctx context.Context, p *provider, goals []*goal) {
	failure, rows := p.unreachable, len(r.Rows)
	for i := 0; i < len(goals) && failure == nil; i++ {
		g := goals[i]
		var lines []*policy.Line
		lines, failure = p.linesFor(g)
		for _, line := range lines {
			row, title := &Row{Repository: p.Label(), Line: p.ws.Head.Branch}, "bump"
			if line != nil {
				row.Line, title = line.String(), "bump and release"
			}
			if p.proposes() {
				title = "propose the bump"
			}
			row.observe = func(ctx context.Context) (*plan.Plan, error) { return p.follow(ctx, row, line, g) }
			r.add(ctx, row, title, func() bool { return g.row != nil && g.row.State != Done && g.row.State != Blocked })
		}
	}
	if failure != nil || len(r.Rows) == rows {
		row := &Row{Repository: p.Label(), Line: "-", State: Done, Detail: "uses none of these lines"}
		if r.Rows = append(r.Rows, row); failure != nil {
			row.block(failure)
		}
	}
}

// linesFor returns the provider's lines that the goal concerns, with nil for main: the
// supported lines that use the goal's line, or else the newest line that does.
func (p *provider) linesFor(g *goal) ([]*policy.Line, error) {
	if g.line == nil {
		return []*policy.Line{nil}, nil
	}
	var lines []*policy.Line
	supported := p.ws.Supported()
	for _, line := range p.ws.Lines() {
		if len(lines) > 0 && !slices.Contains(supported, line) {
			continue
		}
		view, err := p.ws.OnLine(line)
		if err != nil {
			return nil, err
		}
		if uses, err := g.usedBy(view); err != nil && slices.Contains(supported, line) {
			return nil, err
		} else if uses {
			lines = append(lines, &line)
		}
	}
	// Main follows too, or its next release would lose the fix.
	uses, err := g.usedBy(p.ws)
	if uses {
		lines = append(lines, nil)
	}
	return lines, err
}

func (g *goal) usedBy(view *workspace.Workspace) (bool, error) {
	pin, err := pinOf(view)
	if errors.Is(err, upstream.ErrNotRequired) {
		return false, nil
	}
	return semver.MajorMinor(pin) == "v"+g.line.String(), err
}

func pinOf(view *workspace.Workspace) (string, error) {
	files, err := view.Files()
	if err != nil {
		return "", err
	}
	pin, err := upstream.Required(files, view.Config)
	return pin.Version.Version, err
}

func (g *goal) metBy(pin string) bool { return semver.Compare(pin, g.least.String()) >= 0 }

// follow finds the next move of one of the provider's lines.
func (p *provider) follow(ctx context.Context, row *Row, line *policy.Line, g *goal) (*plan.Plan, error) {
	if g.row != nil && g.row.State != Done {
		row.set(Waiting, "for %s", g.row.name())
		return nil, nil
	}
	view, err := p.ws.Enter(ctx, line)
	if err == nil && line == nil {
		view, err = view.OnMain()
	}
	if err != nil {
		return nil, err
	}
	pin, err := pinOf(view)
	switch {
	case err != nil:
		return nil, err
	case !g.metBy(pin):
		return p.bump(ctx, row, view, g)
	case line == nil:
		row.set(Done, "requires %s", pin)
		return nil, nil
	}
	return p.release(ctx, row, view, g)
}

func (p *provider) bump(ctx context.Context, row *Row, view *workspace.Workspace, g *goal) (*plan.Plan, error) {
	result, err := bump.Plan(ctx, view, bump.Options{
		To: g.version.String(), Push: !p.proposes(), PullRequest: p.proposes(), Untrusted: !p.Trusted, Upstream: p.rollout.main,
	})
	if err != nil {
		return nil, err
	}
	if result.URL != nil {
		row.PullRequest = *result.URL
	}
	if row.Left = result.Left; !result.Pending() && result.Refusal() == nil {
		row.set(Waiting, "for the bump to %s to be merged", g.version)
		row.Problems = result.Problems
		return nil, nil
	}
	row.set(Ready, "bump %s → %s", result.From, result.To)
	return &result.Plan, nil
}

func (p *provider) release(ctx context.Context, row *Row, view *workspace.Workspace, g *goal) (*plan.Plan, error) {
	latest := view.Tags("").Stable().On(*view.Head.Line).Highest()
	pin, err := pinOf(view.On(latest.Commit))
	shipped := err == nil && g.metBy(pin)
	if !p.proposes() {
		result, err := release.Plan(ctx, view, release.Options{})
		if err != nil {
			return nil, err
		}
		if result.Released && result.Pending() || !shipped && (result.Pending() || result.Refusal() != nil) {
			row.set(Ready, "%s", describe(result))
			return &result.Plan, nil
		}
	}
	if shipped {
		row.set(Done, "released in %s, which requires %s", latest.Name, pin)
	} else {
		row.set(Waiting, "bumped; its maintainers run mage release -line=%s", view.Head.Line)
	}
	return nil, nil
}
