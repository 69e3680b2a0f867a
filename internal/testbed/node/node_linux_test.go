//go:build node

package node

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/programs"
)

// asUser makes the test binary a program that uses a node.
const asUser = "TESTBED_NODE_USER"

func TestMain(m *testing.M) {
	flag.Parse()
	if os.Getenv(asUser) != "" {
		os.Exit(Main(Options{Repository: "../../.."}, runAPodAndWait))
	}
	m.Run()
}

func runAPodAndWait(ctx context.Context, n *Node) error {
	for _, args := range [][]string{
		{"run", "idle", "--image=example.com/pause:1"},
		{"wait", "--for=condition=Ready", "--timeout=4m", "pod/idle"},
	} {
		kubectl, err := n.Command(ctx, programs.Kubectl, args...)
		if err != nil {
			return err
		}
		if out, err := kubectl.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	fmt.Println("running as", n.PID)
	<-ctx.Done()
	return nil
}

func TestWithoutRootThereIsOneMessage(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe")
	cmd.Env = []string{asUser + "=1"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	out, err := cmd.CombinedOutput()
	if err == nil || !strings.HasPrefix(string(out), "the test node needs root") || strings.Count(string(out), "\n") != 1 {
		t.Errorf("got %q, %v; want one line that asks for root", out, err)
	}
}

func TestANodeIsApartAndLeavesNothingWhenKilled(t *testing.T) {
	before, temp := machineState(t), t.TempDir()
	self, err := os.Executable()
	must(t, err)
	user, err := process.Start(self, nil, []string{asUser + "=1", "TMPDIR=" + temp})
	must(t, err)
	defer user.Kill()
	var pid string
	must(t, user.Await(t.Context(), func(context.Context) error {
		_, err := fmt.Sscanf(user.Tail(1), "running as %s", &pid)
		return err
	}))
	inside := "/proc/" + pid

	for _, kind := range []string{"net", "mnt", "pid", "uts", "ipc"} {
		theirs, err := os.Readlink(inside + "/ns/" + kind)
		must(t, err)
		ours, err := os.Readlink("/proc/self/ns/" + kind)
		must(t, err)
		if theirs == ours {
			t.Errorf("the node shares the machine's namespace %s", ours)
		}
	}
	// Only the pods' and the Services' networks have routes. The columns are the interface and the destination.
	routes, err := os.ReadFile(inside + "/net/route")
	must(t, err)
	for route := range strings.Lines(string(routes)) {
		if strings.Fields(route)[1] == "00000000" {
			t.Errorf("the node has a default route: %s", route)
		}
	}
	for _, path := range []string{"/sys", "/sys/fs/cgroup", "/proc/sys/kernel"} {
		var mounted unix.Statfs_t
		must(t, unix.Statfs(inside+"/root"+path, &mounted))
		if mounted.Flags&unix.ST_RDONLY == 0 {
			t.Errorf("the node can write to %s", path)
		}
	}
	if diff := cmp.Diff(before, machineState(t)); diff != "" {
		t.Errorf("the running node has changed the machine:\n%s", diff)
	}

	processes := descendantsOf(t, user.PID())
	if len(processes) < 10 {
		t.Fatalf("the node has only the processes %v", processes)
	}
	user.Kill()
	var left []string
	err = wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		left, err = filepath.Glob(temp + "/*")
		for _, pid := range processes {
			// A zombie has no command line.
			if command, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(command) > 0 {
				left = append(left, string(command))
			}
		}
		return len(left) == 0, err
	})
	if err != nil {
		t.Errorf("%v; these are left: %q", err, left)
	}
}

// machineState reads what a kubelet or containerd would change if it could.
func machineState(t *testing.T) map[string]string {
	t.Helper()
	state := map[string]string{}
	for setting := range kubeletSettings {
		value, _ := os.ReadFile("/proc/sys/" + setting) // A kernel may lack it.
		state[setting] = string(value)
	}
	for _, pattern := range []string{
		"/sys/fs/cgroup/k*", "/sys/fs/cgroup/*/k*", "/sys/class/net/node", home, "/run/containerd", "/run/netns/cni-*",
		"/var/lib/kubelet", "/var/lib/containerd", "/var/lib/cni", "/var/log/pods", "/opt/containerd", "/etc/cni", "/usr/libexec/kubernetes",
	} {
		found, err := filepath.Glob(pattern)
		must(t, err)
		state[pattern] = strings.Join(found, " ")
	}
	mounts, err := os.ReadFile("/proc/self/mounts")
	must(t, err)
	state["mounts"] = string(mounts)
	return state
}

// descendantsOf returns the process ids of a process's children, their children, and so on.
func descendantsOf(t *testing.T, pid int) []string {
	t.Helper()
	children := map[string][]string{}
	files, err := filepath.Glob("/proc/[0-9]*/status")
	must(t, err)
	for _, file := range files {
		status, _ := os.ReadFile(file) // The process may have ended.
		_, rest, _ := strings.Cut(string(status), "PPid:\t")
		parent, _, _ := strings.Cut(rest, "\n")
		children[parent] = append(children[parent], filepath.Base(filepath.Dir(file)))
	}
	found := children[fmt.Sprint(pid)]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
