kind: Test
name: joins the container's own exceptions
templates: ../http-proxy.yaml
namespace:
  annotations:
    sidecar.injector/http-proxy.url: http://proxy.example.com:3128
    sidecar.injector/http-proxy.noProxy: 10.0.0.0/8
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
      env:
      - {name: NO_PROXY, value: "db.example.com,localhost"}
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
        - name: HTTP_PROXY
          value: http://proxy.example.com:3128
        - name: http_proxy
          value: http://proxy.example.com:3128
        - name: HTTPS_PROXY
          value: http://proxy.example.com:3128
        - name: https_proxy
          value: http://proxy.example.com:3128
        - name: INJECTOR_NODE_IP
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        - name: no_proxy
          value: db.example.com,localhost,127.0.0.1,::1,.svc,.cluster.local,169.254.169.254,metadata.google.internal,169.254.170.23,fd00:ec2::23,10.0.0.0/8,$(KUBERNETES_SERVICE_HOST),$(INJECTOR_NODE_IP)
        - name: NO_PROXY
          value: db.example.com,localhost,127.0.0.1,::1,.svc,.cluster.local,169.254.169.254,metadata.google.internal,169.254.170.23,fd00:ec2::23,10.0.0.0/8,$(KUBERNETES_SERVICE_HOST),$(INJECTOR_NODE_IP)
