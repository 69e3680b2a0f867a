package render

import (
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/validity"
)

// Running pods have these names, so they must not change.
func TestFilesBecomeAnnotationsVolumesAndMounts(t *testing.T) {
	body, err := compileAndRender(t.Context(), `
metadata: {annotations: {own: a}}
spec:
  volumes: [{name: own}]
  initContainers:
  - {name: side, image: i, files: [{path: /etc/app.conf, content: "$(A) {{ .Pod.metadata.annotations.note }}", mode: 0400}], volumeMounts: [{name: own, mountPath: /etc}]}
appContainers:
- {names: [a], files: [{path: /etc/app.conf, content: ""}]}
- {names: [b], files: [{path: /etc/app.conf, content: ""}]}`, "$(B)")
	if err != nil {
		t.Fatal(err)
	}
	const want = `
metadata:
  annotations: {own: a, files.sidecar.injector/app.conf-c68cbf93: $(A) $(B), files.sidecar.injector/app.conf-06e19894: ""}
spec:
  volumes:
  - name: own
  - name: injector-file-c68cbf93
    downwardAPI: {items: [{path: content, mode: 256, fieldRef: {fieldPath: "metadata.annotations['files.sidecar.injector/app.conf-c68cbf93']"}}]}
  - name: injector-file-06e19894
    downwardAPI: {items: [{path: content, fieldRef: {fieldPath: "metadata.annotations['files.sidecar.injector/app.conf-06e19894']"}}]}
  initContainers:
  - name: side
    image: i
    volumeMounts: [{name: own, mountPath: /etc}, {name: injector-file-c68cbf93, mountPath: /etc/app.conf, subPath: content, readOnly: true}]
appContainers:
- {names: [a], volumeMounts: [{name: injector-file-06e19894, mountPath: /etc/app.conf, subPath: content, readOnly: true}]}
- {names: [b], volumeMounts: [{name: injector-file-06e19894, mountPath: /etc/app.conf, subPath: content, readOnly: true}]}`
	wanted, _ := yaml.YAMLToJSON([]byte(want))
	got, _ := yaml.YAMLToJSON(body.JSON())
	if diff := cmp.Diff(string(wanted), string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestAnyFileNameGivesAValidPod(t *testing.T) {
	for _, name := range []string{".bashrc", "..data", "Größe 1.txt", "_", "it's", strings.Repeat("n", 200)} {
		body, err := compileAndRender(t.Context(), sidecar("files: [{path: /etc/{{ $x }}, content: a}]"), name)
		if err != nil {
			t.Fatal(err)
		}
		key := body.Get("metadata", "annotations").Items()[0].Key()
		if faults := validity.Body(body); len(faults) > 0 || validity.AnnotationKey(key) != "" {
			t.Errorf("%s gives the annotation %s and the faults %v", name, key, faults)
		}
	}
}

func TestFaultsOfFiles(t *testing.T) {
	for fields, want := range map[string]string{
		"files: [{path: a.conf, content: a}]":                                           "t.yaml:7: spec.containers[0].files[0].path: must be the absolute path",
		"files: [{path: /etc/, content: a}]":                                            "must be the absolute path",
		"files: [{path: /etc/../a, content: a}]":                                        "must be the absolute path",
		"files: [{path: /a}]":                                                           "content is required",
		"files: [{path: /a, contents: a}]":                                              `did you mean "content"?`,
		"file: []":                                                                      `did you mean "files"?`,
		"files: [{path: /a, content: a, mode: 644}]":                                    "write it with a leading zero",
		"files: [{path: /a, content: a, mode: 444}]":                                    "write it with a leading zero",
		"files: [{path: /a, content: a, mode: '0444'}]":                                 "without quotes",
		`files: [{path: /a, content: {{ b64dec "/w==" }} }]`:                            "must be UTF-8",
		"files: [{path: /a, content: a}, {path: /a, content: b}]":                       "the same path",
		"files: [{path: /a, content: a}, {path: /a/b/c, content: b}]":                   "a folder above",
		"files: [{path: /a, content: a}]\nvolumeMounts: [{name: v, mountPath: /a/}]":    "that of a mount",
		`files: [{path: /a, content: {{ repeat 65536 "x" }} }, {path: /b, content: x}]`: "limit of 64 KiB",
	} {
		if _, err := engineFor(Options{}, sidecar(fields)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", fields, err, want)
		}
	}
	mustCompile(t, sidecar(`files: [{path: /a, content: {{ repeat 65536 "x" }} }]`))
	for _, body := range []string{sidecar("files: [{path: /a, content: a}]"), "appContainers: [{files: [{path: /a, content: a}]}]"} {
		if _, err := engineFor(Options{Required: true}, body); err == nil || !strings.Contains(err.Error(), "a required template cannot have files") {
			t.Errorf("%s\nin a required template gives %v", body, err)
		}
	}
}

func TestConstantFilesAreExpandedOnce(t *testing.T) {
	engine := mustCompile(t, "appContainers: [{files: [{path: /a, content: a}]}]")
	first, _ := bodyOf(t.Context(), engine, podWith(""))
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if again, err := bodyOf(t.Context(), engine, podWith("")); again != first || !again.IsSealed() {
				t.Errorf("got %s, %v", again.JSON(), err)
			}
		})
	}
	all.Wait()
}
