// Package publish pushes what belongs to a tag or a snapshot: its image, charts, signatures and forge release.
package publish

import (
	"context"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// A Chart is a chart in a registry.
type Chart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Ref     string `json:"ref"`
	Digest  string `json:"digest"`
}

// A Result is what a release publishes, and the plan to do it.
type Result struct {
	Charts []Chart `json:"charts"`
	plan.Plan
}

// Version plans to publish the workspace's head as the given version. The tag
// need not exist yet, so that a release learns of every problem before it writes.
func Version(context.Context, *workspace.Workspace, policy.Version) (*Result, error) {
	// TODO: not built yet.
	return &Result{}, nil
}
