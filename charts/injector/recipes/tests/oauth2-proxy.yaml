kind: Test
name: stands before the first port
templates: ../oauth2-proxy.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: oauth2-proxy
      sidecar.injector/oauth2-proxy.issuer: https://login.example.com
      sidecar.injector/oauth2-proxy.emailDomains: example.com
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
      ports: [{containerPort: 8080}]
expect:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
      annotations:
        sidecar.injector/templates: oauth2-proxy
        sidecar.injector/oauth2-proxy.issuer: https://login.example.com
        sidecar.injector/oauth2-proxy.emailDomains: example.com
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        ports:
        - containerPort: 8080
      initContainers:
      - name: oauth2-proxy
        image: quay.io/oauth2-proxy/oauth2-proxy:v7.15.3
        restartPolicy: Always
        args:
        - --http-address=0.0.0.0:4180
        - --upstream=http://127.0.0.1:8080/
        - --provider=oidc
        - --oidc-issuer-url=https://login.example.com
        - --code-challenge-method=S256
        - --silence-ping-logging
        - --email-domain=example.com
        env:
        - name: OAUTH2_PROXY_CLIENT_ID
          valueFrom:
            secretKeyRef:
              name: oauth2-proxy
              key: client-id
        - name: OAUTH2_PROXY_CLIENT_SECRET
          valueFrom:
            secretKeyRef:
              name: oauth2-proxy
              key: client-secret
        - name: OAUTH2_PROXY_COOKIE_SECRET
          valueFrom:
            secretKeyRef:
              name: oauth2-proxy
              key: cookie-secret
        ports:
        - name: oauth2-proxy
          containerPort: 4180
        readinessProbe:
          httpGet:
            path: /ping
            port: 4180
        resources:
          limits:
            memory: 128Mi
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile:
            type: RuntimeDefault
---
kind: Test
name: needs a port
templates: ../oauth2-proxy.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: oauth2-proxy
      sidecar.injector/oauth2-proxy.issuer: https://login.example.com
      sidecar.injector/oauth2-proxy.emailDomains: example.com
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  denied: 'template "oauth2-proxy": the application''s container lists no port; list one, or set the parameter upstreamPort'
