{{- if (.Values.controller).enabled }}
{{- $name := include "injector.name" . }}
{{- $ports := .Values.ports }}
{{- $own := include "injector.controllerValues" . | fromYaml }}
{{- /*
The controller fills the record. Since the chart says nothing of its content, an upgrade or a rollback
leaves that alone. The controller makes its own lease: Argo CD would not apply one.
*/}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-record
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "injector.controllerLabels" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "injector.controllerMetadata" . | nindent 2 }}
spec:
  replicas: {{ $own.replicas | int }}
  selector:
    matchLabels:
      {{- include "injector.controllerSelectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "injector.controllerLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "injector.controllerName" . }}
      enableServiceLinks: false
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with index $.Values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- /* Rules about other pods are meant for the server's. */}}
      {{- with (.Values.affinity).nodeAffinity }}
      affinity:
        nodeAffinity:
          {{- toYaml . | nindent 10 }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
      - name: controller
        {{- with .Values.image }}
        image: "{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
        imagePullPolicy: {{ .pullPolicy }}
        {{- end }}
        args:
        - controller
        - --health-listen=:{{ $ports.health | int }}
        - --metrics-listen=:{{ $ports.metrics | int }}
        - --injector-namespace={{ .Release.Namespace }}
        - --webhook-configuration={{ $name }}
        - --parallel={{ $own.parallel | int }}
        {{- if $own.argoRollouts }}
        - --argo-rollouts
        {{- end }}
        - --log-level={{ .Values.log.level }}
        - --log-format={{ .Values.log.format }}
        {{- with include "injector.memoryEnv" (dict "Values" $own) }}
        env:
        {{- . | nindent 8 }}
        {{- end }}
        ports:
        - {name: health, containerPort: {{ $ports.health | int }}}
        - {name: metrics, containerPort: {{ $ports.metrics | int }}}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 10
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          {{- toYaml $own.resources | nindent 10 }}
        securityContext:
          {{- toYaml .Values.securityContext | nindent 10 }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "injector.controllerMetadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "injector.controllerSelectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
  - ports: [{protocol: TCP, port: {{ $ports.metrics | int }}}]
    {{- with .Values.networkPolicy.metricsFrom }}
    from:
    {{- toYaml . | nindent 4 }}
    {{- end }}
  egress:
  {{- toYaml .Values.networkPolicy.egress | nindent 2 }}
{{- end }}
{{- else }}
{{- with (include "injector.record" . | fromJson).candidates }}
{{- fail (printf "controller.enabled cannot be switched off while an edit of %s is staged or rolled back, since that text would go live. Let the change finish, or put the stable text back, and upgrade again once injector rollout status says stable." (join ", " .)) }}
{{- end }}
{{- end }}
