package ui

import "github.com/dovetail-release/dovetail/release/changes"

// TODO: not built yet.
func (p *Printer) providers([]changes.Provider) {}
