# Generated from charts/schema.yaml by `make generate`.

# Templates by name, each a map or the text of a file (`--set-file templates.NAME=FILE`). Null removes one.
templates: {}

# Values to lay over the `values` of a template or recipe, by its name, as for one [environment](environments.md).
templateValues: {}

# What every template sees as `.Values`, a map or the text of a file.
sharedValues: {}

# Text with the `define` blocks that templates share.
helpers: ""

# [Recipes](recipes.md) by name, each `true` or the keys of its header to change.
recipes: {}

teamTemplates:
  # Let [teams keep templates](teams.md) in their own namespaces. The server may then read every ConfigMap. It needs Kubernetes 1.30.
  enabled: false

namespaces:
  # Inject in every namespace that is not excluded or labelled `disabled`.
  all: false
  # Namespaces that count as labelled `enabled` without the label.
  names: []
  # Namespaces that never reach the server, beside `kube-system`, `kube-node-lease` and the release's own.
  exclude: []

# The prefix of the annotations and of the label on template ConfigMaps. A second installation takes another.
prefix: sidecar.injector

# The label that switches injection on or off for a namespace or pod. A second installation takes another.
label: sidecar-injection

# Resources beside pods that reach the server, as admission rules without wildcards.
otherKinds: []

# Registries and repository prefixes that pods may use. Empty allows all.
allowedImages: []

imageConfig:
  # Registries whose images the server reads, to extend their variables and wrap their entrypoints. Each has a `host`, and may have an `endpoint`, a `pullSecret` and `via`. Every pod's author can then see those images' variables and entrypoints.
  registries: []
  # A ConfigMap in the injector's namespace with the PEM certificates of private CAs that those registries use.
  caConfigMap: ""

imagePolicy:
  # What checks `allowedImages`. A ValidatingAdmissionPolicy holds while the server is down, and needs Kubernetes 1.30. One of `webhook`, `admissionPolicy`.
  engine: webhook
  # Refuse other images, or only warn of them. One of `deny`, `warn`.
  mode: deny
  # Check images in every namespace that is not excluded, rather than only where injection is on.
  allNamespaces: false

webhook:
  # What happens to a pod while no replica answers. `Ignore` admits it uninjected and unchecked. One of `Fail`, `Ignore`.
  failurePolicy: Fail
  # How long the API server waits for an answer. From 1 to 30.
  timeoutSeconds: 3
  # With `Never`, containers that later webhooks add get no variables or mounts. One of `IfNeeded`, `Never`.
  reinvocationPolicy: IfNeeded
  # Set this if a ConfigMap outside the release holds a required template, which the chart cannot see.
  externalRequiredTemplates: false
  # Stop AKS from taking over the namespace selectors, after which Helm can neither upgrade nor roll back.
  disableAKSEnforcer: true
  # Annotations on both webhook configurations.
  annotations: {}

certificates:
  # Where the serving certificate comes from. One of `selfManaged`, `certManager`, `secret`.
  source: selfManaged
  # With `certManager`, an issuer of your own that fills `ca.crt`. Empty makes a CA for this release.
  issuerRef: {}
  # With `certManager`, where it runs. `namespaces.all` and the webhook's `imagePolicy.allNamespaces` leave that namespace out, so that cert-manager can start while the server is down.
  certManagerNamespace: cert-manager
  # With `secret`, the Secret in the release's namespace that holds `tls.crt` and `tls.key`.
  secretName: ""
  # With `secret`, the PEM certificates that the API server is to trust.
  caBundle: ""

image:
  # Where you pushed the image.
  repository: injector
  # Empty means the chart's `appVersion`.
  tag: ""
  # Pins the image, as `sha256:...`.
  digest: ""
  # When the kubelet pulls the image. One of `IfNotPresent`, `Always`, `Never`.
  pullPolicy: IfNotPresent

# Pull secrets, each with a `name`.
imagePullSecrets: []

# The name of the objects. Empty means the release's name, with `-injector` added if it lacks that word.
fullnameOverride: ""

# The number of servers.
replicas: 2

# The server's resources. GOMEMLIMIT is set to 80% of the memory limit.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 256Mi}

# How long a stopping server keeps answering, while its endpoint is withdrawn. From 0 to 600.
shutdownDelaySeconds: 10

log:
  # The least severe messages that are logged. One of `debug`, `info`, `warn`, `error`.
  level: info
  # The form of a log line. One of `json`, `text`.
  format: json

# More flags for `injector serve`.
extraArgs: []

# More environment variables, as in a container. `INJECTOR_*` sets flags that the chart does not.
extraEnv: []

# Run on the node's network, where the API server cannot reach pod addresses. Pod Security then needs `privileged`.
hostNetwork: false

ports:
  # The port for admission reviews.
  webhook: 9443
  # The port for probes.
  health: 8081
  # The port for metrics.
  metrics: 8080

service:
  # The Service's port for admission reviews.
  port: 443
  # Send reviews to this host instead, for a server that runs outside the cluster.
  externalName: ""

networkPolicy:
  # Limit the pods' traffic with a NetworkPolicy.
  enabled: false
  # Peers that may send reviews. Empty allows all, since the API server's address differs by cluster.
  webhookFrom: []
  # Peers that may read metrics. Empty allows all.
  metricsFrom: []
  # Egress rules. The server calls only the API server and the registries of `imageConfig`. With those it may also ask DNS; add the port of one that is not on 443.
  egress:
    - {ports: [{port: 443}, {port: 6443}]}

podDisruptionBudget:
  # Keep node drains from evicting all replicas at once.
  enabled: true
  # How many replicas may be evicted at a time.
  maxUnavailable: 1

# The pods' priority class.
priorityClassName: ""

# Labels of the nodes to run on.
nodeSelector: {kubernetes.io/os: linux}

# The pods' tolerations.
tolerations: []

# The pods' affinity.
affinity: {}

# How replicas are spread. A constraint without `labelSelector` gets that of the release's pods.
topologySpreadConstraints:
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}

# More labels on the pods.
podLabels: {}

# Annotations on the pods.
podAnnotations: {}

# The pods' security context. It names no user, so that OpenShift can assign one.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}

# The container's security context.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

controller:
  # Run the controller, which [stages the edits](staged-changes.md) of templates that have `rollout`.
  enabled: false
  # How many workloads it restarts at a time. From 1 to 1000.
  parallel: 2
  # The number of controllers. One leads, and the others stand by.
  replicas: 1
  # The controller's resources, which do for 10,000 pods. GOMEMLIMIT is set to 80% of the memory limit.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 256Mi}
  # Let it restart Argo Rollouts too. Without this it knows them only by their pods.
  argoRollouts: false
  # How long a staged change may stand still before it alerts. Keep it above the longest `soak`.
  stalledAfter: 2h

readers:
  # Groups that may read the installation, to run `injector explain` and `injector status` in namespaces that they can view.
  groups: []

serviceMonitor:
  # Have the Prometheus operator scrape the metrics.
  enabled: false
  # The time between scrapes.
  interval: 30s
  # Labels by which your Prometheus selects ServiceMonitors.
  labels: {}

dashboard:
  # Add a Grafana dashboard in a ConfigMap. Its queries expect the target labels that the ServiceMonitor gives.
  enabled: false
  # Labels by which your Grafana finds dashboards. With none, it gets `grafana_dashboard=1`.
  labels: {}

alerts:
  # Add a PrometheusRule. Its queries expect the target labels that the ServiceMonitor gives.
  enabled: false
  # Labels by which your Prometheus selects rules.
  labels: {}

# Unused. Helm fills it when this chart is a dependency of another.
global: {}
