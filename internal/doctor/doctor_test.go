package doctor

// The other checks run against a control plane in e2e, where a CA cannot grow old, nor a server be older than it is.

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/fleet"
	"github.com/injector/injector/pkg/templates"
)

func TestTheLatestCADecidesOnExpiry(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	for want, days := range map[Level][]int{OK: {-1, 31}, Warning: {29, -1}, Error: {-1}} {
		var bundle []byte
		for _, left := range days {
			authority := &x509.Certificate{NotAfter: now.AddDate(0, 0, left)}
			der, err := x509.CreateCertificate(rand.Reader, authority, authority, public, private)
			if err != nil {
				t.Fatal(err)
			}
			bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
		}
		d := doctor{Installation: &fleet.Installation{}, now: now}
		d.Chain.Mutating = []drift.Webhook{{Client: admissionv1.WebhookClientConfig{CABundle: bundle}}}
		if got := d.run(t.Context(), check{run: (*doctor).checkBundles}); got[0].Level != want {
			t.Errorf("with %v days left: got %+v, want %s", days, got, want)
		}
	}
}

func TestNativeSidecarsNeedARecentServer(t *testing.T) {
	for version, findings := range map[string]int{"v1.28.9-eks-036c24b": 1, "v1.29.0+k3s1": 0} {
		var d doctor
		d.judgeVersion(version)
		if len(d.diagnoses) != findings {
			t.Errorf("%s: got %+v", version, d.diagnoses)
		}
	}
}

func TestTeamTemplatesNeedTheConfigMapsOfAllNamespaces(t *testing.T) {
	isEveryConfigMap := func(w watched) bool { return w.resource == "configmaps" && w.namespace == "" }
	for _, teams := range []bool{true, false} {
		d := doctor{Installation: &fleet.Installation{Namespace: "injector"}}
		d.Settings.TeamTemplates = teams
		d.Chain.Policy.Injector.Templates = templates.NewSet()
		if got := d.watched(); slices.ContainsFunc(got, isEveryConfigMap) != teams {
			t.Errorf("with team templates %t: the permissions that are checked are %+v", teams, got)
		}
	}
}

func TestRolloutWithoutAControllerIsAWarning(t *testing.T) {
	for header, findings := range map[string]int{"rollout: {}\n": 1, "": 0} {
		d := doctor{Installation: &fleet.Installation{}}
		d.Chain.Policy.Injector.Templates = written.Templates(t, map[string]string{"logs.yaml": header + "template: ''"})
		got := d.run(t.Context(), check{run: (*doctor).checkController})
		if len(got) != findings || (findings > 0 && (got[0].Level != Warning || !strings.Contains(got[0].Fix, "controller.enabled"))) {
			t.Errorf("%q: got %+v", header, got)
		}
	}
}

func TestANamespaceIsBlamedOnlyForItsOwnAnnotations(t *testing.T) {
	const level = "{params: {level: {default: info, enum: [debug, info]}}, template: 'metadata: {labels: {level: \"{{ .Params.level }}\"}}'}"
	for _, c := range []struct{ template, key, value, want string }{
		{level, "templates", "gone", `unknown template "gone"`},
		{level, "logs.level", "loud", "must be debug or info"},
		{level, "logs.level", "debug", ""},
		{`template: '{{ fail "only for some pods" }}'`, "templates", "logs", ""},
	} {
		d := doctor{Installation: &fleet.Installation{}}
		d.Settings.Label = "sidecar-injection"
		d.Chain.Policy.Injector.Templates = written.Templates(t, map[string]string{"logs.yaml": c.template})
		namespace := templates.Namespace{Name: "shop", Annotations: map[string]string{"sidecar.injector/" + c.key: c.value}}
		if err := d.judgeNamespaces(t.Context(), []templates.Namespace{namespace}); err != nil {
			t.Fatal(err)
		}
		got := append(d.diagnoses, Diagnosis{})[0].Message
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestANamespaceWherePodsMustOptInGivesOnlyAWarning(t *testing.T) {
	for label, want := range map[string]Level{"enabled": Error, "": Warning} {
		d := doctor{Installation: &fleet.Installation{}}
		d.Settings.Label, d.Chain.Policy.Injector.Label = "sidecar-injection", "sidecar-injection"
		d.Chain.Policy.Injector.Templates = templates.NewSet()
		namespace := templates.Namespace{
			Name: "shop", Labels: map[string]string{"sidecar-injection": label}, Annotations: map[string]string{"sidecar.injector/templates": "gone"},
		}
		err := d.judgeNamespaces(t.Context(), []templates.Namespace{namespace})
		if err != nil || len(d.diagnoses) != 1 || d.diagnoses[0].Level != want {
			t.Errorf("with the label %q: got %+v, %v", label, d.diagnoses, err)
		}
	}
}

func TestAFirstTemplateThatIsBeingStagedHasNotVanished(t *testing.T) {
	d := doctor{Installation: &fleet.Installation{Staging: &fleet.Staging{}}}
	d.Staging.Written.Set = written.Templates(t, map[string]string{"logs.yaml": "rollout: {}\ntemplate: ''"})
	d.Chain.Policy.Injector.Templates = templates.NewSet()
	got := d.run(t.Context(), check{run: (*doctor).checkTemplates})
	if len(got) != 1 || got[0].Level != OK {
		t.Errorf("got %+v", got)
	}
}
