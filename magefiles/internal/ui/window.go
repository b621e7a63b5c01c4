package ui

import (
	"github.com/dovetail-release/dovetail/policy/kube"
	"github.com/dovetail-release/dovetail/release/compat"
)

// Window writes the declared and the implied Kubernetes window, and the uses behind the latter.
func (p *Printer) Window(r *compat.Result) {
	declared := r.Declared.String()
	if r.Declared == (kube.Window{}) {
		declared = "none"
	}
	p.Printf("Declared Kubernetes window: %s", Bold(declared))
	p.Printf("The code and the charts allow: %s", Bold(r.Implied.String()))
	var rows [][]Span
	for _, use := range r.Uses {
		served := Plain(use.Window.String())
		switch {
		case use.Waived != "":
			served = Faint(use.Window.String() + ", waived")
		case use.Unknown:
			served = Notable("unknown")
		}
		rows = append(rows, []Span{Plain(use.API()), served, Faint(use.Place())})
	}
	p.Table(rows...)
}
