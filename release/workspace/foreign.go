package workspace

// Foreign reports whether the workspace came from [Workspace.OpenOther], so that someone else wrote its config.
func (ws *Workspace) Foreign() bool { return ws.cached() }
