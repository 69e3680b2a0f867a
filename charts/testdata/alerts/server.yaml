# values: {}
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: one replica is lost, and then the other
  interval: 1m
  input_series:
  - series: 'injector_ready{job="injector", namespace="platform", pod="a"}'
    values: 1x5 0x20
  - series: 'injector_ready{job="injector", namespace="platform", pod="b"}'
    values: 1x10 stale
  alert_rule_test:
  - {eval_time: 10m, alertname: InjectorDown, exp_alerts: []}
  - eval_time: 15m
    alertname: InjectorDown
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: critical}
      exp_annotations: {summary: "No replica of injector is ready, so no pod can be injected."}

- name: an edit breaks a template
  interval: 1m
  input_series:
  - series: 'injector_template_errors{job="injector", namespace="platform", pod="a"}'
    values: 0x5 1x10
  alert_rule_test:
  - {eval_time: 5m, alertname: InjectorTemplateBroken, exp_alerts: []}
  - eval_time: 10m
    alertname: InjectorTemplateBroken
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: warning}
      exp_annotations: {summary: "A template of injector does not load. Running replicas keep its last good version; new ones have none."}

- name: the templates vanish, and the replica is then replaced
  interval: 1m
  input_series:
  - series: 'injector_templates_loaded{job="injector", namespace="platform", pod="a"}'
    values: 3x5 0x5 stale
  - series: 'injector_ready{job="injector", namespace="platform", pod="a"}'
    values: 1x11 stale
  - series: 'injector_templates_loaded{job="injector", namespace="platform", pod="b"}'
    values: _x11 0x30
  - series: 'injector_ready{job="injector", namespace="platform", pod="b"}'
    values: _x11 1x30
  alert_rule_test:
  - {eval_time: 5m, alertname: InjectorTemplatesVanished, exp_alerts: []}
  - eval_time: 10m
    alertname: InjectorTemplatesVanished
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: critical}
      exp_annotations: {summary: "injector has no templates left, so pods start with nothing injected."}
  - eval_time: 40m
    alertname: InjectorTemplatesVanished
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: critical}
      exp_annotations: {summary: "injector has no templates left, so pods start with nothing injected."}

- name: there have never been templates
  interval: 1m
  input_series:
  - series: 'injector_templates_loaded{job="injector", namespace="platform", pod="a"}'
    values: 0x20
  - series: 'injector_ready{job="injector", namespace="platform", pod="a"}'
    values: 1x20
  alert_rule_test:
  - {eval_time: 20m, alertname: InjectorTemplatesVanished, exp_alerts: []}

- name: one watch fails for a minute, and another for good
  interval: 1m
  input_series:
  - series: 'injector_watch_failing_seconds{job="injector", namespace="platform", pod="a", resource="namespaces"}'
    values: 0 30 90 0x20
  - series: 'injector_watch_failing_seconds{job="injector", namespace="platform", pod="a", resource="configmaps"}'
    values: 0x5 30+60x20
  alert_rule_test:
  - {eval_time: 6m, alertname: InjectorWatchFailing, exp_alerts: []}
  - eval_time: 15m
    alertname: InjectorWatchFailing
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: warning, resource: configmaps}
      exp_annotations: {summary: "injector cannot watch configmaps, and goes on with those that it last saw."}

- name: a template keeps failing
  interval: 1m
  input_series:
  - series: 'injector_template_decisions_total{job="injector", namespace="platform", template="logs", outcome="failed"}'
    values: 0+1x30
  - series: 'injector_template_decisions_total{job="injector", namespace="platform", template="proxy", outcome="applied"}'
    values: 0+9x30
  alert_rule_test:
  - {eval_time: 10m, alertname: InjectorTemplateFailing, exp_alerts: []}
  - eval_time: 20m
    alertname: InjectorTemplateFailing
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: warning, template: logs}
      exp_annotations: {summary: "The template logs keeps failing for some pods."}

- name: a namespace asks for a template that is gone
  interval: 1m
  input_series:
  - series: 'injector_requests_total{job="injector", namespace="platform", route="mutate", outcome="patched", reason=""}'
    values: 0+4x60
  - series: 'injector_requests_total{job="injector", namespace="platform", route="mutate", outcome="denied", reason="unknown-template"}'
    values: 0x20 3+3x40
  - series: 'injector_requests_total{job="injector", namespace="platform", route="validate", outcome="allowed", reason=""}'
    values: 0+40x60
  alert_rule_test:
  - {eval_time: 20m, alertname: InjectorDenyingPods, exp_alerts: []}
  - eval_time: 45m
    alertname: InjectorDenyingPods
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: warning, route: mutate}
      exp_annotations: {summary: "injector denies more than a fifth of the reviews on /mutate."}

- name: a few denials among many pods, one in a quiet hour, and refused ConfigMaps
  interval: 1m
  input_series:
  - series: 'injector_requests_total{job="injector", namespace="platform", route="mutate", outcome="patched", reason=""}'
    values: 0+50x60
  - series: 'injector_requests_total{job="injector", namespace="platform", route="mutate", outcome="denied", reason="parameter"}'
    values: 0+2x60
  - series: 'injector_requests_total{job="injector", namespace="platform", route="validate", outcome="denied", reason="image"}'
    values: 0x10 1x50
  - series: 'injector_requests_total{job="injector", namespace="platform", route="validate", outcome="denied", reason="broken-templates"}'
    values: 0x40 1+1x20
  alert_rule_test:
  - {eval_time: 25m, alertname: InjectorDenyingPods, exp_alerts: []}
  - {eval_time: 60m, alertname: InjectorDenyingPods, exp_alerts: []}

- name: reviews end without a verdict
  interval: 1m
  input_series:
  - series: 'injector_requests_total{job="injector", namespace="platform", route="mutate", outcome="error", reason="overloaded"}'
    values: 0+1x20
  alert_rule_test:
  - {eval_time: 5m, alertname: InjectorRequestsFailing, exp_alerts: []}
  - eval_time: 15m
    alertname: InjectorRequestsFailing
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: warning}
      exp_annotations: {summary: "injector keeps ending reviews without a verdict."}

- name: a tenth of the reviews become slow
  interval: 1m
  input_series:
  - series: 'injector_request_duration_seconds_bucket{job="injector", namespace="platform", le="0.5"}'
    values: 0+100x15 1590+90x20
  - series: 'injector_request_duration_seconds_bucket{job="injector", namespace="platform", le="2.5"}'
    values: 0+100x36
  - series: 'injector_request_duration_seconds_bucket{job="injector", namespace="platform", le="+Inf"}'
    values: 0+100x36
  alert_rule_test:
  - {eval_time: 15m, alertname: InjectorSlow, exp_alerts: []}
  - eval_time: 35m
    alertname: InjectorSlow
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: warning}
      exp_annotations: {summary: "The slowest reviews of injector take a good part of the API server's timeout."}

- name: one replica has no certificate yet, and the other has a week and ten minutes left
  interval: 1m
  input_series:
  - series: 'injector_certificate_expiry_timestamp_seconds{job="injector", namespace="platform", pod="a"}'
    values: 0x40
  - series: 'injector_certificate_expiry_timestamp_seconds{job="injector", namespace="platform", pod="b"}'
    values: 605400x40
  alert_rule_test:
  - {eval_time: 20m, alertname: InjectorCertificateExpiring, exp_alerts: []}
  - eval_time: 30m
    alertname: InjectorCertificateExpiring
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: warning}
      exp_annotations: {summary: "The serving certificate of injector expires within a week."}
