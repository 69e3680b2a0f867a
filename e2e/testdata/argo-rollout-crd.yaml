# The part of Argo's Rollout API that the injector reads and writes, with the names and types that Argo gives it.
# The API server drops any other field, so a test notices one that is misspelt.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rollouts.argoproj.io
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Rollout, plural: rollouts, shortNames: [ro]}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              replicas: {type: integer}
              minReadySeconds: {type: integer}
              paused: {type: boolean}
              restartAt: {type: string, format: date-time}
              selector: {type: object, x-kubernetes-preserve-unknown-fields: true}
              strategy: {type: object, x-kubernetes-preserve-unknown-fields: true}
              template: {type: object, x-kubernetes-preserve-unknown-fields: true}
              workloadRef:
                type: object
                properties: {apiVersion: {type: string}, kind: {type: string}, name: {type: string}}
          status:
            type: object
            properties:
              observedGeneration: {type: string}
              replicas: {type: integer}
              updatedReplicas: {type: integer}
              availableReplicas: {type: integer}
              currentPodHash: {type: string}
              stableRS: {type: string}
              restartedAt: {type: string, format: date-time}
