# Values that Helm respells on their way into the ConfigMap.
replicas: 3
sharedValues: &shared
  switch: on
  word: "on"
  version: 1.10
  mode: 0755
  uid: 1000650000
  big: 1e15
  date: 2026-01-02
  nothing: null
  empty: {}
  list: [null, "", 0.5]
  10: ten
  text: "café <b> & 😀"
  long: a sentence that goes on for long enough to be folded when Helm writes it out as YAML again
helpers: |
  {{ define "image" }}example.com/shipper:3{{ end }}
templates:
  removed: null
  as-map:
    template: |
      spec:
        containers:
        - name: shipper
          image: {{ include "image" . }}
    values:
      <<: *shared
      switch: off
    description: Keys out of order
  as-text: |
    # Comments stay.
    template: |
      metadata: {labels: {a: b}}
recipes:
  fluent-bit: true
  datadog: {}
  ca-bundle: false
  otel-java: {enabled: false, apply: always}
  nginx-exporter: null
  timezone: {enabled: true, params: {zone: {default: Europe/Berlin, enum: [UTC, Europe/Berlin]}}}
  http-proxy: {params: {url: "http://proxy:3128", noProxy: [a, b]}, values: {noProxy: []}}
  cloud-sql-proxy:
    priority: 0
    params: {port: 3306, privateIP: false}
    values: {resources: {limits: {memory: 1Gi}}, securityContext: {readOnlyRootFilesystem: false}}
  oauth2-proxy:
    values: {extraArgs: null, resources: null, securityContext: {runAsUser: null, seLinuxOptions: {level: s0, user: null}}}
  vault-agent: {values: {audience: null, resources: {limits: null}}}
