kind: Test
name: sends to the namespace's endpoint
templates: ../otel-collector.yaml
namespace:
  annotations:
    sidecar.injector/otel-collector.endpoint: gateway.observability:4317
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: otel-collector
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
        sidecar.injector/templates: otel-collector
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        env:
        - name: OTEL_EXPORTER_OTLP_ENDPOINT
          value: http://localhost:4318
        - name: OTEL_EXPORTER_OTLP_PROTOCOL
          value: http/protobuf
      initContainers:
      - name: otel-collector
        image: otel/opentelemetry-collector:0.158.0
        restartPolicy: Always
        args:
        - --config=env:COLLECTOR_CONFIG
        env:
        - name: COLLECTOR_CONFIG
          value: |
            receivers:
              otlp:
                protocols:
                  grpc: {endpoint: "localhost:4317"}
                  http: {endpoint: "localhost:4318"}
            processors:
              memory_limiter: {check_interval: 1s, limit_mib: 200 }
              batch: {}
            exporters:
              otlp_grpc:
                endpoint: "gateway.observability:4317"
                tls: {insecure: false }
            service:
              telemetry: {metrics: {level: none}}
              pipelines:
                traces: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_grpc]}
                metrics: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_grpc]}
                logs: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_grpc]}
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 20m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 10001
          seccompProfile:
            type: RuntimeDefault
        ports:
        - containerPort: 4317
        - containerPort: 4318
---
kind: Test
name: needs an endpoint
templates: ../otel-collector.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: otel-collector
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  denied: 'template "otel-collector": params.endpoint: a value is required; set the annotation for otel-collector.endpoint'
