package main

// A pod's author controls several things whose product could cost far more
// than the pod's size. Each row here is such a product. Any answer will do, a
// refusal too, as long as it comes in time and within the chart's memory limit.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// chartTimeout is how long the API server waits for the chart's webhooks.
const chartTimeout = 3 * time.Second

type hostileShape struct {
	what      string
	templates map[string]string
	pod       string
	parallel  int
}

func hostileShapes() []hostileShape {
	const (
		printsText = `{params: {text: {required: true}}, template: 'appContainers: [{env: [{name: TEXT, value: {{ .Params.text }} }]}]'}`
		appends    = `{name: V%d, value: added, mode: append}`
		applies    = `template: "{spec: {containers: [{name: c%[1]d, image: i}]}, appContainers: [{env: [{name: V%[1]d, value: v}]}]}"`
	)
	only := func(template string) map[string]string { return map[string]string{"t": template} }
	text := func(size int) map[string]string { return map[string]string{"t.text": strings.Repeat("x", size)} }
	status := fmt.Sprintf(`{"v":1,"templates":[{"name":"job","hash":"0123456789abcdef","added":{"apps":[{"in":[%s],"env":[%s]}]}}]}`,
		numbered(500, `"c%d"`), numbered(500, `"V%d"`))
	// Each of these fails, and is skipped, only once the pod has the edits of those before it.
	failing := many(200, applies)
	for i := range 100 {
		failing[fmt.Sprintf("t%dmount", i)] = `{onError: skip, template: "appContainers: [{volumeMounts: [{name: none, mountPath: /none}]}]"}`
		failing[fmt.Sprintf("t%dsleep", i)] = fmt.Sprintf(`{onError: skip, template: "spec: {containers: [{name: s%d, image: i, lifecycle: {preStop: {sleep: {seconds: 99}}}}]}"}`, i)
	}
	withPorts := func(i int) string {
		return fmt.Sprintf(`{"name":"c%d","image":"i","ports":[%s]}`, i, list(10, func(j int) string { return fmt.Sprintf(`{"containerPort":%d}`, 1+10*i+j) }))
	}
	return []hostileShape{
		{"a 120 KB parameter in 800 containers", only(printsText), podOf(text(120_000), containers(800)), 32},
		{"patches just under 4 MiB", only(printsText), podOf(text(13_000), containers(300)), 128},
		{"a status of 500 containers by 500 variables", many(0, ""), podOf(map[string]string{"status": status}, containers(1)), 32},
		{"64 appends in 64 containers", only("template: 'appContainers: [{env: [" + numbered(64, appends) + "]}]'"), podOf(nil, containers(64)), 32},
		{
			"30,000 globs on 3,000 containers",
			only(`{params: {names: {type: list, required: true}}, template: 'appContainers: [{names: {{ .Params.names | toJson }}, env: [{name: A, value: a}]}]'}`),
			podOf(map[string]string{"t.names": numbered(30_000, "*x%d") + ",c0"}, containers(3000)), 32,
		},
		{
			"the pod's pattern on the pod's text",
			only(`{params: {pattern: {required: true}, text: {required: true}}, template: 'metadata: {labels: {found: {{ regexMatch .Params.pattern .Params.text }} }}'}`),
			podOf(map[string]string{"t.pattern": strings.Repeat("[a-x]{0,1000}", 3) + "y", "t.text": strings.Repeat("x", 120_000)}, containers(1)), 32,
		},
		{"200 of 400 templates fail and are skipped", failing, podOf(nil, containers(20)), 32},
		{
			"20,000 names to skip, of templates and of 3,000 containers", many(0, ""),
			podOf(map[string]string{"skip": numbered(20_000, "%d"), "skip-containers": numbered(20_000, "%d")}, containers(3000)), 32,
		},
		{
			"a port beside 30,000 on the host's network",
			only(`template: "{spec: {containers: [{name: side, image: i, ports: [{containerPort: 40000}]}]}, appContainers: [{names: [c0], ports: [{containerPort: 40001}]}]}"`),
			podOf(nil, `"hostNetwork":true,"containers":[`+list(3000, withPorts)+`]`), 32,
		},
		{
			"5,000 variables and mounts beside 20,000 of each",
			only(`{params: {names: {type: list, required: true}}, template: "appContainers: [{` +
				`env: [{{ range .Params.names }}{name: A{{ . }}, value: a},{{ end }}], ` +
				`volumeMounts: [{{ range .Params.names }}{name: v, mountPath: /a/{{ . }} },{{ end }}]}]"}`),
			podOf(map[string]string{"t.names": numbered(5000, "%d")}, fmt.Sprintf(`"volumes":[{"name":"v"}],"containers":[{"name":"c","image":"i","env":[%s],"volumeMounts":[%s]}]`,
				numbered(20_000, `{"name":"V%d"}`), numbered(20_000, `{"name":"v","mountPath":"/%d"}`))), 32,
		},
	}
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

func (b *bench) hostile(ctx context.Context) error {
	for i, shape := range hostileShapes() {
		err := b.withstand(ctx, fmt.Sprint("hostile", i), shape)
		if err != nil {
			return fmt.Errorf("%s: %w", shape.what, err)
		}
	}
	return nil
}

// withstand starts a server for one shape, since a process's peak memory never falls.
func (b *bench) withstand(ctx context.Context, folder string, shape hostileShape) error {
	s, err := b.startInjector(ctx, folder, shape.templates, chartSoftLimit)
	if err != nil {
		return err
	}
	defer s.stop()

	review := reviewOf(shape.pod)
	var (
		mu       sync.Mutex
		slowest  time.Duration
		outcomes = map[string]int{}
		group    errgroup.Group
	)
	for range shape.parallel {
		group.Go(func() error {
			for range 2 {
				start := time.Now()
				status, answer, err := s.exchange(ctx, http.MethodPost, "/mutate", review, chartTimeout)
				took := time.Since(start)
				outcome, unexpected := outcomeOf(status, answer, err)
				if unexpected != nil {
					return unexpected
				}
				mu.Lock()
				slowest = max(slowest, took)
				outcomes[outcome]++
				mu.Unlock()
			}
			return nil
		})
	}
	err = group.Wait()
	peak, unread := mebibytes(s.PID(), "VmHWM")
	err = errors.Join(err, unread)
	if err != nil {
		return err
	}
	var counts []string
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		counts = append(counts, fmt.Sprint(outcomes[outcome], " ", outcome))
	}
	b.report(peak < chartLimit && slowest < chartTimeout, "%s (%d KB, %d in parallel): %.0f MiB, slowest %.2f s (targets %d and %.0f): %s",
		shape.what, len(shape.pod)/1000, shape.parallel, peak, slowest.Seconds(), chartLimit, chartTimeout.Seconds(), strings.Join(counts, ", "))
	return nil
}

// outcomeOf returns an error for an answer which shows that the shape never came to the work that it is meant to cause.
func outcomeOf(status int, answer []byte, err error) (string, error) {
	switch {
	case errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ECONNRESET), status == http.StatusServiceUnavailable, status == http.StatusRequestTimeout:
		// A review for which there is no room is refused unread, which can cut off its sender.
		return "turned away", nil
	case err != nil:
		return "", err
	case bytes.Contains(answer, []byte(`"patch":"`)):
		return "patched", nil
	case bytes.Contains(answer, []byte("deadline")):
		return "out of time", nil
	case bytes.Contains(answer, []byte("limit")):
		return "over a limit", nil
	}
	return "", fmt.Errorf("unexpected answer %d: %.400s", status, answer)
}
