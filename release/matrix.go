package release

import "context"

// TODO: not built yet.
func (d *draft) updateMatrix(context.Context) error { return nil }
