apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: shop
  labels:
    team: shop
  annotations:
    sidecar.injector/status: '{"v":1,"templates":[{"name":"logs","hash":"2887d8a7632f1469","edits":"2a73ac2b0fbf","reads":"e1425fdfb65d","added":{"spec.initContainers":["shipper"],"metadata.labels":["team"],"spec":[{"key":"terminationGracePeriodSeconds","replaced":"624b"}],"spec.volumes":["logs"],"spec.tolerations":["1ebd97d8b9f6"],"spec.hostAliases":["192.0.2.1"],"spec.hostAliases.digests":["505a"],"was":{"spec.initContainers":[],"spec.terminationGracePeriodSeconds":30},"apps":[{"in":["app"],"fields":["workingDir"],"volumeMounts":["/logs"],"env":["LOG_DIR",{"key":"OPTS","at":6,"length":7,"digest":"12b79e10","over":"value"},{"key":"EMPTY","at":0,"length":6,"digest":"87f89ef0","over":"noValue"},{"key":"SOURCED","at":19,"length":7,"digest":"12b79e10","over":"source"},{"key":"ABSENT","at":0,"length":6,"digest":"87f89ef0","over":"nothing"}],"env.digests":["5694","","","",""],"imageRewrite":[{"key":"image","at":0,"length":19,"digest":"cdc2d9a9","was":"docker.io/"}],"wrapCommand":[{"key":"command","at":0,"length":2,"digest":"d221db8a"}]}]}},{"name":"placing","hash":"cebee043972cd725","edits":"0239a8f2773e","added":{"spec.containers":["plain"],"spec":["affinity"]}}]}'
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 60
  initContainers:
  - name: shipper
    image: example.com/shipper:3
    restartPolicy: Always
  containers:
  - name: app
    image: mirror.example.com/shop/web:1
    command: [/env, "--", web]
    env:
    - name: LOG_DIR
      value: /logs
    - name: ABSENT
      value: -agent
    - name: OPTS
      value: -quiet -agent
    - name: EMPTY
      value: -agent
    - name: SOURCED_ORIGINAL
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: SOURCED
      value: $(SOURCED_ORIGINAL) -agent
    workingDir: /work
    volumeMounts:
    - name: logs
      mountPath: /logs
  - name: plain
    image: example.com/plain:1
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 1
        preference:
          matchExpressions:
          - key: spot
            operator: Exists
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: zone
  volumes:
  - name: logs
    emptyDir: {}
  tolerations:
  - key: logs
    operator: Exists
  hostAliases:
  - ip: "192.0.2.1"
    hostnames:
    - logs
