package webhook

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/pkg/templates"
)

// stuckTeams has templates in the namespace shop, which take until release is closed.
type stuckTeams struct{ entered, release chan struct{} }

func (stuckTeams) Has(namespace string) bool { return namespace == "shop" }

func (s stuckTeams) Templates(_ context.Context, namespace string) (*templates.Set, error) {
	if !s.Has(namespace) {
		return nil, nil
	}
	s.entered <- struct{}{}
	<-s.release
	return templates.LoadTeam([]templates.File{{Name: "own.yaml", Text: []byte("template: 'metadata: {labels: {team: shop}}'")}})
}

func (stuckTeams) Check(_ context.Context, proposed, _ *corev1.ConfigMap) ([]string, error) {
	if proposed.Name == "broken" {
		return nil, errors.New("a fault")
	}
	return []string{"a finding"}, nil
}

func TestASlowTeamHoldsUpOnlyItsOwnPods(t *testing.T) {
	// More than the lane of small bodies has room for. Those that wait fill half of the large lane.
	const clients = turnsPerNamespace + 24
	teams := stuckTeams{entered: make(chan struct{}, clients), release: make(chan struct{})}
	r := newRig(t, sidecar, func(o *Options) { o.Teams, o.MaxInflightBytes = teams, 1<<20 })
	var sent sync.WaitGroup
	for range clients {
		sent.Go(func() {
			r.wantIn(string(r.admit("/mutate?timeout=30s", podWith("")).Patch), `"team":"shop"`, `"name":"logs"`)
		})
	}
	r.await("all", func() string {
		r.turns.mu.Lock()
		defer r.turns.mu.Unlock()
		if q := r.turns.byNamespace["shop"]; q != nil && q.waiting.Load() == r.bodies.large.size/2 && len(teams.entered) == turnsPerNamespace {
			return "all"
		}
		return "not yet"
	})

	elsewhere := podWith("")
	elsewhere.Namespace = "elsewhere"
	r.wantIn(string(r.patched(elsewhere)), `"name":"logs"`)
	if got := r.admit("/validate", podWith("")); !got.Allowed {
		t.Errorf("validation in the team's namespace gives %v", got)
	}
	// It is refused at once. If it waited, the others would miss their deadline.
	r.wantTeamOverloaded("/mutate?timeout=30s")
	if got := r.bodies.large.held.Load(); got != r.bodies.large.size/2 {
		t.Errorf("the team holds %d bytes of the large lane", got)
	}

	close(teams.release)
	sent.Wait()
	if held := r.bodies.held() + r.work.held(); held != 0 || len(r.turns.byNamespace) != 0 {
		t.Errorf("%d bytes and %d queues are left", held, len(r.turns.byNamespace))
	}
}

func TestAPodWaitsForItsTurnUntilItsDeadline(t *testing.T) {
	teams := stuckTeams{entered: make(chan struct{}), release: make(chan struct{})}
	r := newRig(t, sidecar, func(o *Options) { o.Teams = teams })
	var sent sync.WaitGroup
	for range turnsPerNamespace {
		sent.Go(func() { r.admit("/mutate?timeout=30s", podWith("")) })
		<-teams.entered
	}
	r.wantTeamOverloaded("/mutate?timeout=50ms")
	close(teams.release)
	sent.Wait()
}

func (r *rig) wantTeamOverloaded(target string) {
	r.Helper()
	if got := r.post(target, r.encode(podWith(""))); got.Code != http.StatusServiceUnavailable || !strings.Contains(got.Body.String(), "own templates") {
		r.Errorf("a pod that gets no turn has HTTP %d: %s", got.Code, got.Body)
	}
}

func TestWhatATeamIsToldOfItsConfigMap(t *testing.T) {
	on := newRig(t, sidecar, func(o *Options) { o.Namespace, o.Teams = "injector", stuckTeams{} })
	on.wantIn(on.admit("/validate", templatesConfigMap("broken", "true", "")).Result.String(), "a fault")
	on.wantIn(strings.Join(on.admit("/validate", templatesConfigMap("sound", "true", "")).Warnings, ""), "lint: a finding")

	off := newRig(t, sidecar, func(o *Options) { o.Namespace = "injector" })
	off.wantIn(strings.Join(off.admit("/validate", templatesConfigMap("broken", "true", "")).Warnings, ""), "teamTemplates.enabled")
}
