description: Ship the log files that the application writes, with Fluent Bit
apply: onRequest
priority: -10
position: {after: [istio-proxy, linkerd-proxy]}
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
  dir: {default: /var/log/app, pattern: '(/\.?[-_A-Za-z0-9][-._A-Za-z0-9]*)+', description: The folder that the application writes to}
  files: {default: "*.log", pattern: "[-*?._A-Za-z0-9]+", description: The files in it to follow}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
template: |
  {{- $grace := dig "terminationGracePeriodSeconds" 30 .Pod.spec }}
  {{- /* Half of the grace period is left for sending. */}}
  {{- $delay := min (.Values.stopDelaySeconds | default 0) (div $grace 2) }}
  {{- if regexMatch "^/(bin|etc|lib|lib64|sbin|usr|var|(dev|proc|sys)(/.*)?)$" .Params.dir }}
    {{- fail "the parameter dir is a folder of the system's, which an empty volume would hide; name the application's log folder" }}
  {{- end }}

  {{- /* A container with a volume at or above the folder writes its logs there, so Fluent Bit reads that. The others get a new one. */}}
  {{- $mounts := list }}
  {{- $paths := list }}
  {{- $env := list }}
  {{- $lacking := list }}
  {{- $empty := dict "name" "injector-fluent-bit-logs" "mountPath" .Params.dir }}
  {{- /* A required container must stay the same when a mesh adds its proxy after us, so it reads the new volume in any case. */}}
  {{- if .Required }}
    {{- $mounts = list (pick $empty "name") }}
    {{- $paths = list (print "/logs/" .Params.files | clean) }}
  {{- end }}
  {{- range $container := .Pod.spec.containers }}
    {{- $mount := $empty }}
    {{- $nearest := "" }}
    {{- range .volumeMounts }}
      {{- $folder := print (clean .mountPath | trimSuffix "/") "/" }}
      {{- if and (hasPrefix $folder (print $.Params.dir "/")) (gt (len $folder) (len $nearest)) }}
        {{- $mount = . }}
        {{- $nearest = $folder }}
      {{- end }}
    {{- end }}
    {{- if deepEqual $mount $empty }}
      {{- $lacking = append $lacking .name }}
    {{- end }}
    {{- $source := pick $mount "name" "subPath" "subPathExpr" }}
    {{- with $expression := $mount.subPathExpr }}
      {{- /* Containers may differ on a variable, so a plain value is filled in. From the last to the first, as one may use an earlier one. */}}
      {{- range reverse ($container.env | default list) }}
        {{- if not .valueFrom }}
          {{- $expression = replace (printf "$(%s)" .name) (.value | default "") $expression }}
        {{- end }}
      {{- end }}
      {{- range regexFindAll `\$\([^)]+\)` $expression -1 }}
        {{- $variable := index (byName $container.env) (trimAll "$()" .) }}
        {{- $env = append $env (required "the log volume's subPathExpr has a variable that is not in the container's env; put it there" $variable) | uniq }}
      {{- end }}
      {{- $source = dict "name" $mount.name "subPathExpr" $expression }}
    {{- end }}
    {{- /* Containers that share a volume must not get their lines shipped twice. */}}
    {{- $mounts = append $mounts $source | uniq }}
    {{- range $index, $other := $mounts }}
      {{- if deepEqual $other $source }}
        {{- $below := trimPrefix (clean $mount.mountPath) $.Params.dir }}
        {{- $paths = append $paths (printf "/logs%s/%s/%s" (ternary (toString $index) "" (gt $index 0)) $below $.Params.files | clean) | uniq }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- if gt (len $env) (len (byName $env)) }}
    {{- fail "two containers take a variable of their log volume's subPathExpr from different sources; give it another name in one" }}
  {{- end }}
  spec:
    initContainers:
    - name: fluent-bit
      image: {{ .Values.image }}
      restartPolicy: Always
      command: [/fluent-bit/bin/fluent-bit]
      args:
      - --input=tail
      - --tag={{ .Namespace.name }}.{{ .Workload.name }}
      - --prop=path={{ join "," $paths }}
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
      env: {{ toJson $env }}
      volumeMounts:
      {{- range $index, $source := $mounts }}
      - {{ dict "mountPath" (print "/logs" (ternary (toString $index) "" (gt $index 0))) "readOnly" true | merge $source | toJson }}
      {{- end }}
      - {name: injector-fluent-bit-state, mountPath: /state}
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes:
    - {name: injector-fluent-bit-state, emptyDir: {}}
  {{- if or $lacking .Required }}
    - {name: injector-fluent-bit-logs, emptyDir: {}}
  {{- end }}
  {{- if $lacking }}
  appContainers:
  - names: {{ toJson $lacking }}
    volumeMounts: [{name: injector-fluent-bit-logs, mountPath: {{ .Params.dir }} }]
  {{- end }}
