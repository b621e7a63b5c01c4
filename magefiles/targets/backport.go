package targets

import (
	"context"
	"errors"
	"os"

	"github.com/dovetail-release/dovetail/magefiles/internal/ui"
	"github.com/dovetail-release/dovetail/release/backport"
)

// Backport cherry-picks fixes onto release lines and pushes them.
// The fixes are commits or pull requests, with commas between them, as in 6a6e5fe,pr/317.
// The plan shows for each line whether a fix is picked, present or in conflict.
// A conflict leaves a worktree: resolve it there, and run the same command again.
func Backport(ctx context.Context, fixes string,
	to *string, // lines such as 1.9, ranges such as 1.6..1.9, branches, or supported; with commas between them
	pr *bool, // open a pull request for each line, and leave its branch alone
	yes *bool, // apply the plan without asking
	json *bool, // write the result as JSON
) error {
	return call{writer: "backport", positional: []string{fixes}, yes: yes, json: json}.run(ctx, func(ctx context.Context, c *console) error {
		result, err := backport.Plan(ctx, c.ws, backport.Options{Fixes: list(fixes), To: list(value(to)), PullRequest: value(pr)})
		if err != nil {
			return err
		}
		c.answer = result
		c.progress.Stop()
		c.Backport(result)
		planned := len(result.Problems)
		err = c.apply(ctx, &result.Plan)
		c.Problems(result.Problems[planned:])
		c.BackportEnd(result, !ui.IsTerminal(os.Stdin))
		return errors.Join(err, result.Unresolved())
	})
}
