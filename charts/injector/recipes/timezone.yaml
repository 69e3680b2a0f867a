description: Set the time zone, for images that have the zone database
params:
  zone: {default: UTC, pattern: "[A-Za-z][-+_A-Za-z0-9]*(/[-+_A-Za-z0-9]+){0,2}", description: A name such as Europe/Berlin}
template: |
  appContainers:
  - include: [init]
    env: [{name: TZ, value: {{ .Params.zone }} }]
    {{- if not .Required }}
    {{- /* TZ would beat the zone that a container mounts. */}}
    exclude: {{ include "injector.mounting" (list .Pod.spec "/etc/localtime") | splitList "," | compact | toJson }}
    {{- end }}
