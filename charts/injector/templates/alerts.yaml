{{- if .Values.alerts.enabled }}
{{- $name := include "injector.name" . }}
{{- $own := printf "job=%q, namespace=%q" $name .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "injector.labels" . | fromYaml) .Values.alerts.labels | toYaml | nindent 4 }}
spec:
  groups:
  - name: injector
    rules:
    - alert: InjectorDown
      expr: absent(injector_ready{ {{- $own -}} } == 1)
      for: 2m
      {{- /* What is absent has no labels to pass on. */}}
      labels: {severity: critical, namespace: {{ .Release.Namespace | quote }}, job: {{ $name | quote }}}
      annotations:
        summary: No replica of {{ $name }} is ready, so no pod can be injected.
    - alert: InjectorTemplateBroken
      expr: max by (namespace, job) (injector_template_errors{ {{- $own -}} }) > 0
      for: 2m
      labels: {severity: warning}
      annotations:
        summary: A template of {{ $name }} does not load. Running replicas keep its last good version; new ones have none.
    - alert: InjectorTemplatesVanished
      expr: >-
        max by (namespace, job) (injector_templates_loaded{ {{- $own -}} } and injector_ready{ {{- $own -}} } == 1) == 0
        {{- /* A release without templates of its own may be meant to have none. */}}
        {{- if not (omit (include "injector.files" . | fromJson) "_values.yaml" "_helpers.tpl") }}
        and max by (namespace, job) (max_over_time(injector_templates_loaded{ {{- $own -}} }[1d])) > 0
        {{- end }}
      for: 2m
      labels: {severity: critical}
      annotations:
        summary: {{ $name }} has no templates left, so pods start with nothing injected.
    - alert: InjectorWatchFailing
      expr: max by (namespace, job, resource) (injector_watch_failing_seconds{ {{- $own -}} }) > 120
      for: 3m
      labels: {severity: warning}
      annotations:
        summary: {{ $name }} cannot watch {{ `{{ $labels.resource }}` }}, and goes on with those that it last saw.
    - alert: InjectorTemplateFailing
      expr: sum by (namespace, job, template) (rate(injector_template_decisions_total{ {{- $own }}, outcome="failed"}[5m])) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: {{ `The template {{ $labels.template }} keeps failing for some pods.` }}
    {{- /*
    The window is longer than the 17 minutes that a ReplicaSet may wait between tries. The least
    number keeps one person's mistake in a quiet cluster from being a high share.
    */}}
    {{- $denials := printf `sum by (namespace, job, route) (increase(injector_requests_total{%s, outcome="denied", reason!="broken-templates"}[20m]))` $own }}
    - alert: InjectorDenyingPods
      expr: >-
        ({{ $denials }} >= 5)
        / sum by (namespace, job, route) (increase(injector_requests_total{ {{- $own -}} }[20m])) > 0.2
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: {{ $name }} denies more than a fifth of the reviews on /{{ `{{ $labels.route }}` }}.
    - alert: InjectorRequestsFailing
      expr: sum by (namespace, job) (rate(injector_requests_total{ {{- $own }}, outcome="error"}[5m])) > 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: {{ $name }} keeps ending reviews without a verdict.
    - alert: InjectorSlow
      expr: histogram_quantile(0.99, sum by (namespace, job, le) (rate(injector_request_duration_seconds_bucket{ {{- $own -}} }[5m]))) > {{ divf .Values.webhook.timeoutSeconds 4 | minf 1 }}
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: The slowest reviews of {{ $name }} take a good part of the API server's timeout.
    - alert: InjectorCertificateExpiring
      expr: min by (namespace, job) (injector_certificate_expiry_timestamp_seconds{ {{- $own -}} } > 0) - time() < 7 * 86400
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The serving certificate of {{ $name }} expires within a week.
{{- end }}
