kind: Test
name: a pod gets the sidecar
input:
  apiVersion: v1
  kind: Pod
  spec:
    containers: [{name: app, image: "example.com/shop/web:1", resources: {requests: {cpu: 100m}}}]
expect:
  contains:
    spec:
      initContainers: [{name: banner, image: "example.com/shop/banner:1"}]
