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
      labels: {severity: critical}
      annotations:
        summary: No replica of {{ $name }} is ready, so no pod can be injected.
    - alert: InjectorTemplateBroken
      expr: max(injector_template_errors{ {{- $own -}} }) > 0
      for: 2m
      labels: {severity: warning}
      annotations:
        summary: A template of {{ $name }} does not load. Running replicas keep its last good version; new ones stay unready.
    - alert: InjectorTemplateFailing
      expr: sum by (template) (rate(injector_template_decisions_total{ {{- $own }}, outcome="failed"}[5m])) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: {{ `The template {{ $labels.template }} keeps failing for some pods.` }}
    - alert: InjectorRequestsFailing
      expr: sum(rate(injector_requests_total{ {{- $own }}, outcome="error"}[5m])) > 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: {{ $name }} keeps ending reviews without a verdict.
    - alert: InjectorSlow
      expr: histogram_quantile(0.99, sum by (le) (rate(injector_request_duration_seconds_bucket{ {{- $own -}} }[5m]))) > {{ divf .Values.webhook.timeoutSeconds 4 | minf 1 }}
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: The slowest reviews of {{ $name }} take a good part of the API server's timeout.
    - alert: InjectorCertificateExpiring
      expr: min(injector_certificate_expiry_timestamp_seconds{ {{- $own -}} } > 0) - time() < 7 * 86400
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The serving certificate of {{ $name }} expires within a week.
{{- end }}
