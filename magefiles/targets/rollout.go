package targets

import (
	"context"
	"slices"

	"github.com/dovetail-release/dovetail/release/plan"
	"github.com/dovetail-release/dovetail/release/rollout"
)

// Rollout bumps each provider to this repository's newest release, or carries a fix through the whole fleet.
// With -fix it picks onto the lines, tags their patches, and bumps and releases the provider lines that use them.
// A provider that is not trusted gets a pull request, and none of its code runs. Run it again to carry on.
func Rollout(ctx context.Context,
	fix *string, // the commits or pull requests (pr/N) to carry, separated by commas
	to *string, // the lines that take the fix: 1.9, 1.6..1.9 or supported, separated by commas
	provider *string, // only the provider of this name
	pr *bool, // open pull requests in the providers, instead of pushing and releasing
	yes *bool, // apply the plan without asking
	json *bool, // write the result as JSON
) error {
	return call{writer: "rollout", yes: yes, json: json}.run(ctx, func(ctx context.Context, c *console) error {
		result, err := rollout.Plan(ctx, c.ws, rollout.Options{Fixes: list(value(fix)), To: list(value(to)), Provider: value(provider), PullRequest: value(pr)})
		if err != nil {
			return err
		}
		c.answer = result
		c.progress.Stop()
		c.Rollout(result.Rows)
		// What blocks a row later is in the error of its step.
		var blocked []plan.Problem
		for _, row := range result.Rows {
			blocked = append(blocked, row.Problems...)
		}
		planned := len(result.Problems)
		err = c.apply(ctx, &result.Plan)
		c.Problems(result.Problems[planned:])
		if slices.ContainsFunc(result.Steps, func(s plan.Step) bool { return s.Status == plan.Applied || s.Status == plan.Failed }) {
			c.Blank()
			c.Rollout(result.Rows)
		}
		c.Problems(blocked)
		if err != nil {
			return err
		}
		c.shown = result.Unresolved()
		return c.shown
	})
}
