package main

import (
	"archive/tar"
	"crypto/sha256"
	"crypto/x509"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/injector/injector/internal/testbed/programs"
	"github.com/injector/injector/internal/testbed/tier"
)

// Only this machine's platform is built: another costs minutes, and could not be run.
const hostPlatform = "-platforms=linux/" + runtime.GOARCH

const (
	template = `template: 'spec: {containers: [{name: sidecar, image: "example.com/sidecar:1"}]}'`
	pod      = `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: app}]}}`
)

func TestImage(t *testing.T) {
	tier.Full(t)
	t.Chdir("../..")
	out, version := t.TempDir(), got(appVersion())(t)
	repository, login := privateRegistry(t)
	var report strings.Builder
	must(t, run(t.Context(), []string{"-out", out, hostPlatform, "-push", repository, "image"}, &report))

	pushed := got(remote.Index(got(name.NewTag(repository+":"+version))(t), remote.WithAuth(login)))(t)
	must(t, validate.Index(pushed))
	digest := got(pushed.Digest())(t)
	expect(t, report.String(), repository+":"+version+"@"+digest.String())

	// A second build has the digest of the first.
	must(t, run(t.Context(), []string{"-out", out, hostPlatform, "image"}, io.Discard))
	archive := unpack(t, got(os.Open(filepath.Join(out, "injector-"+version+"-image.tar")))(t))
	index := got(got(layout.ImageIndexFromPath(archive))(t).ImageIndex(digest))(t)

	entry := got(index.IndexManifest())(t).Manifests[0]
	expect(t, entry.Platform.String(), "linux/"+runtime.GOARCH)
	image := got(index.Image(entry.Digest))(t)
	config := got(image.ConfigFile())(t).Config
	root := unpack(t, mutate.Extract(image))

	if !x509.NewCertPool().AppendCertsFromPEM(got(os.ReadFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt")))(t)) {
		t.Error("the image has no CA to check a registry with")
	}
	binary := got(elf.Open(filepath.Join(root, config.Entrypoint[0])))(t)
	defer binary.Close()
	if binary.Section(".interp") != nil {
		t.Error("the binary needs a dynamic loader, which the image lacks")
	}
	expect(t, output(t, asImageUser(t, root, config, "version")), "injector v"+version)
	writeInput(t, root)
	expect(t, output(t, asImageUser(t, root, config, injectArgs()...)), "example.com/sidecar:1")
}

func TestDist(t *testing.T) {
	tier.Full(t)
	t.Chdir("../..")
	out, version := t.TempDir(), got(appVersion())(t)
	must(t, run(t.Context(), []string{"-out", out, hostPlatform, "dist"}, io.Discard))
	t.Chdir(out)

	binary, chart := "injector-"+version+"-linux-"+runtime.GOARCH, "injector-"+version+".tgz"
	for _, file := range []string{binary, binary + ".cdx.json", chart} {
		expect(t, string(got(os.ReadFile("SHA256SUMS"))(t)), fmt.Sprintf("%x  %s\n", sha256.Sum256(got(os.ReadFile(file))(t)), file))
	}
	bill := string(got(os.ReadFile(binary + ".cdx.json"))(t))
	expect(t, bill, `"purl": "pkg:golang/k8s.io/api@v0.`)
	expect(t, bill, `"purl": "pkg:golang/stdlib@`+strings.TrimPrefix(runtime.Version(), "go"))
	expect(t, bill, fmt.Sprintf("%x", sha256.Sum256(got(os.ReadFile(binary))(t))))
	writeInput(t, out)
	expect(t, output(t, exec.CommandContext(t.Context(), "./"+binary, injectArgs()...)), "example.com/sidecar:1")

	helm := got(programs.Find(t.Context(), programs.Helm))(t)
	rendered := output(t, exec.CommandContext(t.Context(), helm, "template", chart, "--set-file=templates.sidecar=templates/sidecar.yaml"))
	expect(t, rendered, "example.com/sidecar:1")
	expect(t, rendered, `image: "injector:`+version)
}

func TestAPushedChartInstallsItsImage(t *testing.T) {
	tier.Full(t)
	t.Chdir("../..")
	version := got(appVersion())(t)
	repository, login := privateRegistry(t)
	for _, name := range []string{"HELM_CONFIG_HOME", "HELM_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	var report strings.Builder
	must(t, run(t.Context(), []string{"-out", t.TempDir(), "-image", "example.com/platform/injector", "-push", repository, "chart"}, &report))

	chart := repository + "/injector"
	pushed := got(remote.Head(got(name.NewTag(chart+":"+version))(t), remote.WithAuth(login)))(t)
	expect(t, report.String(), chart+":"+version+"@"+pushed.Digest.String())

	t.Chdir(t.TempDir())
	helm := got(programs.Find(t.Context(), programs.Helm))(t)
	rendered := output(t, exec.CommandContext(t.Context(), helm, "template", "oci://"+chart, "--version", version, "--plain-http"))
	expect(t, rendered, `image: "example.com/platform/injector:`+version)
}

func TestTheWorkflowPassesActionlint(t *testing.T) {
	tier.Full(t)
	actionlint := got(programs.Find(t.Context(), programs.Actionlint))(t)
	output(t, exec.CommandContext(t.Context(), actionlint, "../../.github/workflows/release.yaml"))
}

func TestGoInstallNeedsNoCheckout(t *testing.T) {
	tier.Full(t)
	clone, bin := t.TempDir(), t.TempDir()
	for _, dir := range []string{"charts", "cmd", "internal", "pkg"} {
		must(t, os.CopyFS(filepath.Join(clone, dir), os.DirFS(filepath.Join("../..", dir))))
	}
	for _, file := range []string{"go.mod", "go.sum"} {
		must(t, os.WriteFile(filepath.Join(clone, file), got(os.ReadFile(filepath.Join("../..", file)))(t), 0o600))
	}
	install := exec.CommandContext(t.Context(), "go", "install", "./cmd/injector")
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin)
	output(t, install)
	must(t, os.RemoveAll(clone))

	t.Chdir(bin)
	writeInput(t, bin)
	expect(t, output(t, exec.CommandContext(t.Context(), "./injector", injectArgs()...)), "example.com/sidecar:1")
}

func TestWrongUse(t *testing.T) {
	t.Chdir("../..")
	for args, want := range map[string]string{
		"":                              "image, chart or dist",
		"-platforms=arm64 dist":         `"arm64" is not OS/ARCH`,
		"-platforms=darwin/arm64 image": "linux only",
	} {
		err := run(t.Context(), append([]string{"-out", t.TempDir()}, strings.Fields(args)...), io.Discard)
		expect(t, fmt.Sprint(err), want)
	}
}

func TestPushTarget(t *testing.T) {
	for repository, want := range map[string]string{
		"registry.example.com/team/injector":    "registry.example.com/team/injector:1.2.3",
		"registry.example.com/team/injector:rc": "registry.example.com/team/injector:rc",
		"team/injector":                         "names no registry",
		"registry.example.com/Team":             "can only contain",
	} {
		tag, err := release{version: "1.2.3"}.pushTarget(repository)
		expect(t, fmt.Sprint(tag.Name(), err), want)
	}
}

// privateRegistry starts a registry on loopback, and logs in to it as `docker login` would.
func privateRegistry(t *testing.T) (repository string, login *authn.Basic) {
	t.Helper()
	login = &authn.Basic{Username: "user", Password: "password"}
	open := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != login.Username || password != login.Password {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		open.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host, dir := server.Listener.Addr().String(), t.TempDir()
	config := fmt.Appendf(nil, `{"auths": {%q: {"username": %q, "password": %q}}}`, host, login.Username, login.Password)
	must(t, os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600))
	t.Setenv("DOCKER_CONFIG", dir)
	return host + "/team/injector", login
}

// unpack extracts a tar archive, with its modes, into a folder that every user may enter.
func unpack(t *testing.T, archive io.ReadCloser) string {
	t.Helper()
	defer archive.Close()
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o755))
	root := got(os.OpenRoot(dir))(t)
	defer root.Close()
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		must(t, err)
		if header.Typeflag == tar.TypeDir {
			must(t, root.MkdirAll(header.Name, 0o755))
		} else {
			must(t, root.WriteFile(header.Name, got(io.ReadAll(r))(t), 0o600))
			must(t, root.Chmod(header.Name, header.FileInfo().Mode()))
		}
	}
}

