description: Give containers the requests and limits that they lack
match: {hostNetwork: true, os: [linux, windows]}
values:
  resources: {requests: {cpu: 100m, memory: 128Mi}}
params:
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
template: |
  {{- /* The containers of a pod with resources of its own share those, and their requests must not add up to more. */}}
  {{- if not .Pod.spec.resources }}
  appContainers:
  - include: [init, injected]
    resources: {{- include "injector.resources" . | nindent 4 }}
  {{- end }}
