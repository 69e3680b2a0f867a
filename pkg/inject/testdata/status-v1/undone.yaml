apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: app
    image: example.com/app:1
    env:
    - {name: REPLACED, value: ours}
    - {name: VALUE, value: own}
    - {name: NO_VALUE}
    - {name: SOURCE, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
