kind: Test
name: starts ahead of a Job's migration
templates: ../cloud-sql-proxy.yaml
input:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: report}
  spec:
    template:
      metadata:
        annotations:
          sidecar.injector/templates: cloud-sql-proxy
          sidecar.injector/cloud-sql-proxy.instance: shop:europe-west1:orders
          sidecar.injector/cloud-sql-proxy.privateIP: "true"
      spec:
        restartPolicy: Never
        initContainers:
        - {name: migrate, image: "example.com/migrate:1"}
        containers:
        - name: app
          image: example.com/app:1
          resources: {requests: {cpu: 100m}}
expect:
  object:
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: report
    spec:
      template:
        metadata:
          annotations:
            sidecar.injector/templates: cloud-sql-proxy
            sidecar.injector/cloud-sql-proxy.instance: shop:europe-west1:orders
            sidecar.injector/cloud-sql-proxy.privateIP: "true"
        spec:
          restartPolicy: Never
          initContainers:
          - name: cloud-sql-proxy
            image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.25.3
            restartPolicy: Always
            args:
            - --port=5432
            - --private-ip=true
            - --auto-iam-authn=false
            - --structured-logs
            - --exit-zero-on-sigterm
            - --health-check
            - --http-address=0.0.0.0
            - --http-port=9801
            - shop:europe-west1:orders
            ports:
            - containerPort: 5432
            - containerPort: 9801
            startupProbe:
              httpGet:
                path: /startup
                port: 9801
              periodSeconds: 1
              failureThreshold: 60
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
          - name: migrate
            image: example.com/migrate:1
          containers:
          - name: app
            image: example.com/app:1
            resources:
              requests:
                cpu: 100m
---
kind: Test
name: an instance cannot be a flag
templates: ../cloud-sql-proxy.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: cloud-sql-proxy
      sidecar.injector/cloud-sql-proxy.instance: --debug
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  denied: 'template "cloud-sql-proxy": params.instance: the pod''s annotation must match the pattern ([a-z0-9][-.a-z0-9]*:){2,3}[a-z][-a-z0-9]*: got "--debug"'
