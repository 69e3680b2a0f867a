kind: Test
name: joins the pod's own
templates: .pod-defaults-values.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
  spec:
    imagePullSecrets: [{name: own}]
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
    spec:
      imagePullSecrets:
      - name: own
      - name: registry
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
      tolerations:
      - effect: NoSchedule
        key: example.com/spot
        operator: Exists
---
kind: Test
name: adds nothing without values
templates: ../pod-defaults.yaml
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
