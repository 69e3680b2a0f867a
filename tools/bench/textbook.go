package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strconv"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
)

// textbookCommand makes this program the webhook that the injector is compared with.
const textbookCommand = "serve-textbook"

// job adds a sidecar and a volume, and two variables and a mount to each app container.
const job = `template: |
  spec:
    containers:
    - name: agent
      image: example.com/platform/agent:2.4.1
      env:
      - {name: OWNER, value: {{ .Pod.metadata.name | default .Pod.metadata.generateName | default "unknown" | quote }} }
      - {name: SERVICE, value: {{ .Pod.metadata.labels.app | default "unknown" | quote }} }
      - {name: VERBOSITY, value: normal}
      resources: {requests: {cpu: 20m, memory: 32Mi}, limits: {cpu: 100m, memory: 96Mi}}
      volumeMounts: [{name: agent, mountPath: /run/agent}]
    volumes: [{name: agent, emptyDir: {}}]
  appContainers:
  - env: [{name: AGENT_ADDRESS, value: "localhost:7000"}, {name: AGENT_SOCKET, value: /run/agent/socket}]
    volumeMounts: [{name: agent, mountPath: /run/agent}]
`

const textbookJob = `
containers:
- name: agent
  image: example.com/platform/agent:2.4.1
  env:
  - {name: OWNER, value: {{ .Name | default .GenerateName | default "unknown" | quote }} }
  - {name: SERVICE, value: {{ .Labels.app | default "unknown" | quote }} }
  - {name: VERBOSITY, value: normal}
  resources: {requests: {cpu: 20m, memory: 32Mi}, limits: {cpu: 100m, memory: 96Mi}}
  volumeMounts: [{name: agent, mountPath: /run/agent}]
volumes: [{name: agent, emptyDir: {}}]
env: [{name: AGENT_ADDRESS, value: "localhost:7000"}, {name: AGENT_SOCKET, value: /run/agent/socket}]
volumeMounts: [{name: agent, mountPath: /run/agent}]
`

// textbook does the job the usual way: a typed pod, text/template, YAML, and a diff of the whole pod.
func textbook() admission.HandlerFunc {
	text := template.Must(template.New("job").Funcs(sprig.TxtFuncMap()).Parse(textbookJob))
	return func(_ context.Context, req admission.Request) admission.Response {
		var (
			pod      corev1.Pod
			rendered bytes.Buffer
			add      struct {
				Containers   []corev1.Container
				Volumes      []corev1.Volume
				Env          []corev1.EnvVar
				VolumeMounts []corev1.VolumeMount
			}
		)
		if err := json.Unmarshal(req.Object.Raw, &pod); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if err := text.Execute(&rendered, &pod); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		if err := yaml.Unmarshal(rendered.Bytes(), &add); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		for i := range pod.Spec.Containers {
			c := &pod.Spec.Containers[i]
			c.Env, c.VolumeMounts = append(c.Env, add.Env...), append(c.VolumeMounts, add.VolumeMounts...)
		}
		pod.Spec.Containers, pod.Spec.Volumes = append(pod.Spec.Containers, add.Containers...), append(pod.Spec.Volumes, add.Volumes...)
		edited, err := json.Marshal(&pod)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(req.Object.Raw, edited)
	}
}

// constant does as little as a webhook can. It answers every first call with the patch that was last PUT.
func constant() http.HandlerFunc {
	patches := make(chan []byte, 1)
	patches <- nil
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body that is cut short gets an answer that the caller refuses.
		patch := <-patches
		if r.Method == http.MethodPut {
			patch = body
		}
		patches <- patch
		_, rest, _ := bytes.Cut(body, []byte(`"uid":"`))
		uid, _, _ := bytes.Cut(rest, []byte(`"`))
		answer := jsontree.AppendString([]byte(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"allowed":true,"uid":`), string(uid))
		if !bytes.Contains(body, []byte("AGENT_SOCKET")) {
			answer = append(append(append(answer, `,"patchType":"JSONPatch","patch":"`...), patch...), '"')
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(append(answer, "}}"...))
	}
}

func serveTextbook(ctx context.Context, address, certDir string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	number, err := strconv.Atoi(port)
	if err != nil {
		return err
	}
	log.SetLogger(logr.Discard())
	mux := http.NewServeMux()
	mux.Handle("/constant", constant())
	server := webhook.NewServer(webhook.Options{Host: host, Port: number, CertDir: certDir, WebhookMux: mux})
	server.Register("/mutate", &admission.Webhook{Handler: textbook()})
	return server.Start(ctx)
}
