package changes

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/internal/gomod"
	"github.com/dovetail-release/dovetail/release/workspace"
)

// situate observes what the tags and branches say about a release of commit.
func situate(ctx context.Context, ws *workspace.Workspace, module *gomod.Module, commit string, line *policy.Line) (workspace.Tag, policy.Situation, error) {
	tags := ws.Tags(module.TagPrefix())
	s := policy.Situation{Line: line, PathMajor: module.Major(), BreakingIsMinor: ws.Config.Breaking == "minor"}
	contained, err := ws.Contained(ctx, tags, commit)
	if err != nil {
		return workspace.Tag{}, s, err
	}
	nested := module.TagPrefix() != ""
	if line != nil && nested {
		// Branches are named after the root module's lines. A nested module stays on the line that it had there.
		s.Line = nil
		if own := contained.Stable().Highest(); own.Name != "" {
			s.Line = new(own.Version.Line())
		}
	}
	base, err := ws.Base(ctx, tags, commit, s.Line)
	if err != nil {
		return base, s, err
	}
	if highest := contained.Highest().Version; !highest.Stable() && highest.Compare(base.Version) > 0 {
		s.Candidate = highest
	}
	onMain, err := ws.Contained(ctx, tags, cmp.Or(ws.Main().Commit, commit))
	if !nested {
		s.Closed = slices.Collect(maps.Keys(ws.ReleaseBranches()))
	}
	for _, tag := range tags {
		s.Tagged = append(s.Tagged, tag.Version)
		if onMain.Find(tag.Version).Name == "" && contained.Find(tag.Version).Name == "" {
			s.Closed = append(s.Closed, tag.Version.Line())
		}
	}
	s.Retracted = retracted(ws, module, ws.Main().Commit, tags.Stable().Highest().Commit)
	return base, s, err
}

// retracted returns what the module retracts here and at the other commits.
// Go reads only the latest version's go.mod, and an old line never has it.
func retracted(ws *workspace.Workspace, module *gomod.Module, others ...string) []policy.Span {
	spans := module.Retracted()
	for _, commit := range others {
		if commit == "" {
			continue
		}
		if other, err := moduleAt(ws, commit, module.Dir); err == nil {
			spans = append(spans, other.Retracted()...)
		}
	}
	return spans
}
