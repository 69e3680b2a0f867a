description: Keep serving for a few seconds after a pod is deleted, until traffic has moved away
match: {hostNetwork: true, os: [linux, windows]}
params:
  seconds: {type: int, default: 5, min: 0, description: How long containers wait before they are told to stop}
template: |
  {{- $grace := ternary (get .Pod.spec "terminationGracePeriodSeconds") 30 (hasKey .Pod.spec "terminationGracePeriodSeconds") }}
  {{- /* The sleep counts against the grace period. The application keeps 5 seconds of it, or half of a short one. */}}
  {{- $seconds := min .Params.seconds (max (sub $grace 5) (div $grace 2)) }}
  {{- if gt $seconds 0 }}
  appContainers:
  - lifecycle: {preStop: {sleep: {seconds: {{ $seconds }} }}}
  {{- end }}
