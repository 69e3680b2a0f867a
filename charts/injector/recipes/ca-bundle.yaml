description: Trust a corporate CA bundle from a ConfigMap in each namespace
values:
  # It takes the place of the image's own bundle, so it must hold the public CAs too.
  configMap: ca-bundle
  key: ca-certificates.crt
  variables: [SSL_CERT_FILE, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE, NODE_EXTRA_CA_CERTS]
lint: {accept: [namespace-object]}
template: |
  spec:
    volumes:
    - name: ca-bundle
      configMap:
        name: {{ .Values.configMap }}
        items: [{key: {{ .Values.key }}, path: ca-certificates.crt}]
  appContainers:
  - include: [init, injected]
    volumeMounts: [{name: ca-bundle, mountPath: /etc/ca-bundle, readOnly: true}]
    env:
    {{- range .Values.variables }}
    - {name: {{ . }}, value: /etc/ca-bundle/ca-certificates.crt}
    {{- end }}
