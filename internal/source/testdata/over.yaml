# An environment's values, to lay over values.yaml.
sharedValues: {word: "off", list: [1], empty: {a: b}, date: null}
templates:
  as-map: {priority: 3}
  added: "template: 'metadata: {labels: {c: d}}'"
templateValues:
  as-map: {switch: true, nothing: {a: 1}, word: null}
  as-text: {tag: "1.10", gone: null, nested: {a: [1, 2]}}
  added: {a: b}
  removed: {a: b}
  fluent-bit: {output: forward, resources: {limits: {memory: null}}}
  cloud-sql-proxy: {resources: {limits: {cpu: 1}}}
  ca-bundle: {key: unused}
recipes:
  datadog: false
  otel-java: {enabled: true, unset: [securityContext.runAsUser, resources]}
  timezone: {params: {zone: {default: UTC}}}
