package targets

import (
	"context"

	"github.com/dovetail-release/dovetail/release/changes"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// TODO: read the pull request's title from the event.
func checkPullRequest(ctx context.Context, ws *workspace.Workspace, o changes.Options) (*changes.Report, []plan.Problem, error) {
	return changes.Check(ctx, ws, o, changes.PullRequest{Base: ws.Getenv("GITHUB_BASE_REF")})
}

// TODO: in Actions, write annotations and a step summary.
func (c *console) annotate(*changes.Report) error { return nil }
