package targets

import (
	"context"

	"github.com/dovetail-release/dovetail/release/audit"
	"github.com/dovetail-release/dovetail/release/plan"
)

// Audit runs the release rules on HEAD, or on past releases.
// It needs no checkout and no config, and prints the quick rules' problems first.
func Audit(ctx context.Context,
	tags *string, // audit the stable tags that match this pattern, such as 'v1.*'
	rules *string, // run only these rules, such as lost-commits,pseudo-version
	json *bool, // write the result as JSON
) error {
	return call{json: json}.run(ctx, func(ctx context.Context, c *console) error {
		result, err := audit.Run(ctx, c.ws, audit.Options{Tags: value(tags), Rules: list(value(rules)), Found: c.Problems})
		if err != nil {
			return err
		}
		c.answer = result
		c.progress.Stop()
		c.Audit(result)
		c.shown = (&plan.Plan{Problems: result.Problems}).Refusal()
		return c.shown
	})
}
