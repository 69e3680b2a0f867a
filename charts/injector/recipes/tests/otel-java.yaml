kind: Test
name: keeps the application's own options
templates: ../otel-java.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: otel-java
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
      env:
      - {name: JAVA_TOOL_OPTIONS, value: -Xmx1g}
      - {name: OTEL_RESOURCE_ATTRIBUTES, value: team=shop}
expect:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
      annotations:
        sidecar.injector/templates: otel-java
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
        - name: OTEL_SERVICE_NAME
          value: web
        - name: OTEL_POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: JAVA_TOOL_OPTIONS
          value: -Xmx1g -javaagent:/otel-java/javaagent.jar
        - name: OTEL_RESOURCE_ATTRIBUTES
          value: team=shop,k8s.namespace.name=default,k8s.pod.name=$(OTEL_POD_NAME)
        volumeMounts:
        - name: injector-otel-java
          mountPath: /otel-java
          readOnly: true
      initContainers:
      - name: otel-java
        image: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.30.0
        command:
        - cp
        - /javaagent.jar
        - /otel-java/javaagent.jar
        volumeMounts:
        - name: injector-otel-java
          mountPath: /otel-java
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
      - name: injector-otel-java
        emptyDir: {}
