package release

import "context"

// TODO: not built yet.
func (d *draft) versionCharts(context.Context) error { return nil }
