package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/process"
)

const teamCount = 1000

// teamSidecar is a template of a usual size, made of a name and a tag.
const teamSidecar = `description: A cache beside the application
params:
  memory: {type: quantity, default: 64Mi}
  level: {default: info, enum: [debug, info, warn]}
template: |
  spec:
    initContainers:
    - name: %[1]s
      image: registry.example.com/team/%[1]s:%[2]s
      restartPolicy: Always
      args: ["--log-level={{ .Params.level }}", "--name={{ .Workload.name }}"]
      resources: {requests: {cpu: 10m, memory: {{ .Params.memory }} }, limits: {memory: {{ .Params.memory }} }}
      securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: %[1]s, mountPath: /data}]
    volumes: [{name: %[1]s, emptyDir: {}}]
  appContainers:
  - env: [{name: ADDRESS_%[1]s, value: "localhost:6379"}]
`

// costlyTemplates returns as many as a team may have, each close to the limits of one render.
func costlyTemplates() map[string]string {
	files := map[string]string{}
	for i := range 10 {
		files[fmt.Sprintf("costly-%d.yaml", i)] = fmt.Sprintf(`template: |
  {{ range until 8000 }}{{ $x := sha256sum "x" }}{{ end }}
  spec:
    containers:
    - {name: costly-%d, image: i, args: [{{ range until 12000 }}{{ . }},{{ end }}]}
`, i)
	}
	return files
}

func teamSidecars(tag string) map[string]string {
	files := map[string]string{}
	for _, name := range []string{"cache", "proxy", "tracer"} {
		files[name+".yaml"] = fmt.Sprintf(teamSidecar, name, tag)
	}
	return files
}

func templatesConfigMap(files map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "templates", Labels: map[string]string{"sidecar.injector/templates": "true"}}, Data: files}
}

// reviewIn is the typical review, in another namespace than shop.
func reviewIn(namespace string) []byte {
	return bytes.ReplaceAll(reviewOf(typical.pod()), []byte(`"namespace":"shop"`), fmt.Appendf(nil, `"namespace":%q`, namespace))
}

func teamName(i int) string { return fmt.Sprint("team-", i) }

// teams measures what team templates cost, and whether one team can harm the others.
func (b *bench) teams(ctx context.Context) error {
	plane, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer plane.Stop()
	if err := createTeams(ctx, plane); err != nil {
		return err
	}
	with, err := b.startWithConfigMaps(ctx, plane, "--team-templates")
	if err != nil {
		return err
	}
	defer with.stop()
	without, err := b.startWithConfigMaps(ctx, plane)
	if err != nil {
		return err
	}
	defer without.stop()

	for i := range teamCount {
		if err := with.load(ctx, reviewIn(teamName(i)), 4, 4); err != nil {
			return err
		}
	}
	c, err := compare(ctx, work{without, typical.pod(), 5000}, work{with, typical.pod(), 5000})
	peak, unread := mebibytes(with.PID(), "VmHWM")
	if err := errors.Join(err, unread); err != nil {
		return err
	}
	b.report(peak < chartLimit, "1,000 namespaces of 3 templates, with pods in each: at most %.0f MiB (target %d)", peak, chartLimit)
	b.report(c.ratio <= 1.1, "  a pod elsewhere: %.0f µs without teams, and %.0f µs with them: %.2f times (target 1.1)", c.first, c.second, c.ratio)
	return errors.Join(b.editOneTeam(ctx, plane, with), b.besideACostlyTeam(ctx, with))
}

func createTeams(ctx context.Context, plane *controlplane.ControlPlane) error {
	byNamespace := map[string]map[string]string{"shop": nil, "injector": {"job.yaml": job}, "costly": costlyTemplates()}
	for i := range teamCount {
		byNamespace[teamName(i)] = teamSidecars(fmt.Sprint(i))
	}
	api := plane.Client.CoreV1()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for name, files := range byNamespace {
		group.Go(func() error {
			_, err := api.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
			if err == nil && files != nil {
				_, err = api.ConfigMaps(name).Create(ctx, templatesConfigMap(files), metav1.CreateOptions{})
			}
			return err
		})
	}
	return group.Wait()
}

