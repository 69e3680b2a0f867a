override: [spec.terminationGracePeriodSeconds]
template: |
  metadata:
    labels: {team: {{ .Namespace.labels.team }} }
  spec:
    terminationGracePeriodSeconds: 60
    initContainers:
    - {name: shipper, image: "example.com/shipper:3", restartPolicy: Always}
    volumes: [{name: logs, emptyDir: {}}]
    tolerations: [{key: logs, operator: Exists}]
    hostAliases: [{ip: 192.0.2.1, hostnames: [logs]}]
  appContainers:
  - workingDir: /work
    volumeMounts: [{name: logs, mountPath: /logs}]
    imageRewrite: [{from: docker.io, to: mirror.example.com}]
    wrapCommand: [/env, --]
    env:
    - {name: LOG_DIR, value: /logs}
    - {name: OPTS, value: -agent, mode: append}
    - {name: EMPTY, value: -agent, mode: append}
    - {name: SOURCED, value: -agent, mode: append}
    - {name: ABSENT, value: -agent, mode: append}
