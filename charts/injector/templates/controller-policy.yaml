{{- /*
Holds the controller's account to what it needs: pods only as a dry run, the deletion of an unready
pod that its controller would wait for, and the field that restarts a workload.
*/ -}}
{{- if and (.Values.controller).enabled (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- $controller := include "injector.controllerName" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "injector.controllerClusterMetadata" . | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, DELETE]}
    - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], operations: [UPDATE]}
    {{- if .Values.controller.argoRollouts }}
    - {apiGroups: [argoproj.io], apiVersions: ["*"], resources: [rollouts], operations: [UPDATE]}
    {{- end }}
  matchConditions:
  - name: by-the-controller
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ $controller }}'
  variables:
  {{- /* Each pair is a map before and after, and the keys in which they may differ. What lies under those has a pair of its own. */}}
  - name: pairs
    expression: |-
      request.operation != 'UPDATE' ? [] : [dyn(oldObject)].map(a, [dyn(object)].map(b, request.resource.resource == 'rollouts' ? [
        [dyn(a.metadata), dyn(b.metadata), dyn(['generation', 'managedFields'])],
        [dyn(a), dyn(b), dyn(['metadata', 'spec'])],
        [dyn(a.spec), dyn(b.spec), dyn(['restartAt'])]
      ] : [
        [dyn(a.metadata), dyn(b.metadata), dyn(['generation', 'managedFields', 'annotations'])],
        [dyn(a.metadata.?annotations.orValue({})), dyn(b.metadata.?annotations.orValue({})), dyn(['deprecated.daemonset.template.generation'])],
        [dyn(a.spec), dyn(b.spec), dyn(['template'])],
        [dyn(a.spec.template), dyn(b.spec.template), dyn(['metadata'])],
        [dyn(a.spec.template.metadata), dyn(b.spec.template.metadata), dyn(['annotations'])],
        [dyn(a.spec.template.metadata.?annotations.orValue({})), dyn(b.spec.template.metadata.?annotations.orValue({})), dyn(['kubectl.kubernetes.io/restartedAt'])]
      ]))[0][0]
  validations:
  - expression: request.operation != 'CREATE' || request.dryRun
    reason: Forbidden
    message: the injector's controller may create a pod only as a dry run
  - expression: |-
      request.operation != 'DELETE' || (
        dyn(oldObject).metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion == 'apps/v1' && o.?controller.orValue(false) && (
          {{- if .Values.controller.argoRollouts }}
          (o.kind == 'ReplicaSet' && 'rollouts-pod-template-hash' in dyn(oldObject).metadata.?labels.orValue({})) ||
          {{- end }}
          o.kind in ['StatefulSet', 'DaemonSet'])) &&
        !dyn(oldObject).?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))
    reason: Forbidden
    message: the injector's controller may delete only the unready pods of StatefulSets, DaemonSets and Argo Rollouts
  - expression: |-
      variables.pairs.all(p,
        p[0].all(key, key in p[2] || (key in p[1] && p[0][key] == p[1][key])) &&
        p[1].all(key, key in p[2] || key in p[0]))
    reason: Forbidden
    message: the injector's controller may change nothing in a workload but the restart annotation, or an Argo Rollout's spec.restartAt
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "injector.controllerClusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ $controller }}
  validationActions: [Deny]
{{- end }}
