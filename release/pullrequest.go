package release

import (
	"context"
	"errors"
)

// TODO: not built yet.
func (d *draft) propose(context.Context) error { return errors.ErrUnsupported }
