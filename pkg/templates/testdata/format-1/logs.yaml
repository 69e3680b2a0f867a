description: Every key of the first format
apply: onRequest
match:
  kinds: [Pod]
  operations: [CREATE]
  namespaces: ["team-*"]
  namespaceSelector: {matchLabels: {tier: prod}}
  selector: {matchExpressions: [{key: app, operator: Exists}]}
  hostNetwork: true
  os: [linux, windows]
optOut: [example.com/logs]
required: false
priority: 5
onError: skip
position: {initContainers: last, containers: first}
override: [spec.terminationGracePeriodSeconds]
lint: {accept: [no-resources]}
values: {version: 1.10, retries: 3, verbose: true, paths: [/a, /b]}
params:
  level: {default: info, enum: [debug, info], description: Log level}
  tag: {pattern: "[a-z]+", required: true, default: app}
  port: {type: int, default: 2020, min: 1024, max: 65535}
  tls: {type: bool, default: false}
  memory: {type: quantity, default: 64Mi}
  flush: {type: duration, default: 5s}
  files: {type: list, default: [a.log, b.log]}
template: |
  spec:
    terminationGracePeriodSeconds: 60
    containers:
    - name: shipper
      image: {{ include "image" . }}
      args: [--level={{ .Params.level }}]
