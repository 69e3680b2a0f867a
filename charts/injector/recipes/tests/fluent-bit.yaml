kind: Test
name: follows the folder that the pod names
templates: ../fluent-bit.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: fluent-bit
      sidecar.injector/fluent-bit.dir: /srv/logs
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
      annotations:
        sidecar.injector/templates: fluent-bit
        sidecar.injector/fluent-bit.dir: /srv/logs
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        volumeMounts:
        - name: injector-fluent-bit-logs
          mountPath: /srv/logs
      initContainers:
      - name: fluent-bit
        image: cr.fluentbit.io/fluent/fluent-bit:5.1.1
        restartPolicy: Always
        command:
        - /fluent-bit/bin/fluent-bit
        args:
        - --input=tail
        - --tag=default.web
        - --prop=path=/logs/*.log
        - --prop=db=/state/tail.db
        - --prop=read_from_head=true
        - --prop=refresh_interval=1
        - --prop=skip_long_lines=true
        - --prop=mem_buf_limit=16MB
        - --output=stdout
        - --match=*
        volumeMounts:
        - mountPath: /logs
          name: injector-fluent-bit-logs
          readOnly: true
        - name: injector-fluent-bit-state
          mountPath: /state
        resources:
          limits:
            memory: 128Mi
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile:
            type: RuntimeDefault
        lifecycle:
          preStop:
            sleep:
              seconds: 5
      volumes:
      - name: injector-fluent-bit-state
        emptyDir: {}
      - name: injector-fluent-bit-logs
        emptyDir: {}
---
kind: Test
name: only on request
templates: ../fluent-bit.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  unchanged: true
