//go:build mage

// Dovetail's own magefile: the shared targets, and those for working on Dovetail.
package main

import (
	//mage:import
	_ "github.com/dovetail-release/dovetail/magefiles/targets"
)
