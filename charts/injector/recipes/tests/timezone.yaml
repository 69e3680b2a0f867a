kind: Test
name: takes the namespace's zone
templates: ../timezone.yaml
namespace:
  annotations:
    sidecar.injector/timezone.zone: Europe/Berlin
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
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        env:
        - name: TZ
          value: Europe/Berlin
---
kind: Test
name: the container's own zone stays
templates: ../timezone.yaml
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
      env: [{name: TZ, value: Asia/Tokyo}]
expect:
  unchanged: true
