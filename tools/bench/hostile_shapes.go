package main

// A pod's author controls several things whose product could cost far more
// than the pod's size. Each row here is such a product.

import (
	"fmt"
	"strings"
)

type hostileShape struct {
	what      string
	templates map[string]string
	pod       string
	route     string // /mutate unless it is set
	parallel  int    // 32 unless it is set
}

const (
	printsText = `{params: {text: {required: true}}, template: 'appContainers: [{env: [{name: TEXT, value: {{ .Params.text }} }]}]'}`
	addsOne    = `template: "{spec: {containers: [{name: s%[1]d, image: i}]}, appContainers: [{env: [{name: V%[1]d, value: v}]}]}"`
	editsWhole = `template: "appContainers: [{resources: {requests: {cpu: 10m}, limits: {memory: 1Gi}}, lifecycle: {preStop: {sleep: {seconds: 5}}}, ` +
		`securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}, imageRewrite: [{from: docker.io, to: mirror.example.com}]}]"`
)

func hostileShapes() []hostileShape {
	text := func(size int) map[string]string { return map[string]string{"t.text": strings.Repeat("x", size)} }
	names := func(count int) map[string]string { return map[string]string{"t.names": numbered(count, "%d")} }
	status := fmt.Sprintf(`{"v":1,"templates":[{"name":"job","hash":"0123456789abcdef","added":{"apps":[{"in":[%s],"env":[%s]}]}}]}`,
		numbered(500, `"c%d"`), numbered(500, `"V%d"`))
	withPorts := func(i int) string {
		return fmt.Sprintf(`{"name":"c%d","image":"i","ports":[%s]}`, i, list(10, func(j int) string { return fmt.Sprintf(`{"containerPort":%d}`, 1+10*i+j) }))
	}
	return []hostileShape{
		{what: "a 120 KB parameter in 800 containers", templates: only(printsText), pod: podOf(text(120_000), containers(800))},
		{what: "patches just under 4 MiB", templates: only(printsText), pod: podOf(text(13_000), containers(300)), parallel: 128},
		{what: "a status of 500 containers by 500 variables", templates: many(0, ""), pod: podOf(map[string]string{"status": status}, containers(1))},
		{
			what:      "64 appends in 64 containers",
			templates: only("template: 'appContainers: [{env: [" + numbered(64, "{name: V%d, value: added, mode: append}") + "]}]'"),
			pod:       podOf(nil, containers(64)),
		},
		{
			what:      "30,000 globs on 3,000 containers",
			templates: takesNames(`appContainers: [{names: {{ .Params.names | toJson }}, env: [{name: A, value: a}]}]`),
			pod:       podOf(map[string]string{"t.names": numbered(30_000, "*x%d") + ",c0"}, containers(3000)),
		},
		{
			what:      "the pod's pattern on the pod's text",
			templates: only(`{params: {pattern: {required: true}, text: {required: true}}, template: 'metadata: {labels: {found: {{ regexMatch .Params.pattern .Params.text }} }}'}`),
			pod:       podOf(map[string]string{"t.pattern": strings.Repeat("[a-x]{0,1000}", 3) + "y", "t.text": strings.Repeat("x", 120_000)}, containers(1)),
		},
		{what: "200 of 400 templates fail and are skipped", templates: halfFailing(), pod: podOf(nil, containers(20))},
		{
			what:      "20,000 names to skip, of templates and of 3,000 containers",
			templates: many(0, ""),
			pod:       podOf(map[string]string{"skip": numbered(20_000, "%d"), "skip-containers": numbered(20_000, "%d")}, containers(3000)),
		},
		{
			what: "a port beside 30,000 on the host's network",
			templates: only(`{match: {hostNetwork: true}, template: "{spec: {containers: [{name: side, image: i, ports: [{containerPort: 40000}]}]}, ` +
				`appContainers: [{names: [c0], ports: [{containerPort: 40001}]}]}"}`),
			pod: podOf(nil, `"hostNetwork":true,"containers":[`+list(3000, withPorts)+`]`),
		},
		{
			what: "5,000 variables and mounts beside 20,000 of each",
			templates: takesNames(`appContainers: [{env: [{{ range .Params.names }}{name: A{{ . }}, value: a},{{ end }}], ` +
				`volumeMounts: [{{ range .Params.names }}{name: v, mountPath: /a/{{ . }} },{{ end }}]}]`),
			pod: podOf(names(5000), fmt.Sprintf(`"volumes":[{"name":"v"}],"containers":[{"name":"c","image":"i","env":[%s],"volumeMounts":[%s]}]`,
				numbered(20_000, `{"name":"V%d"}`), numbered(20_000, `{"name":"v","mountPath":"/%d"}`))),
		},
		{
			what:      "150 short variables in each of 1,000 containers",
			templates: takesNames(`appContainers: [{env: [{{ range .Params.names }}{name: A{{ . }} },{{ end }}]}]`),
			pod:       podOf(names(150), containers(1000)),
		},
		{what: "edits of the whole container in 5,000 containers", templates: only(editsWhole), pod: podOf(nil, containers(5000))},
		{
			what:      "a conflict in a container with a 1 MB name, beside 3,000",
			templates: only(editsWhole),
			pod: podOf(nil, fmt.Sprintf(`"containers":[{"name":"%s","image":"i","securityContext":{"privileged":true}},%s]`,
				strings.Repeat(`\u003c`, 170_000), numbered(3000, `{"name":"c%d","image":"i"}`))),
		},
		{
			what:      "100 required variables that 5,000 containers lack",
			templates: only("{required: true, template: 'appContainers: [{env: [" + numbered(100, "{name: V%d, value: v}") + "]}]'}"),
			pod:       podOf(nil, containers(5000)),
			route:     "/validate",
		},
	}
}

func only(template string) map[string]string { return map[string]string{"t": template} }

// takesNames makes a template of a body that reads a list from the pod's annotation t.names.
func takesNames(body string) map[string]string {
	return only(fmt.Sprintf("{params: {names: {type: list, required: true}}, template: %q}", body))
}

// halfFailing has templates that fail, and are skipped, only once the pod has the edits of those before them.
func halfFailing() map[string]string {
	templates := many(200, addsOne)
	for i := range 100 {
		templates[fmt.Sprintf("t%dmount", i)] = `{onError: skip, template: "appContainers: [{volumeMounts: [{name: none, mountPath: /none}]}]"}`
		templates[fmt.Sprintf("t%dsleep", i)] = fmt.Sprintf(
			`{onError: skip, template: "spec: {containers: [{name: sleeps%d, image: i, lifecycle: {preStop: {sleep: {seconds: 99}}}}]}"}`, i)
	}
	return templates
}

// numbered joins items that are each made of their number.
func numbered(count int, format string) string {
	return list(count, func(i int) string { return fmt.Sprintf(format, i) })
}

func containers(count int) string {
	return `"containers":[` + numbered(count, `{"name":"c%d","image":"i"}`) + `]`
}

// podOf takes our annotations without their prefix, and the members of the spec.
func podOf(annotations map[string]string, spec string) string {
	var members []string
	for key, value := range annotations {
		members = append(members, fmt.Sprintf(`"sidecar.injector/%s":%q`, key, value))
	}
	return fmt.Sprintf(`{"kind":"Pod","apiVersion":"v1","metadata":{"name":"p","annotations":{%s}},"spec":{%s}}`, strings.Join(members, ","), spec)
}
