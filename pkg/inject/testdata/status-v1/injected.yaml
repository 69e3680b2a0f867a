apiVersion: v1
kind: Pod
metadata:
  name: web
  labels:
    logs: shipped
  annotations:
    sidecar.injector/status: '{"v":1,"templates":[{"name":"logs","hash":"0123456789abcdef","added":{"spec.initContainers":["shipper"],"metadata.labels":["logs"],"spec.volumes":["logs"],"spec.tolerations":["1ebd97d8b9f6"],"spec.dnsConfig.searches":["6902ca67f52f"],"spec.securityContext":["fsGroup"],"spec":["hostname"],"apps":[{"in":["app"],"env":["ADDED",{"key":"REPLACED","replaced":"e322"},{"key":"VALUE","at":3,"length":5,"digest":"1cb2458b","over":"value"},{"key":"NO_VALUE","at":0,"length":4,"digest":"172a636b","over":"noValue"},{"key":"SOURCE","at":0,"length":5,"digest":"e2ba8191","over":"source"},{"key":"NOTHING","at":0,"length":4,"digest":"172a636b","over":"nothing"}],"envFrom":["dd1e52a6b5ef"],"volumeMounts":["/logs"]}]}}]}'
spec:
  containers:
  - name: app
    image: example.com/app:1
    env:
    - name: ADDED
      value: a
    - name: NOTHING
      value: ours
    - {name: REPLACED, value: ours}
    - {name: VALUE, value: own ours}
    - {name: NO_VALUE, value: ours}
    - name: SOURCE_ORIGINAL
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - {name: SOURCE, value: ours $(SOURCE_ORIGINAL)}
    envFrom:
    - configMapRef:
        name: logs
    volumeMounts:
    - name: logs
      mountPath: /logs
  securityContext:
    fsGroup: 7
  initContainers:
  - name: shipper
    image: example.com/shipper:3
    restartPolicy: Always
  volumes:
  - name: logs
    emptyDir: {}
  tolerations:
  - key: logs
    operator: Exists
  dnsConfig:
    searches:
    - example.com
  hostname: logs
