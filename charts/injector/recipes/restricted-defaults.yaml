description: Give containers the security settings that Pod Security restricted asks for
values:
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  runAsUser: {type: int, min: 1, max: 2147483647, description: "The user for containers that name none; an image that runs as root, or as a user by name, needs one"}
template: |
  {{- $defaults := .Values.securityContext }}
  {{- with .Params.runAsUser }}
    {{- $defaults = mergeOverwrite $defaults (dict "runAsUser" .) }}
  {{- end }}
  {{- /* The API server refuses a container whose seccomp profile differs from the one in this old annotation. */}}
  {{- $annotated := list }}
  {{- range $key, $_ := .Pod.metadata.annotations }}
    {{- if hasPrefix "container.seccomp.security.alpha.kubernetes.io/" $key }}
      {{- $annotated = append $annotated (base $key) }}
    {{- end }}
  {{- end }}
  appContainers:
  - include: [init, injected, debug]
    securityContext: {{ omit $defaults "seccompProfile" | toJson }}
    {{- /* A container that asks for root or privileges can never pass, and these settings would only break it. */}}
    {{- if not .Required }}
    unless: {privileged: true}
    {{- end }}
  - include: [init, injected, debug]
    securityContext: {{ pick $defaults "seccompProfile" | toJson }}
    {{- if not .Required }}
    unless: {privileged: true}
    exclude: {{ toJson $annotated }}
    {{- end }}
