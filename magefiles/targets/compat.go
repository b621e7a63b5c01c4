package targets

import (
	"context"

	"github.com/dovetail-release/dovetail/magefiles/internal/ui"
	"github.com/dovetail-release/dovetail/release/compat"
)

// Compat shows the Kubernetes window, and updates the compatibility matrix and its table.
// It lists the API types behind each bound, and refuses where the code, the declared window
// and a chart's kubeVersion disagree. It writes only those two files, and commits nothing.
func Compat(ctx context.Context,
	check *bool, // write nothing, and exit 3 if the matrix or the table is out of date
	json *bool, // write the result as JSON
) error {
	run := call{writer: "compat", yes: new(true), json: json}
	if value(check) {
		run.writer = ""
	}
	return run.run(ctx, func(ctx context.Context, c *console) error {
		result, err := compat.Plan(ctx, c.ws, compat.Options{Check: value(check)})
		if err != nil {
			return err
		}
		c.answer = result
		c.Window(result)
		if name := c.ws.Config.Kubernetes.Matrix; name == "" {
			c.Printf("%s", ui.Faint("No matrix is kept. Set kubernetes.matrix in the config to start one."))
		} else if len(result.Stale) == 0 {
			c.Printf("%s is up to date.", name)
		}
		return c.apply(ctx, &result.Plan)
	})
}
