package programs

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// The releases that are installed when PATH has none. conda-forge's etcd is
// older than the one in the makers' downloads, so it is not pinned there.
const (
	kubernetesVersion = "1.34.3"
	etcdVersion       = "3.6.5"
	helmVersion       = "4.2.0"
	prometheusVersion = "3.5.0"
	actionlintVersion = "1.7.12"
	linterVersion     = "2.12.2"
)

// source says how to recognise a program and where to get it.
type source struct {
	program     Program
	oldest      string   // the oldest release that will do
	probe       []string // the arguments that make it print its version
	unversioned bool     // it is enough that the probe succeeds
	conda       string   // its package on conda-forge
	debian      []string // the packages that may have it, if conda-forge has none
	download    download
}

func sourceOf(program Program) (s source, known bool) {
	platform := runtime.GOOS + "-" + runtime.GOARCH
	kubernetes := "https://dl.k8s.io/release/v" + kubernetesVersion + "/bin/" + runtime.GOOS + "/" + runtime.GOARCH + "/" + string(program)
	s = source{program: program, probe: []string{"--version"}}
	switch program {
	case APIServer, ControllerManager, Scheduler, Kubelet, Proxy:
		s.oldest, s.conda = "1.31", "kubernetes-server="+kubernetesVersion
		s.download = download{url: kubernetes, checksums: kubernetes + ".sha256"}
	case Kubectl:
		s.oldest, s.conda = "1.30", "kubernetes-client="+kubernetesVersion
		s.download = download{url: kubernetes, checksums: kubernetes + ".sha256"}
		// Some wrappers choose a kubectl by asking the current cluster for its
		// version. A kubeconfig that cannot exist keeps them away from it.
		s.probe = []string{"version", "--client", "--kubeconfig=" + filepath.Join(os.DevNull, "none")}
	case Etcd:
		s.oldest, s.conda = "3.4.16", "etcd"
		release := "https://github.com/etcd-io/etcd/releases/download/v" + etcdVersion + "/"
		s.download = download{url: release + "etcd-v" + etcdVersion + "-" + platform + ".tar.gz", checksums: release + "SHA256SUMS"}
	case Helm:
		s.oldest, s.conda = "4.0", "kubernetes-helm="+helmVersion
		archive := "https://get.helm.sh/helm-v" + helmVersion + "-" + platform + ".tar.gz"
		s.download = download{url: archive, checksums: archive + ".sha256sum"}
		s.probe = []string{"version", "--short"}
	case Prometheus, Promtool:
		// conda-forge's prometheus lacks promtool. Debian has split that off since release 13.
		s.oldest, s.debian = "2.42", slices.Compact([]string{string(program), "prometheus"})
		release := "https://github.com/prometheus/prometheus/releases/download/v" + prometheusVersion + "/"
		s.download = download{url: release + "prometheus-" + prometheusVersion + "." + platform + ".tar.gz", checksums: release + "sha256sums.txt"}
	case Actionlint:
		s.oldest, s.conda = "1.7", "actionlint="+actionlintVersion
		stem := "https://github.com/rhysd/actionlint/releases/download/v" + actionlintVersion + "/actionlint_" + actionlintVersion
		s.download = download{url: stem + "_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz", checksums: stem + "_checksums.txt"}
	case Linter:
		s.oldest, s.conda = "2", "golangci-lint="+linterVersion
		// conda-forge's build does not know its version. Version 1 lacks this command.
		s.probe, s.unversioned = []string{"formatters", "--help"}, true
		stem := "https://github.com/golangci/golangci-lint/releases/download/v" + linterVersion + "/golangci-lint-" + linterVersion
		s.download = download{url: stem + "-" + platform + ".tar.gz", checksums: stem + "-checksums.txt"}
	default:
		return source{}, false
	}
	return s, true
}
