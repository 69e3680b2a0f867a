package process_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/injector/injector/internal/testbed/process"
)

// TestMain lets the test binary play two more parts: a server, and the parent that starts it.
func TestMain(m *testing.M) {
	var err error
	switch os.Getenv("PART") {
	case "server":
		err = http.ListenAndServe(os.Args[1], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	case "parent":
		err = playParent(os.Args[1])
	default:
		m.Run()
	}
	if err != nil {
		panic(err)
	}
}

// playParent starts a server, prints its folder, and fails when its input closes.
func playParent(addr string) error {
	dir, _, err := process.Scratch("parent-")
	if err != nil {
		return err
	}
	server, err := process.Start(os.Args[0], []string{addr}, []string{"PART=server"})
	if err != nil {
		return err
	}
	if err := server.Await(context.Background(), process.Answers("http://"+addr)); err != nil {
		return err
	}
	fmt.Println(dir)
	_, err = os.Stdin.Read(make([]byte, 1))
	return err
}

func TestNothingOutlivesItsParent(t *testing.T) {
	for name, end := range map[string]func(pid int, stdin io.Closer) error{
		"it panics":              func(_ int, stdin io.Closer) error { return stdin.Close() },
		"it is killed":           func(pid int, _ io.Closer) error { return syscall.Kill(pid, syscall.SIGKILL) },
		"its group is signalled": func(pid int, _ io.Closer) error { return syscall.Kill(-pid, syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr := reserve(t).Addr()
			parent := exec.Command(os.Args[0], addr)
			parent.Env = append(os.Environ(), "PART=parent")
			parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			stdin, err := parent.StdinPipe()
			must(t, err)
			stdout, err := parent.StdoutPipe()
			must(t, err)
			must(t, parent.Start())
			dir, err := bufio.NewReader(stdout).ReadString('\n')
			must(t, err)
			dir = strings.TrimSpace(dir)
			_, err = os.Stat(dir)
			must(t, err)

			must(t, end(parent.Process.Pid, stdin))
			if parent.Wait() == nil {
				t.Fatal("the parent ended well")
			}

			for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
				_, folder := os.Stat(dir)
				server := process.Answers("http://" + addr)(t.Context())
				if errors.Is(folder, fs.ErrNotExist) && errors.Is(server, syscall.ECONNREFUSED) {
					return
				}
				if time.Now().After(deadline) {
					t.Fatalf("left behind; the folder gives %v, the server %v", folder, server)
				}
			}
		})
	}
}

func TestAwaitReportsAnEarlyEnd(t *testing.T) {
	p, err := process.Start("sh", []string{"-c", "echo bad flag >&2; exit 3"}, nil)
	must(t, err)
	err = p.Await(t.Context(), func(context.Context) error { return errors.New("not yet") })
	if want := "sh ended before it was ready (exit status 3):\nbad flag"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestReservedPortsAreFreeAndDistinct(t *testing.T) {
	// Were they picked blindly, some of 500 would be the same all but surely.
	seen := map[int]bool{}
	for range 500 {
		port := reserve(t)
		if seen[port.Number] {
			t.Fatalf("port %d was given twice", port.Number)
		}
		seen[port.Number] = true
		listener, err := net.Listen("tcp", port.Addr())
		must(t, err)
		must(t, listener.Close())
	}
}

func reserve(t *testing.T) process.Port {
	t.Helper()
	port, err := process.ReservePort()
	must(t, err)
	t.Cleanup(port.Release)
	return port
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
