package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/pkg/templates"
)

func observers(t *testing.T) loadObservers {
	return loadObservers{Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Metrics: prometheus.NewRegistry()}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, run func(context.Context) error) {
	done := make(chan error)
	go func() { done <- run(t.Context()) }()
	t.Cleanup(func() { must(t, <-done) })
}

// await waits until got returns a text that contains want.
func await(t *testing.T, want string, got func() string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(got(), want); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got %q, want %q", got(), want)
		}
	}
}

// summary gives the names and descriptions in use, and the metric of errors.
func (c *loadedTemplates) summary() string {
	if err := c.Ready(); err != nil {
		return "unready: " + err.Error()
	}
	var names []string
	for _, template := range c.Templates().All() {
		names = append(names, template.Name+"="+template.Description)
	}
	return fmt.Sprintf("%v errors=%t", names, testutil.ToFloat64(c.faults) > 0)
}

func TestConfigMaps(t *testing.T) {
	plane := controlplane.ForTest(t, controlplane.Options{})
	api := plane.Client.CoreV1()
	broadcaster := record.NewBroadcaster(record.WithContext(t.Context()))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: api.Events("")})
	put := func(object *corev1.ConfigMap) {
		t.Helper()
		if _, err := api.ConfigMaps(object.Namespace).Update(t.Context(), object, metav1.UpdateOptions{}); err != nil {
			_, err = api.ConfigMaps(object.Namespace).Create(t.Context(), object, metav1.CreateOptions{})
			must(t, err)
		}
	}
	events := func() string {
		list, err := api.Events("default").List(t.Context(), metav1.ListOptions{})
		must(t, err)
		var lines strings.Builder
		for _, event := range list.Items {
			fmt.Fprintln(&lines, event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Type, event.Reason, event.Message)
		}
		return lines.String()
	}
	elsewhere, unlabelled := configMap("elsewhere", data{"x.yaml": broken}), configMap("unlabelled", data{"y.yaml": broken})
	elsewhere.Namespace, unlabelled.Labels = "kube-system", nil
	put(elsewhere)
	put(unlabelled)
	put(configMap("first", data{"a.yaml": good, "b.yaml": broken}))

	c := newConfigMapTemplates(plane.Client, Config{Prefix: "example.com"}, "default", broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{}), observers(t))
	must(t, c.Check(t.Context(), configMap("early", data{"z.yaml": broken}), nil))
	start(t, c.Start)
	await(t, "unready: first/b.yaml:4: spec.containers[0].arg", c.summary)
	await(t, "ConfigMap first Warning TemplateInvalid first/b.yaml:4", events)

	put(configMap("first", data{"a.yaml": good, "b.yaml": better}))
	await(t, "[a= b=better] errors=false", c.summary)
	must(t, c.Ready())

	put(configMap("first", data{"a.yaml": better, "b.yaml": broken}))
	await(t, "[a=better b=better] errors=true", c.summary)

	put(configMap("first", data{"a.yaml": better}))
	await(t, "[a=better] errors=false", c.summary)

	second := configMap("second", data{"a.yaml": good, "c.yaml": good})
	must(t, c.Check(t.Context(), elsewhere, nil))
	must(t, c.Check(t.Context(), configMap("first", data{"a.yaml": good}), nil))
	if c.Check(t.Context(), second, nil) == nil {
		t.Error("a name that another ConfigMap has passes the check")
	}
	put(second)
	await(t, "[a=better c=] errors=true", c.summary)
	await(t, "ConfigMap second Warning TemplateInvalid", events)

	must(t, api.ConfigMaps("default").Delete(t.Context(), "first", metav1.DeleteOptions{}))
	await(t, "[a= c=] errors=false", c.summary)

	second.Labels = nil
	put(second)
	await(t, "[] errors=false", c.summary)
}

func TestFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "templates")
	write := func(dir, name, text string) {
		t.Helper()
		must(t, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)))
	}
	write(dir, "a.yaml", broken)
	p := newPathTemplates(dir, observers(t))
	if err := p.Load(); err == nil || p.Templates() != nil {
		t.Fatalf("a broken start gives %v", err)
	}
	start(t, p.Start)

	write(dir, "a.yaml", better)
	await(t, "[a=better] errors=false", p.summary)

	write(dir, "a.yaml", broken)
	write(dir, "b.yaml", good)
	await(t, "[a=better b=] errors=true", p.summary)

	must(t, os.Remove(filepath.Join(dir, "a.yaml")))
	await(t, "[b=] errors=false", p.summary)

	must(t, os.Rename(dir, dir+".away"))
	await(t, "[b=] errors=true", p.summary)
	must(t, os.Rename(dir+".away", dir))
	await(t, "[b=] errors=false", p.summary)

	write(dir, "b.yaml", better)
	await(t, "[b=better] errors=false", p.summary)
}

func TestFileThatIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "values.yaml")
	p := newPathTemplates(path, observers(t))
	start(t, p.Start)
	await(t, "unready: ", p.summary)
	for _, description := range []string{"one", "two"} {
		values := fmt.Sprintf("templates:\n  a: %q\n", "description: "+description+"\n"+good)
		must(t, errors.Join(os.WriteFile(path+".new", []byte(values), 0o600), os.Rename(path+".new", path)))
		await(t, "[a="+description+"] errors=false", p.summary)
	}
}

func TestUnchangedFilesAreNotLoadedAgain(t *testing.T) {
	c := newLoadedTemplates(observers(t))
	for range 3 {
		_ = c.update(source.InConfigMaps(configMap("first", data{"a.yaml": good, "b.yaml": good}))) // A fault would show in the count.
	}
	if loads, loaded := testutil.ToFloat64(c.good), testutil.ToFloat64(c.loaded); loads != 1 || loaded != 2 {
		t.Errorf("%v loads of %v templates", loads, loaded)
	}
}

func TestWhichBrokenTemplatesKeepANewReplicaUnready(t *testing.T) {
	for text, wantReady := range map[string]bool{
		onRequest + broken:                           true,
		"onError: skip\n" + broken:                   true,
		onRequest + "keyOfALaterRelease: 1\n" + good: true,
		onRequest + "template: '{{ if }}'":           true,
		broken:                                       false,
		onRequest + "template: [":                    false,
		"onError: skip\nrequired: true\n" + good:     false,
		"onError: skip\nrequired: maybe\n" + good:    false,
		"onError: skip\nonError: deny\n" + good:      false,
	} {
		c := newLoadedTemplates(observers(t))
		faults := c.update(source.InConfigMaps(configMap("first", data{"a.yaml": good, "b.yaml": text})))
		if len(faults) == 0 || testutil.ToFloat64(c.faults) == 0 {
			t.Errorf("%s\nis not reported", text)
		}
		if (c.Ready() == nil) != wantReady {
			t.Errorf("%s\ngives %v, want ready to be %t", text, c.Ready(), wantReady)
		}
	}
}

func TestABrokenOptionalTemplateFailsUntilItHasBeenGood(t *testing.T) {
	c := newLoadedTemplates(observers(t))
	for _, step := range []struct{ text, want string }{
		{broken, "first/a.yaml:5: spec.containers[0].arg: the template does not load: unknown field"},
		{"priority: 1\n" + broken, "first/a.yaml:6"},
		{good, "<nil>"},
		{broken, "<nil>"},
	} {
		_ = c.update(source.InConfigMaps(configMap("first", data{"a.yaml": onRequest + step.text}))) // Render shows the fault.
		_, err := c.Templates().Get("a").Render(t.Context(), templates.Input{})
		if !strings.HasPrefix(fmt.Sprint(err), step.want) {
			t.Errorf("%s\ngives %v, want %s", step.text, err, step.want)
		}
	}
}
