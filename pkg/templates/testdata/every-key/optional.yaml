description: Every key that an optional template can have
apply: onRequest
match:
  kinds: [Pod]
  operations: [CREATE]
  namespaces: ["team-*"]
  namespaceSelector: {matchLabels: {tier: prod}}
  selector: {matchExpressions: [{key: app, operator: Exists}]}
  hostNetwork: true
  os: [linux, windows]
optIn: [example.com/logs=on]
optOut: [example.com/no-logs]
priority: 5
onError: skip
position: {initContainers: last, containers: first}
override: [spec.terminationGracePeriodSeconds]
combine: [spec.affinity]
rollout: {steps: [10, 100], first: {matchLabels: {tier: test}}, soak: 1m, timeout: 2m, maxFailures: 1}
lint: {accept: [no-resources]}
values: {version: 1.10, debug: No, ratio: 0.0, unread: {removed: null}}
params:
  level: {default: info, enum: [debug, info], description: Log level, annotations: [example.com/level]}
  note: {default: "a <b> & $(C)"}
  tag: {pattern: "[a-z]+", required: true, default: app}
  port: {type: int, default: 2020, min: 1024, max: 65535}
  tls: {type: bool, default: false}
  memory: {type: quantity, default: 64Mi}
  flush: {type: duration, default: 5s}
  files: {type: list, default: [a.log, b.log]}
  unset: {}
template: |
  metadata:
    annotations:
      values: {{ .Values.debug }} {{ .Values.ratio }} {{ toJson .Values.words }} {{ toJson .Values.numbers }}
      team: {{ .Namespace.labels.team | default "none" }}
  spec:
    containers:
    - {name: shipper, image: {{ include "image" . }} }
