apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: shop
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 30
  initContainers: []
  containers:
  - name: app
    image: docker.io/shop/web:1
    command: [web]
    env:
    - name: OPTS
      value: -quiet
    - name: EMPTY
    - name: SOURCED
      valueFrom: {fieldRef: {fieldPath: metadata.name}}
