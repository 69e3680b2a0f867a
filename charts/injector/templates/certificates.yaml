{{- $name := include "injector.name" . -}}
{{- with .Values.certificates }}
{{- if and (ne .source "secret") (or .secretName .caBundle) }}
  {{- fail "certificates.secretName and certificates.caBundle need certificates.source: secret" }}
{{- else if and (ne .source "certManager") .issuerRef }}
  {{- fail "certificates.issuerRef needs certificates.source: certManager" }}
{{- else if and (eq .source "secret") (not .caBundle) }}
  {{- fail "certificates.source: secret needs certificates.caBundle, the CA that signed the certificate: --set-file certificates.caBundle=ca.crt" }}
{{- end }}
{{- end }}
{{- if eq .Values.certificates.source "certManager" }}
{{- if not .Values.certificates.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-bootstrap
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
{{- /* The CA keeps its key when it is renewed, so certificates from before and after verify against either. */}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}-issuer
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: {{ $name }}-issuer
  secretName: {{ $name }}-issuer
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-bootstrap}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "injector.metadata" . | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-issuer
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "injector.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "injector.tlsSecret" . }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  duration: 2160h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- .Values.certificates.issuerRef | default (dict "kind" "Issuer" "name" $name) | toYaml | nindent 4 }}
{{- end }}
