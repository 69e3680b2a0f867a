apiVersion: v1
kind: Namespace
metadata:
  name: injector
  labels:
    pod-security.kubernetes.io/enforce: restricted
