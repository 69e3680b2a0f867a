# Helm values: a sidecar that ships the files which applications write to /var/log/app.
templates:
  logs:
    description: Ship application log files
    values:
      image: busybox:1.37
    params:
      level: {default: info, enum: [debug, info, warn], description: The applications' log level}
    template: |
      spec:
        initContainers:
        - name: log-shipper
          image: {{ .Values.image }}
          restartPolicy: Always
          # As a container's first process, tail would ignore SIGTERM and hold up the end of every pod.
          command: [sh, -c, 'trap "exit 0" TERM; tail -F "$0" & wait', /logs/{{ .Workload.name }}.log]
          volumeMounts:
          - {name: logs, mountPath: /logs, readOnly: true}
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 32Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
        volumes:
        - {name: logs, emptyDir: {}}
      appContainers:
      - volumeMounts:
        - {name: logs, mountPath: /var/log/app}
        env:
        - name: LOG_FILE
          value: /var/log/app/{{ .Workload.name }}.log
        - name: LOG_LEVEL
          value: {{ .Params.level }}