// asImageUser prepares the image's entry point. Root runs it as a container would, as the
// image's user with nothing but the image's files; anyone else is a non-root user already.
func asImageUser(t *testing.T, root string, config v1.Config, args ...string) *exec.Cmd {
	t.Helper()
	var user syscall.Credential
	if _, err := fmt.Sscanf(config.User, "%d:%d", &user.Uid, &user.Gid); err != nil || user.Uid == 0 {
		t.Fatalf("the image's user is %q, want a number other than 0", config.User)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(root, config.Entrypoint[0]), args...)
	cmd.Dir, cmd.Env = root, []string{}
	if os.Geteuid() == 0 {
		cmd.Path, cmd.Dir = config.Entrypoint[0], "/"
		cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Credential: &user}
	}
	return cmd
}

// writeInput writes the files that injectArgs name.
func writeInput(t *testing.T, dir string) {
	t.Helper()
	must(t, os.Mkdir(filepath.Join(dir, "templates"), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "templates", "sidecar.yaml"), []byte(template), 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "pod.yaml"), []byte(pod), 0o644))
}

func injectArgs() []string { return []string{"inject", "--templates=templates", "-f", "pod.yaml"} }

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func expect(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("no %q in %q", part, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// got is must for a call with a result: got(os.Open(path))(t).
func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}
