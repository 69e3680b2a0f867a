kind: Test
name: fits a short grace period
templates: ../graceful-shutdown.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
  spec:
    terminationGracePeriodSeconds: 8
    containers:
    - name: app
      image: example.com/app:1
expect:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
    spec:
      terminationGracePeriodSeconds: 8
      containers:
      - name: app
        image: example.com/app:1
        lifecycle:
          preStop:
            sleep:
              seconds: 4
