# values: {recipes: {ca-bundle: true}}
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: the release's templates never arrive, which a starting replica does not show
  interval: 1m
  input_series:
  - series: 'injector_templates_loaded{job="injector", namespace="platform", pod="a"}'
    values: 0x20
  - series: 'injector_ready{job="injector", namespace="platform", pod="a"}'
    values: 0x10 1x10
  alert_rule_test:
  - {eval_time: 10m, alertname: InjectorTemplatesVanished, exp_alerts: []}
  - eval_time: 15m
    alertname: InjectorTemplatesVanished
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector, severity: critical}
      exp_annotations: {summary: "injector has no templates left, so pods start with nothing injected."}
