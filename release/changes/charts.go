package changes

import (
	"context"

	"github.com/dovetail-release/dovetail/policy"
	"github.com/dovetail-release/dovetail/release/internal/chartset"
)

// charts has nothing for a nested module, since the charts belong to the root's releases.
func (c *comparison) charts(context.Context) ([]policy.Finding, error) {
	if c.dir != "." && (c.new.module == nil || c.new.module.TagPrefix() != "") {
		return nil, nil
	}
	return chartset.Findings(c.ws, c.old.tree, c.new.tree)
}
