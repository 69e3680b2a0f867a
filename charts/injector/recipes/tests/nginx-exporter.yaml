kind: Test
name: reads the port that the pod names
templates: ../nginx-exporter.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: nginx-exporter
      sidecar.injector/nginx-exporter.statusPort: "8081"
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
        sidecar.injector/templates: nginx-exporter
        sidecar.injector/nginx-exporter.statusPort: "8081"
        prometheus.io/scrape: "true"
        prometheus.io/port: "9113"
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
      initContainers:
      - name: nginx-exporter
        image: nginx/nginx-prometheus-exporter:1.5.1
        restartPolicy: Always
        args:
        - --nginx.scrape-uri=http://127.0.0.1:8081/stub_status
        - --web.listen-address=:9113
        ports:
        - name: nginx-metrics
          containerPort: 9113
        resources:
          limits:
            memory: 64Mi
          requests:
            cpu: 5m
            memory: 16Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 1001
          seccompProfile:
            type: RuntimeDefault
