kind: Test
name: names the service as the pod asks
templates: ../otel-nodejs.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: otel-nodejs
      sidecar.injector/otel-nodejs.serviceName: checkout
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
        sidecar.injector/templates: otel-nodejs
        sidecar.injector/otel-nodejs.serviceName: checkout
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        volumeMounts:
        - name: injector-otel-nodejs
          mountPath: /otel-nodejs
          readOnly: true
        env:
        - name: NODE_OPTIONS
          value: --require /otel-nodejs/autoinstrumentation.js
        - name: OTEL_METRICS_EXPORTER
          value: otlp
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
      - name: otel-nodejs
        image: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.78.0
        command:
        - cp
        - -r
        - /autoinstrumentation/.
        - /otel-nodejs
        volumeMounts:
        - name: injector-otel-nodejs
          mountPath: /otel-nodejs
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
      - name: injector-otel-nodejs
        emptyDir: {}
