{{/* The metadata of the mutating and of the validating configuration. */}}
{{- define "injector.webhookMetadata" -}}
{{- $annotations := deepCopy .Values.webhook.annotations -}}
{{- if .Values.webhook.disableAKSEnforcer -}}
  {{- $_ := set $annotations "admissions.enforcer/disabled" "true" -}}
{{- end -}}
{{- if eq .Values.certificates.source "certManager" -}}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "injector.name" .)) -}}
{{- end -}}
name: {{ include "injector.name" . }}
labels:
  {{- include "injector.labels" . | nindent 2 }}
{{- with $annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/*
What every webhook entry has, from (list ROOT PATH). caBundle is left out unless the user gives one:
whoever publishes it then owns the field, and it survives upgrades and rollbacks.
*/}}
{{- define "injector.webhookEntry" -}}
{{- $ := first . -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
matchPolicy: Equivalent
timeoutSeconds: {{ $.Values.webhook.timeoutSeconds | int }}
clientConfig:
  service:
    name: {{ include "injector.name" $ }}
    namespace: {{ $.Release.Namespace | quote }}
    port: {{ $.Values.service.port | int }}
    path: {{ last . }}
  {{- with $.Values.certificates.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
{{- end -}}

{{/*
What an entry has in place of its rules while the values give it nothing to do. It is never called.

The entries are the same for all values but prefix and otherKinds. A new entry would lack its caBundle
for a moment, and Helm cannot remove one in which cert-manager owns the caBundle.
*/}}
{{- define "injector.idleEntry" -}}
failurePolicy: Ignore
{{- end -}}

{{/* The rules under which a ConfigMap is written. */}}
{{- define "injector.configMapRules" -}}
- apiGroups: [""]
  apiVersions: [v1]
  resources: [configmaps]
  operations: [CREATE, UPDATE]
  scope: Namespaced
{{- end -}}

{{/* The rules under which a pod's images can change. */}}
{{- define "injector.podImageRules" -}}
- apiGroups: [""]
  apiVersions: [v1]
  resources: [pods]
  operations: [CREATE, UPDATE]
  scope: Namespaced
- apiGroups: [""]
  apiVersions: [v1]
  resources: [pods/ephemeralcontainers]
  operations: [UPDATE]
  scope: Namespaced
{{- end -}}

{{/* What /mutate is called for, as a JSON list: new pods, otherKinds, and updates of pods. */}}
{{- define "injector.targets" -}}
{{- $pods := dict "apiGroups" (list "") "apiVersions" (list "v1") "resources" (list "pods") "operations" (list "CREATE") "scope" "Namespaced" -}}
{{- $targets := list (dict "name" "pods" "rules" (list $pods)) -}}
{{- $seen := dict -}}
{{- range $i, $kind := .Values.otherKinds -}}
  {{- $rule := merge (pick $kind "apiGroups" "apiVersions" "resources" "operations" "scope") (pick $pods "apiVersions" "operations" "scope") -}}
  {{- $selector := $kind.objectSelector | default dict -}}
  {{- $narrowed := or $selector.matchLabels $selector.matchExpressions -}}
  {{- $names := list -}}
  {{- range $group := $rule.apiGroups -}}
    {{- range $rule.resources -}}
      {{- $name := printf "%s.%s" . $group | trimSuffix "." -}}
      {{- $builtIn := has $name (include "injector.clusterScoped" $ | fromYamlArray) -}}
      {{- if eq $name "pods" -}}
        {{- fail (printf "otherKinds[%d]: pods are always covered; remove them from the list" $i) -}}
      {{- else if hasKey $seen $name -}}
        {{- fail (printf "otherKinds[%d]: %s is listed twice" $i $name) -}}
      {{- else if and (or $builtIn (eq $rule.scope "Cluster")) (not (and $narrowed (eq $rule.scope "Cluster"))) -}}
        {{- fail (printf "otherKinds[%d]: %s is cluster-scoped, which no namespace selector limits; give it scope: Cluster and an objectSelector" $i $name) -}}
      {{- end -}}
      {{- $_ := set $seen $name true -}}
      {{- $names = append $names $name -}}
    {{- end -}}
  {{- end -}}
  {{- $targets = append $targets (dict "name" (first $names) "rules" (list $rule) "objectSelector" $selector "failurePolicy" $kind.failurePolicy) -}}
{{- end -}}
{{- append $targets (include "injector.podUpdates" . | fromYaml) | toJson -}}
{{- end -}}

{{/*
Templates edit a new debug container, and rewrite a new image. The API server keeps every other update
to itself. This fails open, so that a pod can be debugged or patched while the server is down.
*/}}
{{- define "injector.podUpdates" -}}
name: pod-updates
failurePolicy: Ignore
rules:
- apiGroups: [""]
  apiVersions: [v1]
  resources: [pods, pods/ephemeralcontainers]
  operations: [UPDATE]
  scope: Namespaced
conditions:
- name: new-image
  expression: >-
    object.spec.containers.map(c, c.image) != oldObject.spec.containers.map(c, c.image) ||
    object.spec.?initContainers.orValue([]).map(c, c.image) != oldObject.spec.?initContainers.orValue([]).map(c, c.image) ||
    size(object.spec.?ephemeralContainers.orValue([])) != size(oldObject.spec.?ephemeralContainers.orValue([]))
{{- end -}}

{{/* Kubernetes' own cluster-scoped resources. One that is not listed is safe too: a rule with the default scope never matches it. */}}
{{- define "injector.clusterScoped" -}}
- namespaces
- nodes
- persistentvolumes
- apiservices.apiregistration.k8s.io
- certificatesigningrequests.certificates.k8s.io
- clusterrolebindings.rbac.authorization.k8s.io
- clusterroles.rbac.authorization.k8s.io
- csidrivers.storage.k8s.io
- csinodes.storage.k8s.io
- customresourcedefinitions.apiextensions.k8s.io
- deviceclasses.resource.k8s.io
- flowschemas.flowcontrol.apiserver.k8s.io
- ingressclasses.networking.k8s.io
- ipaddresses.networking.k8s.io
- mutatingwebhookconfigurations.admissionregistration.k8s.io
- priorityclasses.scheduling.k8s.io
- prioritylevelconfigurations.flowcontrol.apiserver.k8s.io
- resourceslices.resource.k8s.io
- runtimeclasses.node.k8s.io
- servicecidrs.networking.k8s.io
- storageclasses.storage.k8s.io
- validatingadmissionpolicies.admissionregistration.k8s.io
- validatingadmissionpolicybindings.admissionregistration.k8s.io
- validatingwebhookconfigurations.admissionregistration.k8s.io
- volumeattachments.storage.k8s.io
- volumeattributesclasses.storage.k8s.io
{{- end -}}
