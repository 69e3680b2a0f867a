# Helm values: mark Deployments and Services, unless they say example.com/mutate: "off".
otherKinds:
- {apiGroups: [apps], resources: [deployments], operations: [CREATE, UPDATE]}
- {apiGroups: [""], resources: [services], operations: [CREATE, UPDATE]}
templates:
  mark:
    match:
      kinds: [Deployment, Service]
      operations: [CREATE, UPDATE]
    optOut: [example.com/mutate]
    template: |
      metadata:
        annotations:
          example.com/status: mutated
