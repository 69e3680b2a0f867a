{{- if (.Values.controller).enabled }}
{{- $controller := include "injector.controllerName" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "injector.controllerService" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "injector.controllerLabels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "injector.controllerSelectorLabels" . | nindent 4 }}
  ports:
  - {name: metrics, port: {{ .Values.ports.metrics | int }}, targetPort: metrics}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $controller }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "injector.controllerLabels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "injector.controllerSelectorLabels" . | nindent 6 }}
  endpoints:
  - port: metrics
    interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
{{- if .Values.alerts.enabled }}
{{- $own := printf "job=%q, namespace=%q" (include "injector.controllerService" .) .Release.Namespace }}
{{- $window := (include "injector.controllerValues" . | fromYaml).stalledAfter }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $controller }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "injector.controllerLabels" . | fromYaml) .Values.alerts.labels | toYaml | nindent 4 }}
spec:
  groups:
  - name: injector-controller
    rules:
    {{- /* Only a leader whose last round worked has these series. */}}
    - alert: InjectorControllerAbsent
      expr: absent(injector_workloads{ {{- $own -}} })
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: No controller is at work, so staged edits reach no pod and nothing is rolled back.
    - alert: InjectorRolledBack
      expr: max by (namespace, job, template) (injector_rollout_phase{ {{- $own }}, phase="rolled-back"}) == 1
      {{- /* An edit that its author takes back has this phase too, until its pods are replaced. */}}
      for: 2m
      labels: {severity: warning}
      annotations:
        summary: {{ `An edit of the template {{ $labels.template }} was rolled back; injector rollout status says why.` }}
    - alert: InjectorRolloutStalled
      expr: |-
        max by (namespace, job, template) (injector_rollout_phase{ {{- $own }}, phase=~"waiting|progressing|paused"}) == 1
        and max by (namespace, job, template) (injector_rollout_phase{ {{- $own }}, phase=~"waiting|progressing|paused"} offset {{ $window }}) == 1
        unless on (namespace, job) sum by (namespace, job) (changes(injector_rollout_percent{ {{- $own -}} }[{{ $window }}])) > 0
        unless on (namespace, job) sum by (namespace, job) (increase(injector_restarts_total{ {{- $own -}} }[{{ $window }}])) > 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: {{ `An edit of the template {{ $labels.template }} has not moved for` }} {{ $window }}; injector rollout status says why.
    - alert: InjectorWorkloadsMissing
      expr: max by (namespace, job) (injector_workloads{ {{- $own }}, state="missing"}) > 0
      for: 1h
      labels: {severity: warning}
      annotations:
        summary: Some workloads run without a template that they should have; injector status -A lists them.
    - alert: InjectorWorkloadsOutdated
      expr: max by (namespace, job, template) (injector_template_workloads{ {{- $own }}, state="outdated"}) > 0
      for: 1d
      labels: {severity: warning}
      annotations:
        summary: {{ `Some workloads have run an old revision of the template {{ $labels.template }} for a day; injector status -A lists them.` }}
    - alert: InjectorWorkloadsFailing
      expr: max by (namespace, job) (injector_workloads{ {{- $own }}, state="failing"}) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Some workloads cannot make their next pod; injector status -A lists them.
{{- end }}
{{- end }}
