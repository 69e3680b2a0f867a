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

// A progress is one line at the bottom of a terminal that says how far a long command has come, and how long it has run:
//
//	Read 412 controllers and 3000 pods... 4s
//
// It writes nothing to a file or a pipe. It is safe for concurrent use.
type progress struct {
	// terminal is nil if there is none.
	terminal io.Writer
	start    time.Time

	mu sync.Mutex
	// text is "" while there is to be no line.
	text string
	// isDue means that a call of draw is on its way, and isShown that the line is on the terminal.
	isDue, isShown bool
}

func newProgress(out io.Writer) *progress {
	if !isTerminal(out) {
		return &progress{}
	}
	return &progress{terminal: out, start: time.Now()}
}

// showf sets the line's text, which stays until the next call or until clear.
func (p *progress) showf(format string, args ...any) {
	if p.terminal == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = fmt.Sprintf(format, args...)
	if !p.isDue {
		p.isDue = true
		time.AfterFunc(progressDelay-time.Since(p.start), p.draw)
	}
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isDue = p.text != ""
	if p.isDue {
		fmt.Fprintf(p.terminal, "%s%s %s", eraseLine, p.text, time.Since(p.start).Truncate(time.Second))
		p.isShown = true
		time.AfterFunc(progressInterval, p.draw)
	}
}

// clear takes the line away, so that other output can follow.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = ""
	if p.isShown {
		fmt.Fprint(p.terminal, eraseLine)
		p.isShown = false
	}
}
