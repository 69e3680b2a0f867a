description: Give every pod pull secrets and tolerations beside its own
match: {hostNetwork: true, os: [linux, windows]}
values:
  pullSecrets: []
  tolerations: []
template: |
  spec:
    imagePullSecrets:
    {{- range .Values.pullSecrets }}
    - name: {{ . }}
    {{- end }}
    tolerations: {{ toJson .Values.tolerations }}