// startWithConfigMaps starts a server that reads its templates from the cluster.
func (b *bench) startWithConfigMaps(ctx context.Context, plane *controlplane.ControlPlane, flags ...string) (*server, error) {
	s, err := start(ctx, b.injector, b.dir, func(at []string) []string {
		return append([]string{
			"serve", "--kubeconfig=" + plane.Kubeconfig, "--injector-namespace=injector", "--cert-dir=" + b.dir,
			"--listen=" + at[0], "--health-listen=" + at[1], "--metrics-listen=" + at[2],
		}, flags...)
	}, chartSoftLimit)
	if err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := s.Await(starting, process.Answers("http://"+s.ports[1].Addr()+"/readyz")); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// teamLoads returns how often the server has compiled a namespace's templates.
func (s *server) teamLoads(ctx context.Context) (loads int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.ports[2].Addr()+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, unread := io.ReadAll(response.Body)
	_, rest, _ := strings.Cut(string(text), `injector_team_template_loads_total{result="ok"}`)
	_, err = fmt.Sscan(rest, &loads)
	return loads, errors.Join(unread, err)
}

// editOneTeam edits one of a hundred namespaces that are in use, and sends pods to all of them until the edit is served.
func (b *bench) editOneTeam(ctx context.Context, plane *controlplane.ControlPlane, s *server) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	sendToAll := func() (err error) {
		for i := range 100 {
			err = errors.Join(err, s.load(ctx, reviewIn(teamName(i)), 1, 1))
		}
		return err
	}
	if err := sendToAll(); err != nil {
		return err
	}
	before, err := s.teamLoads(ctx)
	if err == nil {
		_, err = plane.Client.CoreV1().ConfigMaps(teamName(0)).Update(ctx, templatesConfigMap(teamSidecars("edited")), metav1.UpdateOptions{})
	}
	after := before
	for after == before && err == nil {
		if err = sendToAll(); err == nil {
			after, err = s.teamLoads(ctx)
		}
	}
	if err != nil {
		return err
	}
	b.report(after-before == 1, "  an edit in one namespace: %d compiled again (target 1)", after-before)
	return nil
}

// besideACostlyTeam sends pods of other namespaces, with the chart's timeout, while 32 clients keep the costliest templates busy.
func (b *bench) besideACostlyTeam(ctx context.Context, s *server) error {
	flooding, stop := context.WithTimeout(ctx, 15*time.Second)
	defer stop()
	isAdmitted := func(namespace string) bool {
		start := time.Now()
		_, answer, err := s.exchange(ctx, http.MethodPost, "/mutate", reviewIn(namespace), chartTimeout)
		return err == nil && bytes.Contains(answer, []byte(`"allowed":true`)) && time.Since(start) < chartTimeout
	}
	var clients sync.WaitGroup
	var costly atomic.Int64
	for range 32 {
		clients.Go(func() {
			for flooding.Err() == nil {
				if isAdmitted("costly") {
					costly.Add(1)
				}
			}
		})
	}
	var sent, refused int
	var slowest time.Duration
	for ; flooding.Err() == nil; sent++ {
		start := time.Now()
		if !isAdmitted([]string{"shop", teamName(sent % teamCount)}[sent%2]) {
			refused++
		}
		slowest = max(slowest, time.Since(start))
	}
	clients.Wait()
	if costly.Load() == 0 {
		return errors.New("no pod of the costly team was admitted, so its templates may not have run to their end")
	}
	peak, err := mebibytes(s.PID(), "VmHWM")
	b.report(refused == 0, "  beside %d pods of one team's costliest templates, from 32 clients: %d of %d others refused (target 0), the slowest in %s",
		costly.Load(), refused, sent, slowest.Round(time.Millisecond))
	b.report(peak < chartLimit, "  and at most %.0f MiB (target %d)", peak, chartLimit)
	return err
}
