//go:build node

package node_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/node"
)

const readsImages = `
imageConfig:
  registries: [{host: example.com, endpoint: "http://` + node.Registry + `"}]
`

// printedVariables reads what the program env has printed.
func printedVariables(log string) map[string]string {
	seen := map[string]string{}
	for line := range strings.Lines(log) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		seen[name] = value
	}
	return seen
}

func TestAProgramSeesEachValueInEveryMode(t *testing.T) {
	t.Parallel()
	// Each mode has a variable that neither the image nor the source has, one for each of them, and one that both have.
	modes := map[string]struct{ neither, image, source string }{
		"keep":    {"a=ours", "a=ours", "a=source"},
		"replace": {"a=ours", "a=ours", "a=ours"},
		"append":  {" a=ours", "a=$(image) a=ours", "a=source a=ours"},
		"prepend": {"a=ours ", "a=ours a=$(image)", "a=ours a=source"},
		"union":   {"a=ours,a=ours", "a=$(image),a=ours", "a=source,a=ours"},
		"pairs":   {"a=ours,a=ours", "a=ours,a=$(image)", "a=ours,a=source"},
	}
	image := []string{"image=expanded", "OWN=-image"}
	var ours, source []string
	for mode := range modes {
		for _, has := range []string{"neither", "image", "source", "both"} {
			ours = append(ours, fmt.Sprintf("{name: V_%s_%s, value: a=ours, mode: %s}", mode, has, mode))
		}
		image = append(image, "V_"+mode+"_image=a=$(image)", "V_"+mode+"_both=a=$(image)")
		source = append(source, mode+"_source: a=source", mode+"_both: a=source")
	}
	push(t, "example.com/printer:1", node.Image{Entrypoint: []string{"env"}, Env: image})
	r := install(t, readsImages+`
templates:
  modes:
    template: |
      appContainers:
      - env: [`+strings.Join(ours, ", ")+`, {name: OWN, value: -ours, mode: append}]
`)
	r.apps.create(t, "{apiVersion: v1, kind: Secret, metadata: {name: settings}, stringData: {"+strings.Join(source, ", ")+"}}")
	run := func(name, fields string) map[string]string {
		return printedVariables(r.apps.run(t, `{apiVersion: v1, kind: Pod, metadata: {name: `+name+`},
			spec: {restartPolicy: Never, containers: [{name: app, image: "example.com/printer:1", `+fields+`}]}}`))
	}

	seen := run("with-sources", `envFrom: [{prefix: V_, secretRef: {name: settings}}, {configMapRef: {name: absent, optional: true}}],
		env: [{name: OWN, valueFrom: {secretKeyRef: {name: settings, key: absent, optional: true}}}]`)
	for mode, want := range modes {
		for has, value := range map[string]string{"neither": want.neither, "image": want.image, "source": want.source, "both": want.source} {
			same(t, mode+", with a value in "+has, seen["V_"+mode+"_"+has], value)
		}
	}
	same(t, "an optional source that is absent", seen["OWN"], "-image -ours")

	seen = run("without-sources", "")
	for mode, want := range modes {
		if mode == "pairs" {
			want.image = "a=$(image)"
		}
		same(t, mode+" with no envFrom", seen["V_"+mode+"_neither"], "a=ours")
		same(t, mode+" with no envFrom and a value in the image", seen["V_"+mode+"_image"], want.image)
	}
}

func TestAnEntrypointIsWrappedAndPathExtended(t *testing.T) {
	t.Parallel()
	push(t, "example.com/wrapped:1", node.Image{
		Entrypoint: []string{"sh", "-c", `echo "$WRAPPED $PATH $0 $1"`}, Cmd: []string{"first", "$(PATH)"}, Env: []string{"PATH=/bin"},
	})
	r := install(t, readsImages+`
templates:
  wrap:
    template: |
      appContainers:
      - imageRewrite: [{from: example.org, to: example.com}]
        wrapCommand: [env, WRAPPED=yes]
        env: [{name: PATH, value: /tools, mode: append, separator: ":"}]
`)
	pod := func(name, fields string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: " + name + "}, spec: {restartPolicy: Never, containers: [{name: app, " + fields + "}]}}"
	}
	same(t, "with the image's arguments", r.apps.run(t, pod("default", "image: example.org/wrapped:1")), "yes /bin:/tools first $(PATH)\n")
	same(t, "with its own", r.apps.run(t, pod("own", "image: example.org/wrapped:1, args: [a, b]")), "yes /bin:/tools a b\n")

	_, err := r.apps.dryRun(t, pod("unlisted", "image: example.net/wrapped:1"))
	must(t, contains(fmt.Sprint(err), "example.net is not listed in imageConfig.registries"))
}

func TestTheREADMEsExampleKeepsTheImagesOptions(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	must(t, err)
	template := regexp.MustCompile("(?s)```yaml title=\"templates/logs.yaml\"\n(.*?)```").FindSubmatch(readme)[1]
	listed := regexp.MustCompile(`--set '?(imageConfig\.registries\[0\]\.host=([^' \n]+))`).FindSubmatch(readme)
	if listed == nil {
		t.Fatal("the README's install command lists no registry")
	}
	image := string(listed[2]) + "/shop/java:1"
	push(t, image, node.Image{Entrypoint: []string{"sh", "-c", node.Idle}, Env: []string{"JAVA_TOOL_OPTIONS=-Xmx1g"}})
	push(t, string(listed[2])+"/shipper:3", node.Image{User: "1000", Entrypoint: []string{"sh", "-c", node.Idle, "shipper"}})
	r := install(t, "", "--set-file=templates.logs="+tempFile(t, string(template)),
		"--set="+string(listed[1]), "--set=imageConfig.registries[0].endpoint=http://"+node.Registry)

	r.apps.create(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "`+image+`"}]}}}}`)
	pod := r.apps.awaitReady(t, "web", 1)[0]
	same(t, "JAVA_TOOL_OPTIONS", r.apps.exec(t, pod.Name, "app", "echo $JAVA_TOOL_OPTIONS"), "-Xmx1g -Dlog.format=json\n")

	status, err := r.injector(t, "status", "--namespace="+string(r.apps), "--output=json")
	must(t, err)
	must(t, contains(status, `"state": "current"`))
}
