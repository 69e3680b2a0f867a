kind: Test
name: mounts the bundle and points to it
templates: ../ca-bundle.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        volumeMounts:
        - name: injector-ca-bundle
          mountPath: /etc/ca-bundle
          readOnly: true
        env:
        - name: SSL_CERT_FILE
          value: /etc/ca-bundle/ca-certificates.crt
        - name: CURL_CA_BUNDLE
          value: /etc/ca-bundle/ca-certificates.crt
        - name: REQUESTS_CA_BUNDLE
          value: /etc/ca-bundle/ca-certificates.crt
        - name: NODE_EXTRA_CA_CERTS
          value: /etc/ca-bundle/ca-certificates.crt
      volumes:
      - name: injector-ca-bundle
        configMap:
          name: ca-bundle
          items:
          - key: ca-certificates.crt
            path: ca-certificates.crt
