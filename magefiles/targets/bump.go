package targets

import (
	"context"
	"runtime/debug"

	"github.com/dovetail-release/dovetail/release/bump"
)

// Bump moves a provider to another version of its upstream, in one commit.
// The commit holds go.mod, go.sum, vendor, go.work, the CRDs and their copies.
// It is pushed only with -line or -pr. Where the code no longer builds, the change is kept for you to finish.
func Bump(ctx context.Context,
	to *string, // a version, line, branch or commit of upstream; default: its newest release, or on a release branch its newest patch
	line *string, // bump this line's branch, such as 1.9, without switching to it, and push it
	force *bool, // accept a downgrade, dropped commits, a retracted version, or CRD copies that lose your additions
	pr *bool, // open a pull request with the commit
	yes *bool, // apply the plan without asking
	json *bool, // write the result as JSON
) error {
	// Comparing the Go API builds much that it keeps, so early collections free little.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	return call{writer: "bump", yes: yes, json: json}.run(ctx, func(ctx context.Context, c *console) error {
		onLine, err := lineFlag(line)
		if err != nil {
			return err
		}
		result, err := bump.Plan(ctx, c.ws, bump.Options{To: value(to), Line: onLine, Force: value(force), PullRequest: value(pr)})
		if err != nil {
			return err
		}
		c.answer = result
		c.progress.Stop()
		c.Bump(result)
		if err := c.apply(ctx, &result.Plan); err != nil {
			return err
		}
		if result.PullRequest != "" {
			c.Printf("%s", result.PullRequest)
		}
		return nil
	})
}
