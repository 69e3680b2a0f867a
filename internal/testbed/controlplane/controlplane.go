// Package controlplane runs a throwaway Kubernetes control plane on loopback:
// etcd, kube-apiserver with RBAC and service account tokens, and optionally
// kube-controller-manager. It has no scheduler and no kubelet, so pods stay
// Pending. Nothing outlives the program that started it.
//
// A webhook on this machine is reached by a 127.0.0.1 URL, or through a
// Service of type ExternalName for localhost.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/programs"
	"github.com/injector/injector/internal/testbed/tier"
)

// startTimeout is many times what a start takes, for the sake of loaded machines.
const startTimeout = 3 * time.Minute

// NodeServices is the range of cluster IPs beside a node. Pods reach the API server at its first address.
const (
	NodeServices       = "10.96.0.0/16"
	apiServerClusterIP = "10.96.0.1"
)

// Options say what to start.
type Options struct {
	// Controllers starts kube-controller-manager. Without it, workloads make no
	// pods, deleted namespaces linger, and pods get no service account token.
	Controllers bool
	// APIServerFlags are added to kube-apiserver's.
	APIServerFlags []string
	// NodeIP is set by the package node, and only inside its network namespace.
	// The API server then listens there too, and dials kubelets and cluster IPs.
	NodeIP string
}

// ControlPlane is a running control plane.
type ControlPlane struct {
	// Config and Client act as a cluster administrator, with no rate limit.
	Config *rest.Config
	Client kubernetes.Interface
	// Kubeconfig is the path of a file that holds the same credentials.
	Kubeconfig string

	options                      Options
	dir                          string
	removeDir                    func()
	etcdPort, peerPort, apiPort  process.Port
	etcd, apiServer, controllers *process.Process
	reserved                     []process.Port
}

// Start returns a control plane that is ready for use. The context bounds the
// start only; Stop ends the control plane.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	if tier.IsQuick() {
		return nil, errors.New("go test -short starts no control plane: call tier.Full in the test first")
	}
	dir, removeDir, err := process.Scratch("injector-control-plane-")
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{options: options, dir: dir, removeDir: removeDir}
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) start(ctx context.Context) error {
	for _, port := range []*process.Port{&c.etcdPort, &c.peerPort, &c.apiPort} {
		var err error
		if *port, err = process.ReservePort(); err != nil {
			return err
		}
		c.reserved = append(c.reserved, *port)
	}
	if err := c.writeCredentials(); err != nil {
		return fmt.Errorf("write the control plane's credentials: %w", err)
	}
	if err := c.startEtcd(ctx); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	if c.options.Controllers {
		return c.startControllers(ctx)
	}
	return nil
}

// Stop ends every process and removes every file.
func (c *ControlPlane) Stop() {
	for _, p := range []*process.Process{c.controllers, c.apiServer, c.etcd} {
		if p != nil {
			p.Kill()
		}
	}
	for _, port := range c.reserved {
		port.Release()
	}
	c.removeDir()
}

func (c *ControlPlane) startEtcd(ctx context.Context) (err error) {
	clients, peers := "http://"+c.etcdPort.Addr(), "http://"+c.peerPort.Addr()
	c.etcd, err = launch(ctx, programs.Etcd,
		"--data-dir="+c.file("etcd"),
		"--unsafe-no-fsync",
		"--listen-client-urls="+clients,
		"--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers,
		"--initial-advertise-peer-urls="+peers,
		"--initial-cluster=default="+peers,
	)
	if err != nil {
		return err
	}
	return await(ctx, c.etcd, process.Answers(clients+"/health"))
}

// StopAPIServer kills the API server, and leaves etcd and the controllers running.
func (c *ControlPlane) StopAPIServer() { c.apiServer.Kill() }

