// Package process runs the servers of tests and of the demo, and makes sure
// that neither they nor their files outlive the program that started them,
// even when it panics or is killed.
//
// The guarantee rests on a pipe. A small shell reads from it, and when the
// kernel closes our end, the shell cleans up.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// guarded forks a watcher and then becomes the program, which so keeps the
// process id $$. A line on descriptor 3 dismisses the watcher.
const guarded = `(trap '' HUP TERM; read -r _ <&3 || kill -KILL $$) >/dev/null 2>&1 & exec "$@" 3<&-`

// Process is a running or finished program.
type Process struct {
	name string
	cmd  *exec.Cmd
	log  lockedBuffer
	done chan struct{}
	err  error // set before done is closed
}

// Start runs a program with the given environment variables on top of ours.
func Start(path string, args, env []string) (*Process, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	defer watched.Close()

	p := &Process{name: filepath.Base(path), done: make(chan struct{})}
	p.cmd = exec.Command("sh", append([]string{"-c", guarded, "sh", path}, args...)...)
	// Everything here talks over loopback, which a proxy could not reach.
	p.cmd.Env = append(append(os.Environ(), "NO_PROXY=*"), env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	p.cmd.ExtraFiles = []*os.File{watched}
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", path, err), lifeline.Close())
	}
	go func() {
		p.err = p.cmd.Wait()
		_, _ = lifeline.WriteString("\n") // fails only if the watcher is gone already
		_ = lifeline.Close()
		close(p.done)
	}()
	return p, nil
}

// PID returns the program's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns what the program has written to standard output and error.
func (p *Process) Log() string { return p.log.String() }

// Tail returns the last n lines of Log.
func (p *Process) Tail(n int) string {
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the program to end, and returns an error unless its exit status was 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Terminate sends SIGTERM and returns at once.
func (p *Process) Terminate() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended already
}

// Kill sends SIGKILL and waits for the program to end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended already
	<-p.done
}

// Await calls ready until it returns nil. If the program or ctx ends first,
// the error holds the end of the program's log.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return fmt.Errorf("%s ended before it was ready (%s):\n%s", p.name, p.cmd.ProcessState, p.Tail(20))
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w\n%s", p.name, err, p.Tail(20))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
