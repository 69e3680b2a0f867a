kind: Test
name: takes each tag from a label or falls back
templates: ../datadog.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    labels: {tags.datadoghq.com/env: prod, app.kubernetes.io/version: "1.10"}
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
      labels:
        tags.datadoghq.com/env: prod
        app.kubernetes.io/version: "1.10"
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        env:
        - name: DD_AGENT_HOST
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: DD_ENTITY_ID
          valueFrom:
            fieldRef:
              fieldPath: metadata.uid
        - name: DD_ENV
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['tags.datadoghq.com/env']
        - name: DD_SERVICE
          value: web
        - name: DD_VERSION
          value: "1.10"
