# Helm values: a default Pod Security level for new namespaces that have a tenant label.
otherKinds:
- apiGroups: [""]
  resources: [namespaces]
  scope: Cluster
  objectSelector:
    matchExpressions: [{key: example.com/tenant, operator: Exists}]
templates:
  tenant:
    match:
      kinds: [Namespace]
    template: |
      metadata:
        labels:
          pod-security.kubernetes.io/enforce: restricted
