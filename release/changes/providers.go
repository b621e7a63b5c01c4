package changes

import (
	"context"
	"errors"

	"github.com/dovetail-release/dovetail/policy"
)

// A Provider says what a range means to one provider.
type Provider struct {
	Name string `json:"name"`
}

// TODO: not built yet. It sets UsedBy on the findings.
func (c *comparison) providers(context.Context, []policy.Finding) ([]Provider, error) {
	return nil, errors.ErrUnsupported
}
