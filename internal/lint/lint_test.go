package lint

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// load takes each template as its header, if it has one, then "---" and its body.
// SOUND stands for the fields that make a container pass every rule.
func load(t *testing.T, texts ...string) *templates.Set {
	t.Helper()
	const sound = `image: "example.com/a:1", resources: {requests: {cpu: 1m}}, securityContext: {runAsNonRoot: true, ` +
		`allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}`
	var files []templates.File
	for i, text := range texts {
		header, body, hasHeader := strings.Cut(strings.ReplaceAll(text, "SOUND", sound), " --- ")
		if !hasHeader {
			header, body = "", header
		}
		text = header + "\ntemplate: |\n  " + strings.ReplaceAll(body, "\n", "\n  ")
		files = append(files, templates.File{Name: string(rune('a'+i)) + ".yaml", Text: []byte(text)})
	}
	set, err := templates.Load(files)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func rulesOf(findings []Finding) string {
	var names []string
	for _, f := range findings {
		if f.Severity == Error {
			f.Rule = strings.TrimSuffix(Error+":"+f.Rule, ":")
		}
		names = append(names, f.Rule)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// The rules about free text and parameters have their cases, with the messages, in the lint script of cmd/injector.
func TestRules(t *testing.T) {
	const (
		sidecar = "restartPolicy: Always, SOUND"
		mirror  = "appContainers: [{include: [injected], imageRewrite: [{from: example.com, to: mirror.test}]}]"
		agent   = "spec: {initContainers: [{name: agent, " + sidecar + "}]}"
		nodes   = "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: KEY, operator: Exists}]}]}}}}"
		volume  = "spec: {volumes: [{name: v, emptyDir: {}}]}\n"
	)
	onA, onB := strings.Replace(nodes, "KEY", "a", 1), strings.Replace(nodes, "KEY", "b", 1)
	for _, c := range []struct {
		want      string
		templates []string
	}{
		{"", []string{agent}},
		{"", []string{`{{ if gt .Pod.spec.terminationGracePeriodSeconds 50 }}spec: {hostname: a}{{ end }}`}},

		{"error", []string{"{{ range .Spec.Containers }}{{ end }}"}},
		{"error", []string{`spec: {activeDeadlineSeconds: {{ add 1 "1m" }} }`}},
		{"invalid-field", []string{"appContainers: [{names: [a], env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodename}}}]}]"}},

		{"error:millibytes", []string{"appContainers: [{resources: {requests: {cpu: 512m, memory: 512m}}}]"}},
		{"error:millibytes", []string{"lint: {accept: [pod-security-restricted]} --- spec: {initContainers: [{name: a, image: 'a:1', resources: {limits: {ephemeral-storage: 64m}}}]}"}},
		{"", []string{"appContainers: [{resources: {requests: {memory: 1181116006400m, ephemeral-storage: 512M}}}]"}},
		{"limit-as-request", []string{"appContainers: [{resources: {limits: {memory: 1Gi}}}]"}},
		{"", []string{"appContainers: [{resources: {limits: {memory: 1Gi, example.com/gpu: 1}}}, {resources: {requests: {memory: 1Mi}}}]"}},
		{"resource-conflict", []string{"appContainers: [{resources: {limits: {cpu: 500m}}}, {names: [app], resources: {requests: {cpu: 2}}}]"}},

		{"pod-security-baseline", []string{"appContainers: [{securityContext: {capabilities: {add: [NET_ADMIN]}}}]"}},
		{"pod-security-baseline", []string{"appContainers: [{names: [app], ports: [{containerPort: 80, hostPort: 80}]}]"}},
		{"pod-security-restricted", []string{"appContainers: [{securityContext: {runAsUser: 0}}]"}},
		{"", []string{"appContainers: [{securityContext: {runAsUser: 1, capabilities: {drop: [NET_RAW]}}}]"}},

		{"port-conflict", []string{"appContainers: [{ports: [{containerPort: 80}]}]"}},
		{"port-conflict", []string{"spec: {initContainers: [{name: a, ports: [{containerPort: 80}], " + sidecar + "}, {name: b, ports: [{containerPort: 80}], " + sidecar + "}]}"}},
		{"", []string{"spec: {initContainers: [{name: a, ports: [{containerPort: 80}], SOUND}, {name: b, ports: [{containerPort: 80}], " + sidecar + "}]}"}},

		{"hidden-mount", []string{volume + "appContainers: [{volumeMounts: [{name: v, mountPath: /var/run/secrets, readOnly: true}]}]"}},
		{"hidden-mount", []string{volume + "appContainers: [{volumeMounts: [{name: v, mountPath: /var/run/secrets/kubernetes.io/serviceaccount/a}]}]"}},
		{"", []string{volume + "appContainers: [{volumeMounts: [{name: v, mountPath: /var/run/secrets/vault, readOnly: true}]}]"}},

		{"unknown-entrypoint", []string{"appContainers: [{wrapCommand: [/tini, --]}]"}},
		{"", []string{"appContainers: [{names: [app], wrapCommand: [/tini, --]}]"}},

		{"error:defaulted-field", []string{`appContainers: [{image: "a:1"}]`}},
		{"error:defaulted-field", []string{"appContainers: [{imagePullPolicy: Always}]"}},
		{"", []string{"override: [appContainers.imagePullPolicy] --- appContainers: [{imagePullPolicy: Always}]"}},
		{"", []string{"required: true --- spec: {dnsPolicy: Default}\nappContainers: [{imagePullPolicy: Always}]"}},
		{"unpinned-image", []string{"override: [appContainers.image] --- appContainers: [{image: a}]"}},

		{"dropped-affinity", []string{onA}},
		{"", []string{"combine: [spec.affinity] --- " + onA, "combine: [spec.affinity] --- " + onB}},
		{"replaced-label", []string{"override: [metadata.labels.app] --- metadata: {labels: {app: a, app.example.com/b: b}}"}},
		{"priority-class", []string{"spec: {priorityClassName: batch}"}},
		{"", []string{"override: [spec.priorityClassName] --- spec: {priorityClassName: batch}"}},

		{"error:repeated-key", []string{"appContainers: [{env: [{name: A, value: a}, {name: A, value: b}]}]"}},
		{"error:repeated-key", []string{"spec: {dnsConfig: {options: [{name: ndots, value: '1'}, {name: ndots, value: '2'}]}}"}},
		{"", []string{"appContainers: [{env: [{name: A, value: a}, {name: A, value: a}, {name: A, value: b, mode: append}]}]"}},
		{"", []string{"appContainers: [{names: [a], env: [{name: A, value: a}]}, {env: [{name: A, value: b}]}]"}},
		{"", []string{"spec: {hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}]}"}},

		{"required-names required-names", []string{"required: true --- appContainers: [{names: [app], exclude: [b], workingDir: /}]"}},
		{"", []string{`required: true --- appContainers: [{names: ["*"], workingDir: /}]`, "appContainers: [{names: [app], tty: true}]"}},
		{"unmirrored-image", []string{mirror, "required: true --- " + agent}},
		{"", []string{mirror, agent}},
		{"", []string{"required: true --- " + mirror, "required: true --- " + agent}},

		{"collision", []string{"appContainers: [{resources: {requests: {cpu: 1}}}]", "appContainers: [{resources: {requests: {cpu: 2, memory: 1}}}]"}},
		{"", []string{"appContainers: [{resources: {requests: {cpu: 1}}}]", "appContainers: [{resources: {requests: {cpu: 1000m}}}]"}},
		{"collision", []string{"appContainers: [{securityContext: {readOnlyRootFilesystem: false}}]", "appContainers: [{securityContext: {readOnlyRootFilesystem: true}}]"}},
		{"", []string{"appContainers: [{securityContext: {capabilities: {drop: [ALL]}}}]", "appContainers: [{securityContext: {capabilities: {drop: [NET_RAW]}}}]"}},
		{"collision", []string{"appContainers: [{lifecycle: {preStop: {sleep: {seconds: 1}}}}]", "appContainers: [{lifecycle: {preStop: {exec: {command: [a]}}}}]"}},
		{"collision", []string{mirror, strings.Replace(mirror, "mirror.test", "other.test", 1)}},
		{"", []string{"appContainers: [{names: [a], workingDir: /a}]", "appContainers: [{names: [b], workingDir: /b}]"}},
		{"", []string{"spec: {tolerations: [{key: a}]}", "spec: {tolerations: [{key: b}]}"}},

		{"", []string{"lint: {accept: [late-automount, block-device, text-arithmetic]} --- spec: {automountServiceAccountToken: false}"}},
		{"error", []string{"lint: {accept: [late-automaunt]} --- spec: {hostname: a}"}},
	} {
		findings := Set(t.Context(), load(t, c.templates...))
		if diff := cmp.Diff(c.want, rulesOf(findings)); diff != "" {
			t.Errorf("%q:\n%s%v", c.templates, diff, findings)
		}
	}
}

func TestAnEnvironmentsValueMustReachItsTemplate(t *testing.T) {
	const template = `values: {image: {tag: "1"}, labels: {}, unused: {}}
template: 'metadata: {labels: {{ toJson .Values.labels }}, annotations: {a: {{ .Values.image.tag }}, b: {{ .Values.zone | default "" }} } }'
---
values: `
	for overlay, want := range map[string]string{
		`{image: {tag: "2"}, labels: {any: key}, zone: a, unused: {any: key}}`: "",
		`{imgae: {tag: "2"}}`:     `a.yaml: error: templateValues.a.imgae has no effect: the template neither has nor reads that value; did you mean "image"? [unknown-value]`,
		`{image: {version: "2"}}`: "a.yaml: error: templateValues.a.image.version has no effect: the template neither has nor reads that value [unknown-value]",
	} {
		files := []templates.File{{Name: "a.yaml", Path: "a.yaml", Text: []byte(template + overlay)}}
		set, err := templates.Load(files)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if err := Refusal(t.Context(), set, files, nil); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q", overlay, got)
		}
	}
}

func TestOwnManifestsAreJudgedAndLeftAlone(t *testing.T) {
	file, err := manifest.Parse("web.yaml", []byte("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"+
		"spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := file.Objects()
	if err != nil {
		t.Fatal(err)
	}
	for template, want := range map[string]string{
		"spec: {hostname: a}": "",
		"override: [metadata.labels]\nlint: {accept: [replaced-label]} --- metadata: {labels: {app: a}}": "error",
	} {
		findings := Check(t.Context(), inject.Cluster{Injector: inject.Injector{Templates: load(t, template)}}, objects)
		if rulesOf(findings) != want || file.Changed() {
			t.Errorf("%s: got %v, and:\n%s", template, findings, file.Text())
		}
	}
}

func TestAnEndedContextGivesNoFalseFinding(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if findings := Set(ctx, load(t, "spec: {hostname: {{ .Workload.name }} }")); len(findings) > 0 {
		t.Error(findings)
	}
}
