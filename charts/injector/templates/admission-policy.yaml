{{- if and .Values.allowedImages (eq .Values.imagePolicy.engine "admissionPolicy") }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
  {{- fail "imagePolicy.engine: admissionPolicy needs Kubernetes 1.30 or later; use webhook" }}
{{- end }}
{{- $name := printf "%s-images" (include "injector.name" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    {{- include "injector.podImageRules" . | nindent 4 }}
  variables:
  - name: images
    expression: |-
      {{- include "injector.podImages" "object" | nindent 6 }}
  - name: oldImages
    expression: |-
      oldObject == null ? [] :
      {{- include "injector.podImages" "oldObject" | nindent 6 }}
  {{- /*
  CEL has no local variables, so each step maps a list of one: name the registry, name Docker Hub's
  library, check the grammar, drop the digest and the tag, and compare whole path segments.
  */}}
  - name: refused
    expression: |-
      variables.images.filter(i, !(i in variables.oldImages) && ![string(i[1])]
        .filter(r, !r.matches('^[a-f0-9]{64}$'))
        .map(r, r.startsWith('index.docker.io/') ? r.substring(6) : r.matches('^(localhost|[^/]*[.:A-Z][^/]*)/') ? r : 'docker.io/' + r)
        .map(r, r.matches('^docker[.]io/[^/]*$') ? 'docker.io/library/' + r.substring(10) : r)
        .filter(r, r.matches(r'{{ include "injector.referencePattern" . }}'))
        .map(r, r.substring(0, r.size() - r.find('(:[^/:@]*)?(@.*)?$').size()))
        .filter(r, r.size() - r.indexOf('/') <= 256)
        .exists(r, {{ include "injector.imagePrefixes" . }}.exists(p, (r + '/').startsWith(p))))
  validations:
  - expression: size(variables.refused) == 0
    reason: Forbidden
    messageExpression: |-
      variables.refused.map(i, string(i[0]) + ' uses ' + string(i[1])).join(', ') +
      '; allowed images are under {{ join ", " .Values.allowedImages }}'
    message: an image is not allowed; allowed images are under {{ join ", " .Values.allowedImages }}
{{- range $scopeName, $scope := include "injector.enforcedScopes" (dict "root" . "everywhere" .Values.imagePolicy.allNamespaces) | fromJson }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}-{{ $scopeName }}
  labels:
    {{- include "injector.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: {{ ternary "[Deny]" "[Warn, Audit]" (eq $.Values.imagePolicy.mode "deny") }}
  matchResources:
    {{- include "injector.namespaceSelector" $scope | nindent 4 }}
{{- end }}
{{- end }}
