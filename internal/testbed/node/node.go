package node

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/programs"
)

const (
	// Name is the name of the Node object.
	Name = "node"
	// IP is the node's address. Pods reach a server of the calling program there.
	IP = "192.0.2.1"

	// home is in memory, and seen only inside the namespaces. The files in config name it too.
	home = "/run/node"
	// startTimeout is many times what a start takes, for the sake of loaded machines.
	startTimeout = 5 * time.Minute
)

//go:embed all:config
var config embed.FS

// tools are the node's programs that Kubernetes does not publish.
func tools() programs.Tree {
	return programs.DebianTools("containerd", "crun", "containernetworking-plugins", "nftables", "iproute2", "busybox-static")
}

// Node is a running cluster of one node.
type Node struct {
	*controlplane.ControlPlane
	// Injector is the path of the binary that is in the injector's image.
	Injector string
	// PID is our process id as the machine sees it. With it, nsenter joins the node's namespaces.
	PID string

	tools   string
	layers  layerStore
	daemons []daemon
}

type daemon struct {
	name string
	*process.Process
}

// lastWords returns the start of a crash's report, or else the end of the log.
func (d daemon) lastWords() string {
	log := d.Log()
	crash := regexp.MustCompile(`(?m)^(panic|fatal error): (.*\n){1,40}`).FindString(log)
	return cmp.Or(crash, d.Tail(20))
}

func start(ctx context.Context, built string) (*Node, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	n := &Node{layers: layerStore{dir: filepath.Join(built, "registry")}}
	var err error
	// Until isolate has run, /proc is the machine's.
	if n.PID, err = os.Readlink("/proc/self"); err != nil {
		return nil, err
	}
	if n.tools, err = tools().Folder(ctx); err != nil {
		return nil, err
	}
	if err := isolate(); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{n.writeFiles, n.makeNetwork, n.startRegistry, n.startRuntime, n.startControlPlane, n.startKubelet} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if n.Injector, err = pushInjector(ctx, built); err != nil {
		return nil, fmt.Errorf("push the injector's image: %w", err)
	}
	return n, n.awaitReady(ctx)
}

func (n *Node) writeFiles(context.Context) error {
	return errors.Join(
		os.CopyFS(home, config),
		os.Chmod(home+"/config/crun", 0o700),
		os.Symlink(n.tools, home+"/tools"),
		// What the program and the control plane leave in their temporary folders then goes with the node.
		os.Setenv("TMPDIR", home),
	)
}

// toolsEnv is the environment in which Debian's unpacked programs find each other and their libraries.
func (n *Node) toolsEnv() []string {
	libraries, _ := filepath.Glob(n.tools + "/usr/lib/*-linux-*") // The pattern is valid.
	return []string{
		"PATH=" + n.tools + "/usr/bin:" + n.tools + "/usr/sbin:" + os.Getenv("PATH"),
		"LD_LIBRARY_PATH=" + strings.Join(libraries, ":"),
	}
}

// makeNetwork gives the node its address, on a bridge that has no port. There
// is no default route, so a connection to any other network fails at once.
func (n *Node) makeNetwork(ctx context.Context) error {
	ip := exec.CommandContext(ctx, n.tools+"/usr/bin/ip", "-batch", "-")
	ip.Env = n.toolsEnv()
	ip.Stdin = strings.NewReader(`link set lo up
		link add node type bridge
		address add ` + IP + `/32 dev node
		link set node up
		route add ` + controlplane.NodeServices + ` dev node
	`)
	if out, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("make the network: %w: %s", err, out)
	}
	return nil
}

func (n *Node) startRuntime(ctx context.Context) error {
	containerd, err := n.launch(n.tools+"/usr/bin/containerd", "--config="+home+"/config/containerd.toml")
	if err != nil {
		return err
	}
	return containerd.Await(ctx, func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "unix", "/run/containerd/containerd.sock")
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

func (n *Node) startControlPlane(ctx context.Context) (err error) {
	n.ControlPlane, err = controlplane.Start(ctx, controlplane.Options{Controllers: true, NodeIP: IP})
	return err
}

// startKubelet starts the kubelet, and the two other programs that a control plane without nodes does not need.
func (n *Node) startKubelet(ctx context.Context) error {
	for program, flags := range map[programs.Program][]string{
		programs.Scheduler: {"--secure-port=0", "--leader-elect=false"},
		programs.Kubelet:   {"--config=" + home + "/config/kubelet.yaml", "--node-ip=" + IP},
		// The zeros leave the machine's connection tracking as it is.
		programs.Proxy: {"--proxy-mode=nftables", "--oom-score-adj=0", "--conntrack-max-per-core=0",
			"--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0"},
	} {
		path, err := programs.Find(ctx, program)
		if err != nil {
			return err
		}
		if _, err := n.launch(path, append(flags, "--kubeconfig="+n.Kubeconfig)...); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) launch(path string, args ...string) (*process.Process, error) {
	p, err := process.Start(path, args, n.toolsEnv())
	if err != nil {
		return nil, err
	}
	n.daemons = append(n.daemons, daemon{filepath.Base(path), p})
	return p, nil
}

// awaitReady returns when the node takes pods and kube-proxy has written its rules.
func (n *Node) awaitReady(ctx context.Context) error {
	if err := n.daemon(programs.Kubelet).Await(ctx, n.isReady); err != nil {
		return err
	}
	return n.daemon(programs.Proxy).Await(ctx, process.Answers("http://127.0.0.1:10256/healthz"))
}

func (n *Node) daemon(program programs.Program) daemon {
	return n.daemons[slices.IndexFunc(n.daemons, func(d daemon) bool { return d.name == string(program) })]
}

func (n *Node) isReady(ctx context.Context) error {
	node, err := n.Client.CoreV1().Nodes().Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			return nil
		}
	}
	return fmt.Errorf("the node's conditions are %v", node.Status.Conditions)
}

// Logs returns the last lines that the control plane and each of the node's programs wrote.
func (n *Node) Logs() string {
	logs := []string{n.ControlPlane.Logs()}
	for _, d := range n.daemons {
		logs = append(logs, d.name+":", d.Tail(10))
	}
	return strings.Join(logs, "\n")
}
