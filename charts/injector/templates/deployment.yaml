{{- $name := include "injector.name" . -}}
{{- $ports := .Values.ports -}}
{{- $mountsTLS := ne .Values.certificates.source "selfManaged" -}}
{{- $registryCAs := (.Values.imageConfig).caConfigMap -}}
{{- if ne (list (int $ports.webhook) (int $ports.health) (int $ports.metrics) | uniq | len) 3 -}}
  {{- fail "ports.webhook, ports.health and ports.metrics must differ" -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "injector.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas | int }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- if .Values.hostNetwork }}
      {{- /* An extra pod would wait for a node whose ports are free. */}}
      maxSurge: 0
      maxUnavailable: 1
      {{- else }}
      maxSurge: 1
      maxUnavailable: 0
      {{- end }}
  selector:
    matchLabels:
      {{- include "injector.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "injector.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- /* The variables of a Service named injector would look like settings. */}}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 35 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with index $.Values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
      {{- $own := dict "matchLabels" (include "injector.selectorLabels" $ | fromYaml) }}
      {{- range . }}
      {{- set (deepCopy .) "labelSelector" (.labelSelector | default $own) | list | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
      - name: injector
        image: "{{ .Values.image.repository }}:{{ include "injector.release" . }}"
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        {{- range concat (include "injector.args" . | fromYamlArray) .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        {{- /* Not a flag, which an older image would refuse. */}}
        - {name: INJECTOR_RELEASE, value: {{ include "injector.release" . | quote }}}
        {{- if $registryCAs }}
        - {name: SSL_CERT_DIR, value: /etc/injector/registry-cas}
        {{- end }}
        {{- with concat (include "injector.memoryEnv" . | fromYamlArray) .Values.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - {name: webhook, containerPort: {{ $ports.webhook | int }}}
        - {name: health, containerPort: {{ $ports.health | int }}}
        - {name: metrics, containerPort: {{ $ports.metrics | int }}}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 2
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 10
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          {{- toYaml .Values.securityContext | nindent 10 }}
      {{- if or $mountsTLS $registryCAs }}
        volumeMounts:
        {{- if $mountsTLS }}
        - {name: tls, mountPath: /etc/injector/tls, readOnly: true}
        {{- end }}
        {{- if $registryCAs }}
        - {name: registry-cas, mountPath: /etc/injector/registry-cas, readOnly: true}
        {{- end }}
      volumes:
      {{- if $mountsTLS }}
      - name: tls
        secret:
          secretName: {{ include "injector.tlsSecret" . | quote }}
      {{- end }}
      {{- with $registryCAs }}
      - {name: registry-cas, configMap: {name: {{ quote . }}}}
      {{- end }}
      {{- end }}
