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
  {{- /* A container that asks for root or privileges can never pass, and these settings would only break it. */}}
  {{- $exempt := list }}
  {{- range concat (.Pod.spec.initContainers | default list) .Pod.spec.containers }}
    {{- $own := .securityContext | default dict }}
    {{- $user := get $own "runAsUser" | toString | default (get ($.Pod.spec.securityContext | default dict) "runAsUser" | toString) }}
    {{- $added := $own.capabilities.add | default list }}
    {{- if or $own.privileged (eq $user "0") (has "SYS_ADMIN" $added) (has "CAP_SYS_ADMIN" $added) }}
      {{- $exempt = append $exempt .name }}
    {{- end }}
  {{- end }}
  {{- $defaults := .Values.securityContext }}
  {{- with .Params.runAsUser }}
    {{- $defaults = mergeOverwrite $defaults (dict "runAsUser" .) }}
  {{- end }}
  appContainers:
  - include: [init, injected]
    exclude: {{ toJson $exempt }}
    securityContext: {{ toJson $defaults }}
