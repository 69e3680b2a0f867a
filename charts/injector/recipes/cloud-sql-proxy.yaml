description: Reach a Cloud SQL instance on localhost, also from migrations and Jobs
apply: onRequest
priority: -20
position: {after: [istio-proxy, linkerd-proxy]}
values:
  image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.25.3
  healthPort: 9801
  resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  instance: {required: true, pattern: "([a-z0-9][-.a-z0-9]*:){2,3}[a-z][-a-z0-9]*", description: "PROJECT:REGION:INSTANCE"}
  port: {type: int, default: 5432, min: 1024, max: 65535, description: The port on localhost}
  privateIP: {type: bool, default: false, description: Connect to the instance's private address}
  iamAuth: {type: bool, default: false, description: Log in to the database as the pod's IAM identity}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
template: |
  {{- if eq .Params.port (int .Values.healthPort) }}
    {{- fail "the parameter port is the proxy's own health port; choose another" }}
  {{- end }}
  spec:
    initContainers:
    - name: cloud-sql-proxy
      image: {{ .Values.image }}
      restartPolicy: Always
      args:
      - --port={{ .Params.port }}
      - --private-ip={{ .Params.privateIP }}
      - --auto-iam-authn={{ .Params.iamAuth }}
      - --structured-logs
      - --exit-zero-on-sigterm
      - --health-check
      - --http-address=0.0.0.0
      - --http-port={{ .Values.healthPort }}
      - {{ .Params.instance }}
      ports: [{containerPort: {{ .Params.port }} }, {containerPort: {{ .Values.healthPort }} }]
      # The kubelet starts the pod's own init containers only once this passes.
      startupProbe:
        httpGet: {path: /startup, port: {{ .Values.healthPort }} }
        periodSeconds: 1
        failureThreshold: 60
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
