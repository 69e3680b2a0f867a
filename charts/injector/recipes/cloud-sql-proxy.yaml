description: Reach a Cloud SQL instance on localhost, also from migrations and Jobs
apply: onRequest
priority: -20
values:
  image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.25.3
  healthPort: 9801
  resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  instance: {required: true, pattern: "([a-z0-9][-.a-z0-9]*:){2,3}[a-z][-a-z0-9]*", description: "PROJECT:REGION:INSTANCE"}
  port: {type: int, default: 5432, min: 1024, max: 65535, description: The port on localhost}
  privateIP: {type: bool, default: false, description: Connect to the instance's private address}
  iamAuth: {type: bool, default: false, description: Log in to the database as the pod's IAM identity}
  cpu: {type: quantity, description: The CPU request of its container}
  memory: {type: quantity, description: The memory request}
  cpuLimit: {type: quantity, description: The CPU limit}
  memoryLimit: {type: quantity, description: The memory limit}
template: |
  spec:
    initContainers:
    - name: cloud-sql-proxy
      image: {{ .Values.image }}
      restartPolicy: Always
      args:
      - --port={{ .Params.port }}
      - --private-ip={{ .Params.privateIP }}
      - --auto-iam-authn={{ .Params.iamAuth }}
      - --structured-logs
      - --exit-zero-on-sigterm
      - --health-check
      - --http-address=0.0.0.0
      - --http-port={{ .Values.healthPort }}
      - {{ .Params.instance }}
      ports: [{containerPort: {{ .Values.healthPort }} }]
      # The kubelet starts the pod's own init containers only once this passes.
      startupProbe:
        httpGet: {path: /startup, port: {{ .Values.healthPort }} }
        periodSeconds: 1
        failureThreshold: 60
      resources: {{- include "recipe.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}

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
