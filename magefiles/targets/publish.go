package targets

import (
	"context"

	"github.com/dovetail-release/dovetail/magefiles/internal/ui"
	"github.com/dovetail-release/dovetail/release/publish"
)

// Publish pushes a tag's image and charts, signs them, and makes its release on the forge.
// It needs only the tag, so it works on CI's detached checkout. What is published
// already is skipped, and a chart is never overwritten with other files.
func Publish(ctx context.Context,
	tag *string, // the version to publish, such as v1.4.0; default: the tag at HEAD
	yes *bool, // apply the plan without asking
	json *bool, // write the result as JSON
) error {
	return call{writer: "publish", yes: yes, json: json}.run(ctx, func(ctx context.Context, c *console) error {
		version, err := parsed("tag", tag, parseVersion)
		if err != nil {
			return err
		}
		result, err := publish.Tag(ctx, c.ws, version)
		if err != nil {
			return err
		}
		c.answer = result
		c.Printf("%s at commit %s", ui.Bold(result.Version), result.Commit)
		if len(result.Steps) == 0 && result.Refusal() == nil {
			c.Printf("There is nothing to publish: the tag only carries a retraction, or its config names no registry with charts or an image.")
		}
		if err := c.apply(ctx, &result.Plan); err != nil || result.Pending() {
			return err
		}
		c.digests(result)
		return nil
	})
}

// digests lists what a finished run has put, or found, in the registry.
func (c *console) digests(r *publish.Result) {
	var rows [][]ui.Span
	if r.Image != nil {
		rows = append(rows, []ui.Span{ui.Plain(r.Image.Ref), ui.Faint(r.Image.Digest)})
	}
	for _, chart := range r.Charts {
		rows = append(rows, []ui.Span{ui.Plain(chart.Ref), ui.Faint(chart.Digest)})
	}
	if len(rows) > 0 {
		c.Blank()
		c.Table(rows...)
	}
}
