package cases

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Run injects the case's input. It fails if a second call would not leave the result alone.
func (c *Case) Run(ctx context.Context, injector inject.Injector) (Effect, error) {
	file, err := manifest.Parse(c.Place(), c.Input)
	if err != nil {
		return Effect{}, err
	}
	objects, err := file.Objects()
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		return Effect{}, errors.New("input: " + fault.Cause) // Its line is one of the JSON, not of the test's file.
	}
	if len(objects) != 1 {
		return Effect{}, errors.New("input: expected one object")
	}
	cluster, err := c.cluster(injector, objects[0])
	if err != nil {
		return Effect{}, err
	}
	notes, err := cluster.InjectObjects(ctx, objects)
	if denial, ok := errors.AsType[inject.Note](err); ok {
		return Effect{Denied: placeless(&denial.Problem, injector.Templates)}, nil
	}
	if err != nil {
		return Effect{}, err
	}
	var got Effect
	for _, note := range notes {
		// A test is of what the webhook does, and it has no trouble with pull secrets.
		if note.Level == inject.LevelWarning && note.Problem.Reason != inject.ReasonPullSecret && note.Problem.Reason != inject.ReasonUnrestored {
			got.Warnings = append(got.Warnings, placeless(&note.Problem, injector.Templates))
		}
	}
	targets, err := cluster.Targets(objects[0])
	if err != nil {
		return got, err
	}
	for _, target := range targets {
		if err := callAgain(ctx, injector, target.Request()); err != nil {
			return got, err
		}
	}
	got.Unchanged = !file.Changed()
	object, err := withoutStatus(targets, injector.StatusKey())
	if !got.Unchanged {
		got.Object = object
	}
	if c.Expect.Contains != nil && err == nil {
		got.Contains, err = partOf(object, c.Expect.Contains, targets)
	}
	return got, err
}

// cluster has the case's namespace and service account, in whichever namespace the input is.
func (c *Case) cluster(injector inject.Injector, input *manifest.Object) (inject.Cluster, error) {
	cluster := inject.Cluster{
		Injector: injector, Namespace: c.Namespace.Name, AsWebhook: true,
		Namespaces: map[string]templates.Namespace{}, ServiceAccounts: map[string]templates.ServiceAccount{},
	}
	targets, err := cluster.Targets(input)
	if err != nil {
		return cluster, err
	}
	var runsAs []string
	for _, target := range targets {
		request := target.Request()
		if input.Kind != "Namespace" || c.Namespace.Labels != nil || c.Namespace.Annotations != nil {
			cluster.Namespaces[request.Namespace.Name] = templates.Namespace{Labels: c.Namespace.Labels, Annotations: c.Namespace.Annotations}
		}
		if !target.IsPod || c.ServiceAccount == nil {
			continue
		}
		runsAs = append(runsAs, request.ServiceAccount.Name)
		if c.ServiceAccount.Name == "" || c.ServiceAccount.Name == request.ServiceAccount.Name {
			cluster.ServiceAccounts[request.Namespace.Name+"/"+request.ServiceAccount.Name] = templates.ServiceAccount(*c.ServiceAccount)
		}
	}
	if len(runsAs) > 0 && len(cluster.ServiceAccounts) == 0 {
		return cluster, fmt.Errorf("serviceAccount is %q, but the input runs as %q; set its spec.serviceAccountName, or leave out the name", c.ServiceAccount.Name, runsAs[0])
	}
	return cluster, nil
}

// placeless leaves out a template's file and line, which depend on where the tests are run from.
func placeless(problem *inject.Problem, set *templates.Set) string {
	bare := *problem
	if t := set.Get(problem.Template); t != nil && strings.HasPrefix(bare.Message, t.File+":") {
		_, bare.Message, _ = strings.Cut(bare.Message[len(t.File):], ": ")
	}
	return bare.String()
}

