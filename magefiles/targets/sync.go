package targets

import (
	"context"
	"strings"

	"github.com/dovetail-release/dovetail/magefiles/internal/ui"
	"github.com/dovetail-release/dovetail/release/crdsync"
)

// Sync regenerates your own CRDs, copies upstream's from the required version, and fills the charts.
// It writes files in the work tree and commits nothing. A second run changes nothing.
func (Crds) Sync(ctx context.Context,
	check *bool, // write nothing, and exit 3 with the differences if a sync would change a file
	json *bool, // write the result as JSON
) error {
	sync, writer := crdsync.Sync, "crds:sync"
	if value(check) {
		sync, writer = crdsync.Check, ""
	}
	return call{writer: writer, json: json}.run(ctx, func(ctx context.Context, c *console) error {
		result, err := sync(ctx, c.ws)
		if err != nil {
			return err
		}
		c.answer = result
		c.progress.Stop()
		switch {
		case len(result.Folders) == 0:
			c.Printf("This repository has no CRDs. If it should, name their folder with crds.dir, or upstream's with upstream.crds.")
		case len(result.Changes) == 0:
			c.Printf("The CRDs are up to date in %s.", strings.Join(result.Folders, ", "))
		case value(check):
			c.Indented(0, ui.Plain(result.Diff))
		default:
			for _, change := range result.Changes {
				c.Printf("%-7s %s", change.Kind, change.File)
			}
		}
		return c.judge(result.Problems)
	})
}
