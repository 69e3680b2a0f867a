{{- define "image" }}{{ .Values.registry }}/shipper:{{ .Values.version }}{{ end }}
