package ui

import (
	"fmt"

	"github.com/dovetail-release/dovetail/release/changes"
)

// mostErrors is how many of a provider's type errors are listed. JSON has them all.
const mostErrors = 5

func (p *Printer) providers(providers []changes.Provider) {
	if len(providers) == 0 {
		return
	}
	styles := map[changes.Outlook]func(string) Span{changes.Safe: Good, changes.Touched: Notable, changes.Breaks: Bad, changes.Unknown: Notable}
	const indent = 11
	p.Printf("providers (%d)", len(providers))
	for _, provider := range providers {
		p.Printf("  %s  %s: %s", styles[provider.Outlook](fmt.Sprintf("%-7s", provider.Outlook)), provider.Name, provider.Detail)
		for i, message := range provider.Errors {
			if i == mostErrors {
				p.Indented(indent, Faint(fmt.Sprintf("and %d more: -json lists them all", len(provider.Errors)-i)))
				break
			}
			p.Indented(indent, Faint(message))
		}
	}
	p.Blank()
}
