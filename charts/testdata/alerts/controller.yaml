# values: {controller: {enabled: true, stalledAfter: 30m}}
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: a standby takes over, and is then lost too
  interval: 1m
  input_series:
  - series: 'injector_workloads{job="injector-controller", namespace="platform", pod="a", state="current"}'
    values: 9x5 stale
  - series: 'injector_workloads{job="injector-controller", namespace="platform", pod="b", state="current"}'
    values: _x8 9x12 stale
  - series: 'injector_workloads{job="injector-controller", namespace="another", pod="c", state="current"}'
    values: 9x40
  alert_rule_test:
  - {eval_time: 20m, alertname: InjectorControllerAbsent, exp_alerts: []}
  - eval_time: 35m
    alertname: InjectorControllerAbsent
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector-controller, severity: warning}
      exp_annotations: {summary: "No controller is at work, so staged edits reach no pod and nothing is rolled back."}

- name: one edit is taken back by its author, and another fails
  interval: 1m
  input_series:
  - series: 'injector_rollout_phase{job="injector-controller", namespace="platform", template="proxy", phase="rolled-back"}'
    values: 0 0 1 0x20
  - series: 'injector_rollout_phase{job="injector-controller", namespace="platform", template="logs", phase="rolled-back"}'
    values: 0x5 1x10 0x5
  alert_rule_test:
  - {eval_time: 2m, alertname: InjectorRolledBack, exp_alerts: []}
  - eval_time: 10m
    alertname: InjectorRolledBack
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector-controller, template: logs, severity: warning}
      exp_annotations: {summary: "An edit of the template logs was rolled back; injector rollout status says why."}
  - {eval_time: 20m, alertname: InjectorRolledBack, exp_alerts: []}

- name: a step begins, restarts go on for an hour while another edit waits, and then nothing moves
  interval: 1m
  input_series:
  - series: 'injector_rollout_phase{job="injector-controller", namespace="platform", template="logs", phase="progressing"}'
    values: 1x130
  - series: 'injector_rollout_phase{job="injector-controller", namespace="platform", template="proxy", phase="waiting"}'
    values: 1x80 0x49
  - series: 'injector_rollout_percent{job="injector-controller", namespace="platform", template="logs"}'
    values: 5x19 25x110
  - series: 'injector_restarts_total{job="injector-controller", namespace="platform", template="logs", result="succeeded"}'
    values: 0x39 0+1x40 40x49
  alert_rule_test:
  - {eval_time: 39m, alertname: InjectorRolloutStalled, exp_alerts: []}
  - {eval_time: 79m, alertname: InjectorRolloutStalled, exp_alerts: []}
  - eval_time: 120m
    alertname: InjectorRolloutStalled
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector-controller, template: logs, severity: warning}
      exp_annotations: {summary: "An edit of the template logs has not moved for 30m; injector rollout status says why."}

- name: an edit that has just begun is not stalled
  interval: 1m
  input_series:
  - series: 'injector_rollout_phase{job="injector-controller", namespace="platform", template="logs", phase="waiting"}'
    values: 0x60 1x20
  - series: 'injector_rollout_percent{job="injector-controller", namespace="platform", template="logs"}'
    values: 0x81
  alert_rule_test:
  - {eval_time: 80m, alertname: InjectorRolloutStalled, exp_alerts: []}

- name: workloads lack a template, and others cannot make pods
  interval: 1m
  input_series:
  - series: 'injector_workloads{job="injector-controller", namespace="platform", state="outdated"}'
    values: 7x90
  - series: 'injector_workloads{job="injector-controller", namespace="platform", state="missing"}'
    values: 0x10 2x80
  - series: 'injector_workloads{job="injector-controller", namespace="platform", state="failing"}'
    values: 1x10 0x10 1x70
  alert_rule_test:
  - {eval_time: 30m, alertname: InjectorWorkloadsFailing, exp_alerts: []}
  - {eval_time: 65m, alertname: InjectorWorkloadsMissing, exp_alerts: []}
  - eval_time: 40m
    alertname: InjectorWorkloadsFailing
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector-controller, severity: warning}
      exp_annotations: {summary: "Some workloads cannot make their next pod; injector status -A lists them."}
  - eval_time: 75m
    alertname: InjectorWorkloadsMissing
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector-controller, severity: warning}
      exp_annotations: {summary: "Some workloads run without a template that they should have; injector status -A lists them."}

- name: workloads are outdated in one template for some hours, and in another for good
  interval: 5m
  input_series:
  - series: 'injector_template_workloads{job="injector-controller", namespace="platform", template="proxy", state="outdated"}'
    values: 9x50 0x250
  - series: 'injector_template_workloads{job="injector-controller", namespace="platform", template="logs", state="outdated"}'
    values: 2x300
  alert_rule_test:
  - {eval_time: 3h, alertname: InjectorWorkloadsOutdated, exp_alerts: []}
  - eval_time: 24h30m
    alertname: InjectorWorkloadsOutdated
    exp_alerts:
    - exp_labels: {namespace: platform, job: injector-controller, template: logs, severity: warning}
      exp_annotations: {summary: "Some workloads have run an old revision of the template logs for a day; injector status -A lists them."}
