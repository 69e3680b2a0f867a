//go:build node

package node_test

import (
	"testing"

	"github.com/injector/injector/internal/testbed/node"
)

func TestProgramsGetTheirFilesAndAPodsTextAsTyped(t *testing.T) {
	t.Parallel()
	push(t, "example.com/file-reader:1", node.Image{User: "1000", Files: map[string]string{"/etc/reader/own.conf": "from the image\n"}})
	r := install(t, `
templates:
  reader:
    params: {team: {default: none}}
    template: |
      spec:
        containers:
        - name: reader
          image: example.com/file-reader:1
          command: [/opt/start.sh, "--team={{ .Params.team }}", --token=$(TOKEN)]
          env: [{name: TOKEN, value: secret}]
          files:
          - path: /opt/start.sh
            mode: 0755
            content: |
              #!/bin/sh
              cat /etc/reader/reader.conf /etc/reader/own.conf
              echo "$@"
              echo done
              trap exit TERM; sleep 3600 & wait
          - path: /etc/reader/reader.conf
            content: |
              team: {{ .Params.team | toJson }}
              greeting: "grüß $HOME"
      appContainers:
      - files: [{path: /etc/motd, content: hello}]
`)
	pod := r.apps.start(t, `
apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations: {sidecar.injector/reader.team: "$(TOKEN) $$"}
spec:
  containers: [{name: app, image: "`+appImage+`"}]
`)
	const want = "team: \"$(TOKEN) $$\"\ngreeting: \"grüß $HOME\"\nfrom the image\n--team=$(TOKEN) $$ --token=secret\ndone\n"
	same(t, "what the sidecar reads", r.apps.awaitLogs(t, pod.Name, "reader", "done"), want)
	same(t, "the application's file", r.apps.exec(t, pod.Name, "app", "cat /etc/motd; stat -c ' %a' /etc/motd"), "hello 644\n")
}
