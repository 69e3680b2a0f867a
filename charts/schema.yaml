# The one description of the chart's values and of the template format, as JSON Schema.
# `make generate` writes from it:
#
#   charts/injector/values.yaml and values.schema.json
#   config/template.schema.json and charts/injector/templates/_header.tpl, from definitions.template
#   the table in docs/values.md
#
# A property with a default is a value; one without is a group of values. An object that lists its
# properties is closed unless it states additionalProperties. Helm reads draft 7.
type: object
properties:
  templates:
    description: Templates by name, each a map or the text of a file (`--set-file templates.NAME=FILE`). Null removes one.
    default: {}
    type: object
    propertyNames: {$ref: "#/definitions/dnsLabel"}
    additionalProperties:
      if: {type: [string, "null"]}
      else: {$ref: "#/definitions/template"}
  templateValues:
    description: Values to lay over the `values` of a template or recipe, by its name, as for one [environment](environments.md).
    default: {}
    type: object
    additionalProperties: {type: [object, "null"]}
  sharedValues:
    description: What every template sees as `.Values`, a map or the text of a file.
    default: {}
    type: [object, string]
  helpers:
    description: Text with the `define` blocks that templates share.
    default: ""
    type: string
  recipes:
    description: "[Recipes](recipes.md) by name, each `true` or the keys of its header to change."
    default: {}
    type: object
    additionalProperties:
      if: {type: [boolean, "null"]}
      else:
        properties:
          enabled: {type: boolean}
          params: {type: object}
          unset: {type: array, items: {type: string, minLength: 1}}
          apply: {$ref: "#/definitions/template/properties/apply"}
          match: {$ref: "#/definitions/template/properties/match"}
          optOut: {$ref: "#/definitions/template/properties/optOut"}
          optIn: {$ref: "#/definitions/template/properties/optIn"}
          required: {$ref: "#/definitions/template/properties/required"}
          tolerate: {$ref: "#/definitions/template/properties/tolerate"}
          rollout: {$ref: "#/definitions/template/properties/rollout"}
          priority: {$ref: "#/definitions/template/properties/priority"}
          onError: {$ref: "#/definitions/template/properties/onError"}
          position: {$ref: "#/definitions/template/properties/position"}
          override: {$ref: "#/definitions/template/properties/override"}
          combine: {$ref: "#/definitions/template/properties/combine"}
          values: {$ref: "#/definitions/template/properties/values"}
          lint: {$ref: "#/definitions/template/properties/lint"}

  teamTemplates:
    properties:
      enabled:
        description: Let [teams keep templates](teams.md) in their own namespaces. The server may then read every ConfigMap. It needs Kubernetes 1.30.
        default: false
        type: boolean

  namespaces:
    properties:
      all:
        description: Inject in every namespace that is not excluded or labelled `disabled`.
        default: false
        type: boolean
      names:
        description: Namespaces that count as labelled `enabled` without the label.
        default: []
        $ref: "#/definitions/namespaceNames"
      exclude:
        description: Namespaces that never reach the server, beside `kube-system`, `kube-node-lease` and the release's own.
        default: []
        $ref: "#/definitions/namespaceNames"
  prefix:
    description: The prefix of the annotations and of the label on template ConfigMaps. A second installation takes another.
    default: sidecar.injector
    type: string
    pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'
    maxLength: 128
  label:
    description: The label that switches injection on or off for a namespace or pod. A second installation takes another.
    default: sidecar-injection
    type: string
    pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'
  otherKinds:
    description: Resources beside pods that reach the server, as admission rules without wildcards.
    default: []
    type: array
    items:
      type: object
      required: [apiGroups, resources]
      properties:
        apiGroups: {type: array, minItems: 1, items: {type: string, pattern: "^[-a-z0-9.]*$"}}
        apiVersions: {type: array, minItems: 1, items: {$ref: "#/definitions/dnsLabel"}}
        resources: {type: array, minItems: 1, items: {$ref: "#/definitions/dnsLabel"}}
        operations: {type: array, minItems: 1, uniqueItems: true, items: {enum: [CREATE, UPDATE]}}
        scope: {enum: [Namespaced, Cluster]}
        objectSelector: {$ref: "#/definitions/labelSelector"}
        failurePolicy: {enum: [Fail, Ignore]}

  allowedImages:
    description: Registries and repository prefixes that pods may use. Empty allows all.
    default: []
    type: array
    items:
      type: string
      pattern: '^(([a-zA-Z0-9]([-a-zA-Z0-9.]*[a-zA-Z0-9])?|\[[a-fA-F0-9:]+\])(:[0-9]+)?|[a-z0-9]+([_-]+[a-z0-9]+)*)(/[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*)*/?$'
  imageConfig:
    properties:
      registries:
        description: Registries whose images the server reads, to extend their variables and wrap their entrypoints. Each has a `host`, and may have an `endpoint`, a `pullSecret` and `via`. Every pod's author can then see those images' variables and entrypoints.
        default: []
        type: array
        items:
          type: object
          required: [host]
          properties:
            host:
              type: string
              pattern: '^(localhost(:[0-9]+)?|[-a-zA-Z0-9]+:[0-9]+|[-a-zA-Z0-9]+(\.[-a-zA-Z0-9]+)+(:[0-9]+)?|\[[a-fA-F0-9:]+\](:[0-9]+)?)$'
            endpoint:
              type: string
              pattern: '^(https?://([-a-zA-Z0-9.]+|\[[a-fA-F0-9:]+\])(:[0-9]+)?/?)?$'
            pullSecret:
              type: string
              pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$'
            via:
              type: array
              items: {type: string, pattern: '^[-a-zA-Z0-9.*:]+$'}
      caConfigMap:
        description: A ConfigMap in the injector's namespace with the PEM certificates of private CAs that those registries use.
        default: ""
        type: string
  imagePolicy:
    properties:
      engine:
        description: What checks `allowedImages`. A ValidatingAdmissionPolicy holds while the server is down, and needs Kubernetes 1.30.
        default: webhook
        enum: [webhook, admissionPolicy]
      mode:
        description: Refuse other images, or only warn of them.
        default: deny
        enum: [deny, warn]
      allNamespaces:
        description: Check images in every namespace that is not excluded, rather than only where injection is on.
        default: false
        type: boolean

  webhook:
    properties:
      failurePolicy:
        description: What happens to a pod while no replica answers. `Ignore` admits it uninjected and unchecked.
        default: Fail
        enum: [Fail, Ignore]
      timeoutSeconds:
        description: How long the API server waits for an answer.
        default: 3
        type: integer
        minimum: 1
        maximum: 30
      reinvocationPolicy:
        description: With `Never`, containers that later webhooks add get no variables or mounts.
        default: IfNeeded
        enum: [IfNeeded, Never]
      externalRequiredTemplates:
        description: Set this if a ConfigMap outside the release holds a required template, which the chart cannot see.
        default: false
        type: boolean
      disableAKSEnforcer:
        description: Stop AKS from taking over the namespace selectors, after which Helm can neither upgrade nor roll back.
        default: true
        type: boolean
      annotations:
        description: Annotations on both webhook configurations.
        default: {}
        $ref: "#/definitions/stringMap"

  certificates:
    properties:
      source:
        description: Where the serving certificate comes from.
        default: selfManaged
        enum: [selfManaged, certManager, secret]
      issuerRef:
        description: With `certManager`, an issuer of your own that fills `ca.crt`. Empty makes a CA for this release.
        default: {}
        type: object
        dependencies: {kind: [name], group: [name]}
        properties:
          name: {type: string}
          kind: {type: string}
          group: {type: string}
      certManagerNamespace:
        description: With `certManager`, where it runs. `namespaces.all` and the webhook's `imagePolicy.allNamespaces` leave that namespace out, so that cert-manager can start while the server is down.
        default: cert-manager
        $ref: "#/definitions/dnsLabel"
      secretName:
        description: With `secret`, the Secret in the release's namespace that holds `tls.crt` and `tls.key`.
        default: ""
        type: string
      caBundle:
        description: With `secret`, the PEM certificates that the API server is to trust.
        default: ""
        type: string
        pattern: "^$|-----BEGIN CERTIFICATE-----"

  image:
    properties:
      repository:
        description: Where you pushed the image.
        default: injector
        type: string
        minLength: 1
      tag:
        description: Empty means the chart's `appVersion`.
        default: ""
        type: string
      digest:
        description: Pins the image, as `sha256:...`.
        default: ""
        type: string
        pattern: "^(sha256:[a-f0-9]{64})?$"
      pullPolicy:
        description: When the kubelet pulls the image.
        default: IfNotPresent
        enum: [IfNotPresent, Always, Never]
  imagePullSecrets:
    description: Pull secrets, each with a `name`.
    default: []
    $ref: "#/definitions/namedObjects"
  fullnameOverride:
    description: The name of the objects. Empty means the release's name, with `-injector` added if it lacks that word.
    default: ""
    type: string
    pattern: "^([a-z]([-a-z0-9]{0,51}[a-z0-9])?)?$"
  replicas:
    description: The number of servers.
    default: 2
    type: integer
    minimum: 0
  resources:
    description: The server's resources. GOMEMLIMIT is set to 80% of the memory limit.
    default:
      requests: {cpu: 100m, memory: 128Mi}
      limits: {memory: 256Mi}
    type: object
    properties:
      requests: {type: object}
      limits:
        type: object
        additionalProperties: true
        properties:
          memory: {type: [string, integer], pattern: '^[0-9]+(\.[0-9]+)?([kMGT]|[KMGT]i)?$', minimum: 1048576}
  shutdownDelaySeconds:
    description: How long a stopping server keeps answering, while its endpoint is withdrawn.
    default: 10
    type: integer
    minimum: 0
    maximum: 600
  log:
    properties:
      level:
        description: The least severe messages that are logged.
        default: info
        enum: [debug, info, warn, error]
      format:
        description: The form of a log line.
        default: json
        enum: [json, text]
  extraArgs:
    description: More flags for `injector serve`.
    default: []
    $ref: "#/definitions/strings"
  extraEnv:
    description: More environment variables, as in a container. `INJECTOR_*` sets flags that the chart does not.
    default: []
    $ref: "#/definitions/namedObjects"

  hostNetwork:
    description: Run on the node's network, where the API server cannot reach pod addresses. Pod Security then needs `privileged`.
    default: false
    type: boolean
  ports:
    properties:
      webhook:
        description: The port for admission reviews.
        default: 9443
        $ref: "#/definitions/port"
      health:
        description: The port for probes.
        default: 8081
        $ref: "#/definitions/port"
      metrics:
        description: The port for metrics.
        default: 8080
        $ref: "#/definitions/port"
  service:
    properties:
      port:
        description: The Service's port for admission reviews.
        default: 443
        $ref: "#/definitions/port"
      externalName:
        description: Send reviews to this host instead, for a server that runs outside the cluster.
        default: ""
        type: string
  networkPolicy:
    properties:
      enabled:
        description: Limit the pods' traffic with a NetworkPolicy.
        default: false
        type: boolean
      webhookFrom:
        description: Peers that may send reviews. Empty allows all, since the API server's address differs by cluster.
        default: []
        $ref: "#/definitions/objects"
      metricsFrom:
        description: Peers that may read metrics. Empty allows all.
        default: []
        $ref: "#/definitions/objects"
      egress:
        description: Egress rules. The server calls only the API server and the registries of `imageConfig`. With those it may also ask DNS; add the port of one that is not on 443.
        default:
          - ports: [{port: 443}, {port: 6443}]
        $ref: "#/definitions/objects"

  podDisruptionBudget:
    properties:
      enabled:
        description: Keep node drains from evicting all replicas at once.
        default: true
        type: boolean
      maxUnavailable:
        description: How many replicas may be evicted at a time.
        default: 1
        type: integer
        minimum: 1
  priorityClassName:
    description: The pods' priority class.
    default: ""
    type: string
  nodeSelector:
    description: Labels of the nodes to run on.
    default: {kubernetes.io/os: linux}
    $ref: "#/definitions/stringMap"
  tolerations:
    description: The pods' tolerations.
    default: []
    $ref: "#/definitions/objects"
  affinity:
    description: The pods' affinity.
    default: {}
    type: object
  topologySpreadConstraints:
    description: How replicas are spread. A constraint without `labelSelector` gets that of the release's pods.
    default:
      - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
      - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
    $ref: "#/definitions/objects"
  podLabels:
    description: More labels on the pods.
    default: {}
    $ref: "#/definitions/stringMap"
  podAnnotations:
    description: Annotations on the pods.
    default: {}
    $ref: "#/definitions/stringMap"
  podSecurityContext:
    description: The pods' security context. It names no user, so that OpenShift can assign one.
    default:
      runAsNonRoot: true
      seccompProfile: {type: RuntimeDefault}
    type: object
  securityContext:
    description: The container's security context.
    default:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    type: object

  controller:
    properties:
      enabled:
        description: Run the controller, which [stages the edits](staged-changes.md) of templates that have `rollout`.
        default: false
        type: boolean
      parallel:
        description: How many workloads it restarts at a time.
        default: 2
        type: integer
        minimum: 1
        maximum: 1000
      replicas:
        description: The number of controllers. One leads, and the others stand by.
        default: 1
        type: integer
        minimum: 0
      resources:
        description: The controller's resources, which do for 10,000 pods. GOMEMLIMIT is set to 80% of the memory limit.
        default:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 256Mi}
        type: object
        properties:
          requests: {type: object}
          limits: {$ref: "#/properties/resources/properties/limits"}
      argoRollouts:
        description: Let it restart Argo Rollouts too. Without this it knows them only by their pods.
        default: false
        type: boolean
      stalledAfter:
        description: How long a staged change may stand still before it alerts. Keep it above the longest `soak`.
        default: 2h
        type: string
        pattern: "^[1-9][0-9]*(m|h|d)$"

  readers:
    properties:
      groups:
        description: Groups that may read the installation, to run `injector explain` and `injector status` in namespaces that they can view.
        default: []
        type: array
        uniqueItems: true
        items: {type: string, minLength: 1}

  serviceMonitor:
    properties:
      enabled:
        description: Have the Prometheus operator scrape the metrics.
        default: false
        type: boolean
      interval:
        description: The time between scrapes.
        default: 30s
        type: string
        pattern: "^[0-9]+(s|m)$"
      labels:
        description: Labels by which your Prometheus selects ServiceMonitors.
        default: {}
        $ref: "#/definitions/stringMap"
  dashboard:
    properties:
      enabled:
        description: Add a Grafana dashboard in a ConfigMap. Its queries expect the target labels that the ServiceMonitor gives.
        default: false
        type: boolean
      labels:
        description: Labels by which your Grafana finds dashboards. With none, it gets `grafana_dashboard=1`.
        default: {}
        type: object
        additionalProperties: {type: string}

  alerts:
    properties:
      enabled:
        description: Add a PrometheusRule. Its queries expect the target labels that the ServiceMonitor gives.
        default: false
        type: boolean
      labels:
        description: Labels by which your Prometheus selects rules.
        default: {}
        $ref: "#/definitions/stringMap"
  global:
    description: Unused. Helm fills it when this chart is a dependency of another.
    default: {}
    type: object