// callAgain sends the result through the webhook with the API server's defaults, as a reinvocation and validation do.
func callAgain(ctx context.Context, injector inject.Injector, req inject.Request) error {
	if unmet := injector.Unmet(ctx, req); len(unmet) > 0 {
		return fmt.Errorf("validation denies the result: %s", unmet[0])
	}
	switch again := injector.Inject(ctx, req); {
	case again.Denial != nil:
		return fmt.Errorf("a second call denies the result: %s", again.Denial)
	case len(again.Patch) > 0:
		return fmt.Errorf("a second call changes the result: %s", again.Patch)
	}
	return nil
}

func withoutStatus(targets []inject.Target, key string) ([]byte, error) {
	root, err := jsontree.Parse(targets[0].Object.JSON(), nil)
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		owner := podspec.Follow(root, target.Path)
		metadata := owner.Get("metadata")
		if metadata.Get("annotations", key) == nil {
			continue
		}
		metadata.Get("annotations").Delete(key)
		if metadata.Get("annotations").Len() == 0 {
			metadata.Delete("annotations")
		}
		if metadata.Len() == 0 {
			owner.Delete("metadata")
		}
	}
	return root.JSON(), nil
}

// Compare says how an effect differs from the expected one, or returns nil.
func (c *Case) Compare(got Effect) error {
	want := c.Expect
	switch {
	case want.Denied == "" && !want.Unchanged && want.Object == nil && want.Contains == nil:
		return errors.New("it expects nothing; write expect, or run with --update")
	case got.Denied != "" && (want.Denied == "" || !strings.Contains(got.Denied, want.Denied)):
		return fmt.Errorf("denied: %s", got.Denied)
	case got.Denied != "":
		return nil
	case want.Denied != "":
		return fmt.Errorf("admitted, but a denial with %q is expected", want.Denied)
	}
	failures := []error{difference(want.Contains, got.Contains)}
	if want.Unchanged || want.Object != nil {
		failure := difference(c.objectOf(want), c.objectOf(got))
		if failure == nil && want.Unchanged && !got.Unchanged {
			failure = errors.New("the status annotation changed")
		}
		failures = append(failures, failure)
	}
	for _, warning := range got.Warnings {
		if !slices.ContainsFunc(want.Warnings, func(part string) bool { return strings.Contains(warning, part) }) {
			failures = append(failures, fmt.Errorf("an unexpected warning: %s", warning))
		}
	}
	for _, part := range want.Warnings {
		if !slices.ContainsFunc(got.Warnings, func(warning string) bool { return strings.Contains(warning, part) }) {
			failures = append(failures, fmt.Errorf("no warning has %q", part))
		}
	}
	return errors.Join(failures...)
}

func (c *Case) objectOf(e Effect) json.RawMessage {
	if e.Unchanged {
		return c.Input
	}
	return e.Object
}

// difference returns a diff of two objects as an error, or nil.
func difference(want, got json.RawMessage) error {
	if diff := udiff.Unified("expected", "result", asYAML(want), asYAML(got)); diff != "" {
		return errors.New(strings.TrimSpace(diff))
	}
	return nil
}

// asYAML sorts the keys, since their order means nothing.
func asYAML(object json.RawMessage) string {
	text, err := yaml.JSONToYAML(object)
	if err != nil {
		return string(object)
	}
	return string(text)
}

// Update makes an effect the expected one, in the text of the case's file.
// A test of a part stays a test of that part.
func (c *Case) Update(got Effect) error {
	if got.Contains != nil && c.Expect.Object == nil && !c.Expect.Unchanged {
		got.Object, got.Unchanged = nil, false
	}
	text, err := json.Marshal(got)
	if err != nil {
		return err
	}
	expect, err := jsontree.Parse(text, nil)
	if err != nil {
		return err
	}
	whole, err := jsontree.Parse(c.document.JSON(), nil)
	if err != nil {
		return err
	}
	whole.Set("expect", expect)
	return c.document.Set(whole.JSON())
}
