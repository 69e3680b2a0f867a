// Package doctor checks an installation, and says how to fix what it finds. A
// check is a row of one table, and a function that reports its findings.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/pkg/fleet"
)

// Level is how a check came out.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Error   Level = "error"
)

// Diagnosis is the result of one check, with what to do about it.
type Diagnosis struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// A check returns what to say if it has reported nothing, or "" if it does not apply.
type check struct {
	name string
	run  func(*doctor, context.Context) (healthy string, err error)
}

func checks() []check {
	return []check{
		{"version", (*doctor).checkVersion},
		{"endpoints", (*doctor).checkEndpoints},
		{"certificates", (*doctor).checkBundles},
		{"ca-secret", (*doctor).checkSecret},
		{"permissions", (*doctor).checkPermissions},
		{"selectors", (*doctor).checkSelectors},
		{"templates", (*doctor).checkTemplates},
		{"images", (*doctor).checkImages},
		{"controller", (*doctor).checkController},
		{"revisions", (*doctor).checkRevisions},
		{"configmaps", (*doctor).checkConfigMaps},
		{"namespaces", (*doctor).checkNamespaces},
		{"other-webhooks", (*doctor).checkOtherWebhooks},
		{"mutating-policies", (*doctor).checkPolicies},
		{"dry-run", (*doctor).checkDryRun},
		{"dropped-fields", (*doctor).checkFields},
	}
}

// A doctor collects the findings of its checks.
type doctor struct {
	*fleet.Installation
	client cluster.Client
	// only is the namespace that the user has named, or "".
	only string
	now  time.Time

	diagnoses []Diagnosis
}

// Run checks an installation whose templates have been loaded. namespace is
// where to try a pod, or "" for any that is injected.
func Run(ctx context.Context, client cluster.Client, in *fleet.Installation, namespace string) []Diagnosis {
	var all []Diagnosis
	for _, c := range checks() {
		d := &doctor{Installation: in, client: client, only: namespace, now: time.Now()}
		all = append(all, d.run(ctx, c)...)
	}
	return all
}

func (d *doctor) run(ctx context.Context, c check) []Diagnosis {
	healthy, err := c.run(d, ctx)
	permission, lacking := cluster.Lacks(err)
	switch {
	case lacking:
		d.report(Warning, "run this again with that permission", "%s", cluster.CouldNotCheck("this", permission))
	case err != nil:
		d.report(Error, "run this again once the API server answers", "could not check this: %v", err)
	case len(d.diagnoses) == 0 && healthy != "":
		d.report(OK, "", "%s", healthy)
	}
	for i := range d.diagnoses {
		d.diagnoses[i].Check = c.name
	}
	return d.diagnoses
}

func (d *doctor) report(level Level, fix, format string, args ...any) {
	finding := Diagnosis{Level: level, Message: fmt.Sprintf(format, args...), Fix: fix}
	if !slices.Contains(d.diagnoses, finding) {
		d.diagnoses = append(d.diagnoses, finding)
	}
}

// webhooks returns the entries of both our configurations.
func (d *doctor) webhooks() []drift.Webhook {
	return slices.Concat(d.Chain.Mutating, d.Chain.Validating)
}

func (d *doctor) upgrade() string {
	return "helm upgrade RELEASE CHART -n " + d.Namespace + " --reuse-values --force-conflicts"
}

func (d *doctor) logs() string {
	return "kubectl -n " + d.Namespace + " logs -l " + fleet.NameLabel + "=injector --tail=50"
}
