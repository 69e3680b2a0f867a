description: Ship the log files that the application writes, with Fluent Bit
apply: onRequest
priority: -10
values:
  image: cr.fluentbit.io/fluent/fluent-bit:5.1.1
  # A Fluent Bit output and its properties, such as forward with host and port.
  output: stdout
  outputProperties: {}
  # Fluent Bit stops reading when it is told to stop, so it gets this long to find the last files.
  stopDelaySeconds: 5
  resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 128Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  dir: {default: /var/log/app, pattern: "(/[-._A-Za-z0-9]+)+", description: The folder that the application writes to}
  files: {default: "*.log", pattern: "[-*?._A-Za-z0-9]+", description: The files in it to follow}
  cpu: {type: quantity, description: The CPU request of its container}
  memory: {type: quantity, description: The memory request}
  cpuLimit: {type: quantity, description: The CPU limit}
  memoryLimit: {type: quantity, description: The memory limit}
template: |
  {{- $grace := ternary (get .Pod.spec "terminationGracePeriodSeconds") 30 (hasKey .Pod.spec "terminationGracePeriodSeconds") }}
  {{- /* Half of the grace period is left for sending. */}}
  {{- $delay := min (.Values.stopDelaySeconds | default 0) (div $grace 2) }}
  spec:
    initContainers:
    - name: fluent-bit
      image: {{ .Values.image }}
      restartPolicy: Always
      command: [/fluent-bit/bin/fluent-bit]
      args:
      - --input=tail
      - --tag={{ .Namespace.name }}.{{ .Workload.name }}
      - --prop=path=/logs/{{ .Params.files }}
      - --prop=db=/state/tail.db
      - --prop=read_from_head=true
      - --prop=refresh_interval=1
      - --prop=skip_long_lines=true
      - --prop=mem_buf_limit=16MB
      - --output={{ .Values.output }}
      - --match=*
      {{- range $key, $value := .Values.outputProperties }}
      - --prop={{ $key }}={{ $value }}
      {{- end }}
      {{- if gt $delay 0 }}
      lifecycle: {preStop: {sleep: {seconds: {{ $delay }} }}}
      {{- end }}
      volumeMounts:
      - {name: fluent-bit-logs, mountPath: /logs, readOnly: true}
      - {name: fluent-bit-state, mountPath: /state}
      resources: {{- include "recipe.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes:
    - {name: fluent-bit-logs, emptyDir: {}}
    - {name: fluent-bit-state, emptyDir: {}}
  appContainers:
  - volumeMounts:
    - {name: fluent-bit-logs, mountPath: {{ .Params.dir }} }

  {{- /* The rest is the same in every recipe with a container: it lays the four parameters over values.resources.
         A request above the limit takes the limit up with it, and a limit below the request takes the request down. */}}
  {{- define "recipe.resources" }}
  {{- $requests := .Values.resources.requests | default dict }}
  {{- $limits := .Values.resources.limits | default dict }}
  {{- range $side, $values := dict "requests" $requests "limits" $limits }}
  {{ $side }}:
    {{- omit $values "cpu" "memory" | toYaml | nindent 2 }}
    {{- range $name := list "cpu" "memory" }}
    {{- $request := get $.Params $name }}
    {{- $limit := get $.Params (print $name "Limit") }}
    {{- $low := $request | default (get $requests $name | toString) | include "recipe.number" | float64 }}
    {{- $high := $limit | default (get $limits $name | toString) | include "recipe.number" | float64 }}
    {{- $follows := ternary (print $request $limit) "" (and (gt $high 0.0) (gt $low $high)) }}
    {{- with coalesce (ternary $request $limit (eq $side "requests")) $follows (get $values $name | toString) }}
    {{ $name }}: {{ . }}
    {{- end }}
    {{- end }}
  {{- end }}
  claims: {{ .Values.resources.claims | default list | toJson }}
  {{- end }}
  {{- define "recipe.number" }}
    {{- $units := dict "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 0x1p10 "Mi" 0x1p20 "Gi" 0x1p30 "Ti" 0x1p40 }}
    {{- $unit := regexFind "[A-Za-z]*$" . }}
    {{- mulf (trimSuffix $unit . | default 0) (get $units $unit | default 1) }}
  {{- end }}
