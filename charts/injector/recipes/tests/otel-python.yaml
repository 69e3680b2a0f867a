kind: Test
name: names the service as the pod asks
templates: ../otel-python.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: otel-python
      sidecar.injector/otel-python.serviceName: checkout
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
        sidecar.injector/templates: otel-python
        sidecar.injector/otel-python.serviceName: checkout
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        volumeMounts:
        - name: injector-otel-python
          mountPath: /otel-python
          readOnly: true
        env:
        - name: PYTHONPATH
          value: /otel-python/opentelemetry/instrumentation/auto_instrumentation:/otel-python
        - name: OTEL_EXPORTER_OTLP_PROTOCOL
          value: http/protobuf
        - name: OTEL_EXPORTER_OTLP_ENDPOINT
          value: http://localhost:4318
        - name: OTEL_SERVICE_NAME
          value: checkout
        - name: OTEL_POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: OTEL_RESOURCE_ATTRIBUTES
          value: k8s.namespace.name=default,k8s.pod.name=$(OTEL_POD_NAME)
      initContainers:
      - name: otel-python
        image: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.64b0
        command:
        - cp
        - -r
        - /autoinstrumentation/.
        - /otel-python
        volumeMounts:
        - name: injector-otel-python
          mountPath: /otel-python
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 50m
            memory: 64Mi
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
      volumes:
      - name: injector-otel-python
        emptyDir: {}
