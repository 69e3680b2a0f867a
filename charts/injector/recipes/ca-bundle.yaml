description: Trust a corporate CA bundle from a ConfigMap in each namespace
values:
  # It takes the place of the image's own bundle, so it must hold the public CAs too.
  configMap: ca-bundle
  key: ca-certificates.crt
  variables: [SSL_CERT_FILE, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE, NODE_EXTRA_CA_CERTS]
lint: {accept: [namespace-object]}
template: |
  {{- /* For some programs, a variable of ours would beat these others, if the container has one of them. */}}
  {{- $beats := dict "CURL_CA_BUNDLE" (list "SSL_CERT_FILE" "SSL_CERT_DIR") "REQUESTS_CA_BUNDLE" (list "CURL_CA_BUNDLE") }}
  {{- /* Our file is not in a container that has a mount of its own there. */}}
  {{- $withOwnMount := include "injector.mounting" (list .Pod.spec "/etc/ca-bundle") | splitList "," | compact }}
  {{- /* Two of the variables would also beat the CAs that a container mounts over the system's. */}}
  {{- $withOwnCAs := include "injector.mounting" (list .Pod.spec "/etc/ca-bundle"
    "/etc/ssl" "/etc/ssl/cert.pem" "/etc/ssl/certs" "/etc/ssl/certs/ca-certificates.crt"
    "/etc/pki" "/etc/pki/tls" "/etc/pki/tls/certs" "/etc/pki/tls/certs/ca-bundle.crt"
    "/etc/pki/ca-trust" "/etc/pki/ca-trust/extracted" "/etc/pki/ca-trust/extracted/pem" "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem") | splitList "," | compact }}
  spec:
    volumes:
    - name: injector-ca-bundle
      configMap:
        name: {{ .Values.configMap }}
        items: [{key: {{ .Values.key }}, path: ca-certificates.crt}]
  appContainers:
  - include: [init, injected]
    volumeMounts: [{name: injector-ca-bundle, mountPath: /etc/ca-bundle, readOnly: true}]
  {{- range .Values.variables }}
  - include: [init, injected]
    env: [{name: {{ . }}, value: /etc/ca-bundle/ca-certificates.crt}]
    {{- if not $.Required }}
    unless: {env: {{ index $beats . | default list | toJson }} }
    exclude: {{ has . (list "SSL_CERT_FILE" "CURL_CA_BUNDLE") | ternary $withOwnCAs $withOwnMount | toJson }}
    {{- end }}
  {{- end }}
