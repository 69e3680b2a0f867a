package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/programs"
)

// An operator follows the docs for the release injector, in a folder that looks like a clone.
type operator struct {
	*release
	dir string
	// unread holds the code blocks that have not been run, by heading.
	unread map[string][]codeBlock
}

type codeBlock struct{ language, text string }

func newOperator(t *testing.T, pages ...string) *operator {
	t.Helper()
	o := &operator{release: ownCluster(t).newRelease(t, "injector"), dir: t.TempDir(), unread: map[string][]codeBlock{}}
	for _, dir := range []string{"charts/injector", "config/install"} {
		must(t, os.CopyFS(filepath.Join(o.dir, dir), os.DirFS(filepath.Join("..", dir))))
	}
	headingOrBlock := regexp.MustCompile("(?m)^#+ (.*)$|^```(\\w*)\n((?s).*?)^```$")
	for _, page := range pages {
		var heading string
		for _, match := range headingOrBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			if match[1] != "" {
				heading = match[1]
			} else {
				o.unread[heading] = append(o.unread[heading], codeBlock{match[2], match[3]})
			}
		}
	}
	return o
}

// follow runs the blocks under a heading, whose output must contain the parts.
func (o *operator) follow(t *testing.T, heading string, parts ...string) {
	t.Helper()
	out := []string{o.next(t, heading)}
	for len(o.unread[heading]) > 0 {
		out = append(out, o.next(t, heading))
	}
	must(t, contains(strings.Join(out, ""), parts...))
}

// next runs the first unread block under a heading. YAML that opens with
// "# NAME" is saved under that name; other YAML is rendered as the chart's values.
func (o *operator) next(t *testing.T, heading string) string {
	t.Helper()
	if len(o.unread[heading]) == 0 {
		t.Fatalf("nothing to run under %q", heading)
	}
	block := o.unread[heading][0]
	if o.unread[heading] = o.unread[heading][1:]; len(o.unread[heading]) == 0 {
		delete(o.unread, heading)
	}
	first, _, _ := strings.Cut(block.text, "\n")
	switch name, named := strings.CutPrefix(first, "# "); {
	case block.language == "sh":
		return o.shell(t, block.text)
	case named:
		o.write(t, name, block.text)
	default:
		o.tryValues(t, block.text)
	}
	return ""
}

// tryValues has the API server check what values render, but for the kinds of
// other projects, and has the injector load their templates.
func (o *operator) tryValues(t *testing.T, values string) {
	t.Helper()
	o.write(t, "example.yaml", values)
	documents := strings.Split(o.shell(t, "helm template example charts/injector -n default -f example.yaml"), "\n---\n")
	documents = slices.DeleteFunc(documents, regexp.MustCompile(`apiVersion: (cert-manager.io|monitoring.coreos.com)/`).MatchString)
	o.write(t, "rendered.yaml", strings.Join(documents, "\n---\n"))
	o.shell(t, "kubectl create --dry-run=server -f rendered.yaml")
	if strings.Contains(values, "templates:") {
		o.shell(t, "kubectl run probe --image=app --dry-run=client -o yaml | injector inject --templates example.yaml -f - | grep sidecar.injector/status")
	}
}

// shell runs commands as they are written, except that make only prints what
// it would do and that Helm points the Service at this machine.
func (o *operator) shell(t *testing.T, commands string) string {
	t.Helper()
	helm, err := programs.Find(t.Context(), programs.Helm)
	must(t, err)
	kubectl, err := programs.Find(t.Context(), programs.Kubectl)
	must(t, err)
	preamble := fmt.Sprintf(`make() { command make --dry-run "$@"; }
kubectl() { %[1]q "$@"; }
injector() { %[5]q "$@"; }
helm() { case "$1 $2" in "install "* | "upgrade "* | "template injector") %[2]q "$@" %[3]s %[4]s ;; *) %[2]q "$@" ;; esac; }
`, kubectl, helm, patientWebhooks, strings.Join(o.Flags(), " "), binary(t))
	if !strings.HasPrefix(commands, "make ") {
		preamble += fmt.Sprintf("cd %q\n", o.dir)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", preamble+commands)
	cmd.Env = append(os.Environ(), o.Env()...)
	out, err := capture(cmd)
	must(t, err)
	return out.stdout
}

func (o *operator) write(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(o.dir, filepath.Dir(name)), 0o700))
	must(t, os.WriteFile(filepath.Join(o.dir, name), []byte(text), 0o600))
}

// reportPodsReady does for the Deployment's pods what a kubelet would.
func (o *operator) reportPodsReady(t *testing.T) {
	t.Helper()
	for _, pod := range o.awaitPods(t, o.Namespace, nil, len(o.replicas)) {
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		must(t, o.api.Status().Update(t.Context(), &pod))
	}
}

// awaitPod waits until a new pod's containers and labels, or else its refusal, read as given.
func (o *operator) awaitPod(t *testing.T, want string) {
	t.Helper()
	eventually(t, "a new pod", func() error {
		pod := plainPod(o.apps)
		if err := o.api.Create(t.Context(), pod, client.DryRunAll); err != nil {
			return contains(err.Error(), want)
		}
		return contains(fmt.Sprint(containerNames(pod), pod.Labels), want)
	})
}
