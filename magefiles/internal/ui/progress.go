package ui

import (
	"sync"
	"time"
)

// patience is how long work may take before the user is told about it.
const patience = time.Second

// A Progress names the work in hand once it has taken a while, so that quick runs stay quiet.
type Progress struct {
	printer *Printer

	mu    sync.Mutex
	timer *time.Timer
}

// NewProgress returns a progress that writes to p.
func NewProgress(p *Printer) *Progress { return &Progress{printer: p} }

// Start replaces the work in hand.
func (p *Progress) Start(message string) {
	p.Stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(patience, func() { p.printer.Printf("%s", Faint("… "+message)) })
}

// Stop says that no work is in hand.
func (p *Progress) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
}
