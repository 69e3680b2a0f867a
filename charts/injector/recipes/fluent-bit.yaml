description: Ship the log files that the application writes, with Fluent Bit
apply: onRequest
priority: -10
values:
  image: cr.fluentbit.io/fluent/fluent-bit:5.1.1
  # A Fluent Bit output and its properties, such as forward with host and port.
  output: stdout
  outputProperties: {}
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
template: |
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
      - --prop=refresh_interval=5
      - --prop=skip_long_lines=true
      - --prop=mem_buf_limit=16MB
      - --output={{ .Values.output }}
      - --match=*
      {{- range $key, $value := .Values.outputProperties }}
      - --prop={{ $key }}={{ $value }}
      {{- end }}
      volumeMounts:
      - {name: fluent-bit-logs, mountPath: /logs, readOnly: true}
      - {name: fluent-bit-state, mountPath: /state}
      resources: {{ toJson .Values.resources }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes:
    - {name: fluent-bit-logs, emptyDir: {}}
    - {name: fluent-bit-state, emptyDir: {}}
  appContainers:
  - volumeMounts:
    - {name: fluent-bit-logs, mountPath: {{ .Params.dir }} }
