//go:build node

package node_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/injector/injector/internal/testbed/node"
	"github.com/injector/injector/internal/testbed/programs"
)

// The packages that images are made of. conda-forge's programs need the C library of webPackages below them.
var (
	webPackages      = programs.DebianRoot("nginx", "prometheus-nginx-exporter", "curl", "tinyproxy-bin", "tzdata", "coreutils")
	javaPackages     = programs.DebianRoot("default-jdk-headless")
	nodejsPackages   = programs.DebianRoot("nodejs")
	securityPackages = programs.Conda("vault=2.0.1", "oauth2-proxy=7.15.1")
	pythonPackages   = programs.Conda("python="+pythonVersion, "boto3", "azure-identity")
	agentPackages    = programs.Conda("python="+pythonVersion, "opentelemetry-instrumentation=0.61b0", "opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http")
)

const pythonVersion = "3.12"

// allPackages are installed before the node starts, since no package source can be reached from it.
func allPackages() []programs.Tree {
	return []programs.Tree{webPackages, javaPackages, nodejsPackages, securityPackages, pythonPackages, agentPackages}
}

// copyOf puts a file or folder of a tree at a path of an image.
func copyOf(t *testing.T, tree programs.Tree, from, to string) node.Copy {
	t.Helper()
	folder, err := tree.Folder(t.Context())
	must(t, err)
	return node.Copy{From: filepath.Join(folder, from), To: to}
}

// rootOf makes a tree the root of an image, and lays more copies over it.
func rootOf(t *testing.T, tree programs.Tree, more ...node.Copy) []node.Copy {
	t.Helper()
	return append([]node.Copy{copyOf(t, tree, "/", "/")}, more...)
}

// pythonImage has python, boto3 and azure-identity.
func pythonImage(t *testing.T, files map[string]string) node.Image {
	t.Helper()
	return node.Image{Copies: rootOf(t, webPackages, copyOf(t, pythonPackages, "/", "/opt/python")), Env: []string{"PATH=/opt/python/bin:/usr/bin"}, Files: files}
}

// testdata returns a file of that folder.
func testdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(text)
}

// newServer returns a server that pods can reach once it is started. It ends with the test.
func newServer(t *testing.T, handler http.Handler) *httptest.Server {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", node.IP+":0")
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	t.Cleanup(server.Close)
	return server
}
