// Package audit holds the release rules.
package audit

import (
	"context"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// A Proposal is a release that has not been tagged yet.
type Proposal struct {
	Version policy.Version
	// Module is the module's folder, "." for the root.
	Module string
	Base   workspace.Tag
	// Objections are the problems that the choice of the version has raised already.
	Objections []plan.Problem
}

// Gate returns the problems of tagging the workspace's head, with the config's severities and waivers applied.
func Gate(_ context.Context, _ *workspace.Workspace, p Proposal) ([]plan.Problem, error) {
	// TODO: run the rules.
	return p.Objections, nil
}
