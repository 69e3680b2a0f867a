package main

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// progressDelay keeps a quick command quiet.
	progressDelay    = 2 * time.Second
	progressInterval = 200 * time.Millisecond
)

// A progress is one line at the bottom of a terminal that says how far a long command has come.
// It writes nothing to a file or a pipe. It is safe for concurrent use.
type progress struct {
	// terminal is nil if there is none.
	terminal io.Writer

	mu sync.Mutex
	// due is when the line is next to be drawn.
	due   time.Time
	shown bool
}

func newProgress(out io.Writer) *progress {
	if !isTerminal(out) {
		return &progress{}
	}
	return &progress{terminal: out, due: time.Now().Add(progressDelay)}
}

func (p *progress) showf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal == nil || time.Now().Before(p.due) {
		return
	}
	fmt.Fprintf(p.terminal, eraseLine+format, args...)
	p.due, p.shown = time.Now().Add(progressInterval), true
}

// clear takes the line away, so that other output can follow.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprint(p.terminal, eraseLine)
		p.due, p.shown = time.Time{}, false
	}
}
