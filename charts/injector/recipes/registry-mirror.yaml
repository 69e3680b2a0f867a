description: Pull every container's image through a mirror
match: {hostNetwork: true, os: [linux, windows]}
values:
  # Such as {from: docker.io, to: mirror.example.com/hub}. The first that matches an image counts.
  mirrors: []
  # For the mirrors. A pod's own pull secrets are for the registries that it named.
  pullSecrets: []
template: |
  {{- if .Values.mirrors }}
  spec:
    imagePullSecrets:
    {{- range .Values.pullSecrets }}
    - name: {{ . }}
    {{- end }}
  appContainers:
  - include: [init, injected]
    imageRewrite: {{ toJson .Values.mirrors }}
  {{- end }}