definitions:
  dnsLabel: {type: string, pattern: "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"}
  namespaceNames: {type: array, uniqueItems: true, items: {$ref: "#/definitions/dnsLabel"}}
  port: {type: integer, minimum: 1, maximum: 65535}
  strings: {type: array, items: {type: string}}
  stringMap: {type: object, additionalProperties: {type: string}}
  objects: {type: array, items: {type: object}}
  namedObjects: {type: array, items: {type: object, required: [name]}}
  labelSelector:
    type: object
    properties:
      matchLabels: {$ref: "#/definitions/stringMap"}
      matchExpressions:
        type: array
        items:
          type: object
          required: [key, operator]
          properties:
            key: {type: string}
            operator: {enum: [In, NotIn, Exists, DoesNotExist]}
            values: {$ref: "#/definitions/strings"}

  template:
    title: injector template
    type: object
    required: [template]
    properties:
      description:
        description: What the template is for.
        type: string
      apply:
        description: Whether every matching object gets it, or only one that asks for it by annotation.
        enum: [always, onRequest]
      match:
        description: Conditions that must all hold.
        type: object
        properties:
          kinds:
            description: Each a Kind or group/Kind; Pod by default. Other kinds take a metadata body only.
            $ref: "#/definitions/strings"
          operations:
            description: CREATE by default. UPDATE is for other kinds only.
            type: array
            items: {enum: [CREATE, UPDATE]}
          namespaces:
            description: Globs for the namespace's name.
            $ref: "#/definitions/strings"
          namespaceSelector:
            description: A selector on the namespace's labels.
            $ref: "#/definitions/labelSelector"
          selector:
            description: A selector on the object's labels as they arrive.
            $ref: "#/definitions/labelSelector"
          hostNetwork:
            description: Whether pods on the host's network match too.
            type: boolean
          os:
            description: The pod's operating system; linux by default.
            type: array
            items: {enum: [linux, windows]}
      optOut:
        description: More annotation keys that opt an object out of this template.
        $ref: "#/definitions/strings"
      optIn:
        description: Annotations, each KEY or KEY=VALUE, that ask for this template too. Only with apply onRequest.
        $ref: "#/definitions/strings"
      required:
        description: Whether a pod's author is unable to avoid it.
        type: [boolean, string]
        pattern: "^([Tt][Rr][Uu][Ee]|[Yy]([Ee][Ss])?|[Oo][Nn]|[Ff][Aa][Ll][Ss][Ee]|[Nn][Oo]?|[Oo][Ff][Ff])$"
      tolerate:
        description: What other webhooks may add to the containers of a required template.
        type: object
        properties:
          env:
            description: Globs for the names of variables.
            $ref: "#/definitions/strings"
          volumeMounts:
            description: Globs for the mountPath of mounts.
            $ref: "#/definitions/strings"
      priority:
        description: Lower goes first, then by name. Between templates the first value stays.
        type: integer
      onError:
        description: Whether a failure denies the object or admits it without this template.
        enum: [deny, skip]
      position:
        description: Where containers go among the pod's own.
        type: object
        properties:
          initContainers: {description: first by default., enum: [first, last]}
          containers: {description: last by default., enum: [first, last]}
          after:
            description: Globs of the pod's init containers, such as a mesh's proxy, that the template's init containers follow.
            $ref: "#/definitions/strings"
      override:
        description: Paths, such as spec.terminationGracePeriodSeconds, where the template's value beats the pod's.
        $ref: "#/definitions/strings"
      combine:
        description: Paths where the template's rules and the pod's both hold.
        type: array
        items: {enum: [spec.affinity]}
      rollout:
        description: Has the controller stage edits of this template. {} takes the defaults.
        type: object
        properties:
          steps:
            description: Percentages of the affected workloads, rising to 100; [5, 25, 100] by default.
            type: array
            items: {type: integer, minimum: 1, maximum: 100}
          first:
            description: A selector on the namespaces whose workloads come first.
            $ref: "#/definitions/labelSelector"
          soak: {description: How long a step must stay healthy; 10m by default., type: string}
          timeout: {description: How long a restart may go without another pod becoming ready; 10m by default., type: string}
          maxFailures: {description: Workloads that may fail before the edit is rolled back; 0 by default., type: integer, minimum: 0}
      values:
        description: What the template sees as .Values, laid over the shared values. A null removes a value.
        type: object
      params:
        description: What pods and namespaces may set by annotation, seen as .Params.
        type: object
        additionalProperties:
          type: [object, "null"]
          properties:
            description: {description: What the parameter is for., type: string}
            type: {description: string by default., enum: [string, int, bool, quantity, duration, list]}
            default: {description: The value where no annotation gives one., type: [string, number, boolean, array]}
            required: {description: Whether an object without a value is an error., type: boolean}
            annotations:
              description: More annotation keys that set it.
              $ref: "#/definitions/strings"
            enum: {description: The values that are allowed., type: array}
            pattern: {description: A regular expression that the whole value must match., type: string}
            min: {description: The least value that is allowed., type: [string, number]}
            max: {description: The greatest value that is allowed., type: [string, number]}
      lint:
        description: Settings for injector lint.
        type: object
        properties:
          accept:
            description: Names of warnings that are not reported for this template.
            $ref: "#/definitions/strings"
      template:
        description: Go template text that renders to metadata, spec and appContainers. A container that it adds, and an entry of appContainers, may have files.
        type: string
