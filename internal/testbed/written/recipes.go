package written

// EveryRecipe is Helm values that switch on each recipe of the last release, with values and parameters that it had.
const EveryRecipe = `recipes:
  aws-iam-role: {values: {region: eu-west-1, regionalSTS: true}}
  azure-workload-identity: {values: {tenantID: tenant}}
  ca-bundle: true
  cloud-sql-proxy: {params: {instance: "shop:europe-west1:orders"}, values: {resources: {limits: {memory: 512Mi}}}}
  datadog: true
  default-resources: true
  fluent-bit: {values: {output: forward, outputProperties: {host: logs.example.com, port: 24224}}}
  graceful-shutdown: true
  http-proxy: {params: {url: "http://proxy.example.com:3128"}}
  nginx-exporter: true
  oauth2-proxy: {params: {issuer: "https://login.example.com", emailDomains: [example.com], upstreamPort: 8080}}
  otel-collector: {params: {endpoint: "gateway.observability:4317"}}
  otel-java: true
  otel-nodejs: true
  otel-python: true
  pod-defaults: {values: {pullSecrets: [registry], tolerations: [{key: example.com/spot, operator: Exists}]}}
  registry-mirror:
    values:
      mirrors:
      - {from: docker.io, to: mirror.example.com/hub}
      - {from: gcr.io, to: mirror.example.com/gcr}
      - {from: ghcr.io, to: mirror.example.com/ghcr}
      - {from: quay.io, to: mirror.example.com/quay}
      - {from: cr.fluentbit.io, to: mirror.example.com/fluent}
      - {from: mcr.microsoft.com, to: mirror.example.com/mcr}
  restricted-defaults: true
  timezone: true
  vault-agent: {params: {address: "https://vault.example.com", secrets: [db.json=secret/data/db]}}
`
