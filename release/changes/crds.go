package changes

import (
	"context"

	"github.com/dovetail-release/dovetail/policy"
)

// TODO: not built yet.
func (c *comparison) crds(context.Context) ([]policy.Finding, error) { return nil, nil }