// StartAPIServer undoes StopAPIServer. Address, credentials and data stay the same.
func (c *ControlPlane) StartAPIServer(ctx context.Context) (err error) {
	flags := []string{
		"--etcd-servers=http://" + c.etcdPort.Addr(),
		"--secure-port=" + strconv.Itoa(c.apiPort.Number),
		"--tls-cert-file=" + c.file(servingCert),
		"--tls-private-key-file=" + c.file(servingKey),
		"--token-auth-file=" + c.file(tokenList),
		"--authorization-mode=RBAC",
		"--allow-privileged",
		"--service-account-issuer=" + c.Config.Host,
		"--service-account-key-file=" + c.file(signingKey),
		"--service-account-signing-key-file=" + c.file(signingKey),
	}
	if !c.options.Controllers {
		// Nothing would make the default service accounts that this plugin demands.
		flags = append(flags, "--disable-admission-plugins=ServiceAccount")
	}
	apiServer, err := launch(ctx, programs.APIServer, slices.Concat(flags, c.networkFlags(), c.options.APIServerFlags)...)
	if err != nil {
		return err
	}
	c.apiServer = apiServer
	return await(ctx, c.apiServer, c.serves("/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"))
}

func (c *ControlPlane) networkFlags() []string {
	if c.options.NodeIP != "" {
		return []string{
			"--advertise-address=" + c.options.NodeIP,
			"--service-cluster-ip-range=" + NodeServices,
			"--kubelet-preferred-address-types=InternalIP",
			// Only the node life cycle controller, which is off, would take the taint away again.
			"--disable-admission-plugins=TaintNodesByCondition",
		}
	}
	return []string{
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", // it refuses a loopback address
		// With cluster IPs on loopback, a webhook behind an ordinary Service
		// fails at once and nothing leaves the machine.
		"--service-cluster-ip-range=127.96.0.0/16",
	}
}

// RestartAPIServer kills the API server and starts it again.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	c.StopAPIServer()
	return c.StartAPIServer(ctx)
}

func (c *ControlPlane) startControllers(ctx context.Context) (err error) {
	c.controllers, err = launch(ctx, programs.ControllerManager,
		"--kubeconfig="+c.Kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		"--controllers=*,-nodelifecycle", // it would evict the pods of Nodes that have no kubelet
		"--use-service-account-credentials",
		"--service-account-private-key-file="+c.file(signingKey),
		"--root-ca-file="+c.file(servingCert),
		"--flex-volume-plugin-dir="+c.file("flex"),
		"--kube-api-qps=200",
		"--kube-api-burst=400",
	)
	if err != nil {
		return err
	}
	return await(ctx, c.controllers, c.serves("/api/v1/namespaces/default/serviceaccounts/default"))
}

// Command prepares kubectl or helm to act as the administrator. It reads and
// writes none of the user's own settings and caches.
func (c *ControlPlane) Command(ctx context.Context, program programs.Program, args ...string) (*exec.Cmd, error) {
	path, err := programs.Find(ctx, program)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(os.Environ(), c.Env()...)
	return cmd, nil
}

// Env returns the environment variables that point clients at this control plane.
func (c *ControlPlane) Env() []string {
	return []string{
		"KUBECONFIG=" + c.Kubeconfig,
		"KUBECACHEDIR=" + c.file("kubectl"),
		"KUBERC=off",
		"HELM_CACHE_HOME=" + c.file("helm"),
		"HELM_CONFIG_HOME=" + c.file("helm"),
		"HELM_DATA_HOME=" + c.file("helm"),
	}
}

// Logs returns the last lines that the API server and the controllers wrote.
func (c *ControlPlane) Logs() string {
	logs := "kube-apiserver:\n" + c.apiServer.Tail(15)
	if c.controllers != nil {
		logs += "\nkube-controller-manager:\n" + c.controllers.Tail(15)
	}
	return logs
}

func (c *ControlPlane) file(name string) string { return filepath.Join(c.dir, name) }

// serves is a check that the API server answers a GET of every path.
func (c *ControlPlane) serves(paths ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, path := range paths {
			if err := c.Client.CoreV1().RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx).Error(); err != nil {
				return fmt.Errorf("get %s: %w", path, err)
			}
		}
		return nil
	}
}

func launch(ctx context.Context, program programs.Program, args ...string) (*process.Process, error) {
	path, err := programs.Find(ctx, program)
	if err != nil {
		return nil, err
	}
	return process.Start(path, args, nil)
}

func await(ctx context.Context, p *process.Process, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return p.Await(ctx, ready)
}
