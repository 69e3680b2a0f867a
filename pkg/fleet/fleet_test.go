package fleet

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

func TestZeroValuesGiveAnError(t *testing.T) {
	ctx, reports := t.Context(), []*Report{{}}
	var f Fleet
	_, find := Find(ctx, nil, Hints{})
	_, status := f.Status(ctx, Scope{})
	_, diff := f.Diff(ctx, DiffOptions{})
	_, rollout := Rollout{}.Run(ctx, reports)
	for name, err := range map[string]error{"Find": find, "Status": status, "Diff": diff, "Run": rollout} {
		if !errors.Is(err, errNoClient) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	f = Fleet{Client: &kubernetes.Clientset{}, Installation: &Installation{}}
	if _, err := (Rollout{Fleet: f}).Run(ctx, reports); !errors.Is(err, ErrNotRegistered) {
		t.Errorf("with no webhook configuration: got %v", err)
	}
}

func TestAFleetWhoseTemplatesAreNotLoadedJudgesNothing(t *testing.T) {
	f := fleetOfWeb(t)
	f.ConfigMaps = []*corev1.ConfigMap{{Data: files{"t.yaml": "template: 'spec: {containers: [{name: side, image: s}]}'"}}}
	if _, err := f.Status(t.Context(), Scope{}); !errors.Is(err, errNotLoaded) {
		t.Errorf("before Load: got %v", err)
	}
	err := f.Load()
	if _, later := f.Status(t.Context(), Scope{}); err != nil || later != nil {
		t.Errorf("after Load: got %v and %v", err, later)
	}
}

// fleetOfWeb returns a fleet that has only the Deployment shop/web, and no templates.
func fleetOfWeb(t *testing.T) Fleet {
	t.Helper()
	items := map[string]string{
		"namespaces":  `{"metadata": {"name": "shop", "labels": {"` + inject.DefaultLabel + `": "enabled"}}}`,
		"deployments": string(web(t).Object.JSON()),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"items": [` + items[path.Base(r.URL.Path)] + `]}`))
	}))
	t.Cleanup(server.Close)
	in := &Installation{}
	in.Chain.Policy.Injector.Label = inject.DefaultLabel
	return Fleet{Client: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1}), Installation: in}
}

func TestTheControllerMakesNoDifferenceBeforeLoad(t *testing.T) {
	f := fleetOfWeb(t)
	f.Staging = &Staging{}
	if err := f.Known(); err != nil {
		t.Error(err)
	}
	proposed := written.Templates(t, files{"t.yaml": "template: 'spec: {containers: [{name: side, image: s}]}'"})
	got, err := f.Diff(t.Context(), DiffOptions{Proposed: proposed})
	if err != nil || len(got.Changes) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestATeamsPreviewTakesTheProposedAllowList(t *testing.T) {
	team, err := templates.LoadTeam(written.Files(files{"t.yaml": "template: 'spec: {containers: [{name: side, image: example.com/side:1}]}'"}))
	if err != nil {
		t.Fatal(err)
	}
	images, err := policy.ParseAllowList([]string{"app"})
	if err != nil {
		t.Fatal(err)
	}
	got, err := fleetOfWeb(t).Diff(t.Context(), DiffOptions{Team: team, Images: &images})
	if err != nil || len(got.Denied) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}
