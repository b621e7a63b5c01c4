package changes

import (
	"context"

	"github.com/dovetail-release/dovetail/policy"
)

type apiState struct{}

// TODO: not built yet.
func (c *comparison) goAPI(context.Context) ([]policy.Finding, error) { return nil, nil }
