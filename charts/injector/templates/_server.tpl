{{/* The server's arguments, as a YAML list. Nothing here depends on the templates, so editing one restarts nothing. */}}
{{- define "injector.args" -}}
{{- $name := include "injector.name" . -}}
- serve
- --listen=:{{ .Values.ports.webhook | int }}
- --health-listen=:{{ .Values.ports.health | int }}
- --metrics-listen=:{{ .Values.ports.metrics | int }}
- --injector-namespace={{ .Release.Namespace }}
- --exclude-namespaces={{ include "injector.excluded" . | fromJsonArray | join "," }}
- --prefix={{ .Values.prefix }}
- --label={{ .Values.label }}
- --service={{ $name }}
- --webhook-configuration={{ $name }}
{{- with .Values.certificates }}
{{- if eq .source "selfManaged" }}
- --ca-secret={{ $name }}-ca
{{- else }}
- --cert-dir=/etc/injector/tls
{{- end }}
{{- end }}
{{- with .Values.allowedImages }}
{{- range . }}{{ include "injector.checkImagePrefix" . }}{{ end }}
- {{ printf "--allowed-images=%s" (join "," .) | quote }}
- --allowed-images-mode={{ $.Values.imagePolicy.mode }}
{{- end }}
{{- if (.Values.imageConfig).registries }}
- {{ printf "--image-registries=%s" (include "injector.imageRegistries" .) | quote }}
{{- end }}
{{- if (.Values.controller).enabled }}
- --controller
{{- end }}
{{- if (.Values.teamTemplates).enabled }}
- --team-templates
{{- end }}
- --shutdown-delay={{ .Values.shutdownDelaySeconds | int }}s
- --log-level={{ .Values.log.level }}
- --log-format={{ .Values.log.format }}
{{- end -}}

{{/* GOMEMLIMIT at four fifths of the memory limit, as a YAML list; the rest is for what Go's runtime does not count. */}}
{{- define "injector.memoryEnv" -}}
{{- $limit := ((.Values.resources).limits).memory -}}
{{- range .Values.extraEnv }}{{ if eq .name "GOMEMLIMIT" }}{{ $limit = "" }}{{ end }}{{ end -}}
{{- with $limit -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind `[kKMGT]i?$` (toString .) -}}
{{- $bytes := mulf (toString . | trimSuffix $unit) (get $units $unit) -}}
- {name: GOMEMLIMIT, value: {{ divf (mulf $bytes 0.8) 1048576 | int64 }}MiB}
{{- end -}}
{{- end -}}

{{/* The Secret that is mounted where the server does not make its own certificate. */}}
{{- define "injector.tlsSecret" -}}
{{- if eq .Values.certificates.source "secret" -}}
  {{- required "certificates.source: secret needs certificates.secretName" .Values.certificates.secretName -}}
{{- else -}}
  {{- include "injector.name" . }}-tls
{{- end -}}
{{- end -}}
