# Generated from charts/injector by `make generate`.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: injector
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: injector
      app.kubernetes.io/instance: "injector"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: injector
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: injector-templates
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
    sidecar.injector/templates: "true"
  annotations:
    sidecar.injector/release: "0.2.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: injector-settings
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: injector
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
rules:
- apiGroups: [""]
  resources: [namespaces, serviceaccounts]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [injector]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: injector-reader
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
rules:
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: injector
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: injector}
subjects:
- {kind: ServiceAccount, name: injector, namespace: "injector"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: injector
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [injector-settings]
  verbs: [patch]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [injector-ca]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: injector-reader
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: injector
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: injector}
subjects:
- {kind: ServiceAccount, name: injector, namespace: "injector"}
---
apiVersion: v1
kind: Service
metadata:
  name: injector
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: injector
  namespace: "injector"
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: injector
      app.kubernetes.io/instance: "injector"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: injector
        app.kubernetes.io/name: injector
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: injector
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/instance: injector
            app.kubernetes.io/name: injector
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            app.kubernetes.io/instance: injector
            app.kubernetes.io/name: injector
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: injector
        image: "injector:0.2.0"
        imagePullPolicy: IfNotPresent
        args:
        - "serve"
        - "--listen=:9443"
        - "--health-listen=:8081"
        - "--metrics-listen=:8080"
        - "--injector-namespace=injector"
        - "--exclude-namespaces=kube-system,kube-node-lease,injector"
        - "--prefix=sidecar.injector"
        - "--label=sidecar-injection"
        - "--service=injector"
        - "--webhook-configuration=injector"
        - "--ca-secret=injector-ca"
        - "--shutdown-delay=10s"
        - "--log-level=info"
        - "--log-format=json"
        env:
        - {name: INJECTOR_RELEASE, value: "0.2.0"}
        - name: GOMEMLIMIT
          value: 204MiB
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: health, containerPort: 8081}
        - {name: metrics, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 2
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 10
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: injector
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
- name: by-namespace.pods.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /mutate
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - pods
    scope: Namespaced
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
      - injector
    - key: sidecar-injection
      operator: In
      values:
      - enabled
  objectSelector:
    matchExpressions:
    - key: sidecar-injection
      operator: NotIn
      values:
      - disabled
  matchConditions:
  - name: not-opted-out
    expression: >-
      !(object.metadata.?annotations[?'sidecar.injector/inject'].orValue('').trim().lowerAscii()
      in ['false', 'no', 'n', 'off', '0', 'disabled'])
- name: by-name.pods.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /mutate
  failurePolicy: Ignore
- name: by-label.pods.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /mutate
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - pods
    scope: Namespaced
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
      - injector
    - key: sidecar-injection
      operator: NotIn
      values:
      - enabled
      - disabled
  objectSelector:
    matchExpressions:
    - key: sidecar-injection
      operator: In
      values:
      - enabled
  matchConditions:
  - name: not-opted-out
    expression: >-
      !(object.metadata.?annotations[?'sidecar.injector/inject'].orValue('').trim().lowerAscii()
      in ['false', 'no', 'n', 'off', '0', 'disabled'])
- name: by-namespace.pod-updates.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /mutate
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - pods
    - pods/ephemeralcontainers
    scope: Namespaced
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
      - injector
    - key: sidecar-injection
      operator: In
      values:
      - enabled
  objectSelector:
    matchExpressions:
    - key: sidecar-injection
      operator: NotIn
      values:
      - disabled
  matchConditions:
  - expression: object.spec.containers.map(c, c.image) != oldObject.spec.containers.map(c,
      c.image) || object.spec.?initContainers.orValue([]).map(c, c.image) != oldObject.spec.?initContainers.orValue([]).map(c,
      c.image) || size(object.spec.?ephemeralContainers.orValue([])) != size(oldObject.spec.?ephemeralContainers.orValue([]))
    name: new-image
  - name: not-opted-out
    expression: >-
      !(object.metadata.?annotations[?'sidecar.injector/inject'].orValue('').trim().lowerAscii()
      in ['false', 'no', 'n', 'off', '0', 'disabled'])
- name: by-name.pod-updates.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /mutate
  failurePolicy: Ignore
- name: by-label.pod-updates.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /mutate
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - pods
    - pods/ephemeralcontainers
    scope: Namespaced
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
      - injector
    - key: sidecar-injection
      operator: NotIn
      values:
      - enabled
      - disabled
  objectSelector:
    matchExpressions:
    - key: sidecar-injection
      operator: In
      values:
      - enabled
  matchConditions:
  - expression: object.spec.containers.map(c, c.image) != oldObject.spec.containers.map(c,
      c.image) || object.spec.?initContainers.orValue([]).map(c, c.image) != oldObject.spec.?initContainers.orValue([]).map(c,
      c.image) || size(object.spec.?ephemeralContainers.orValue([])) != size(oldObject.spec.?ephemeralContainers.orValue([]))
    name: new-image
  - name: not-opted-out
    expression: >-
      !(object.metadata.?annotations[?'sidecar.injector/inject'].orValue('').trim().lowerAscii()
      in ['false', 'no', 'n', 'off', '0', 'disabled'])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: injector
  labels:
    app.kubernetes.io/name: injector
    app.kubernetes.io/instance: "injector"
    app.kubernetes.io/version: "0.2.0"
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
- name: templates.configmaps.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /validate
  failurePolicy: Ignore
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [configmaps]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: "injector"
  objectSelector:
    matchExpressions:
    - {key: sidecar.injector/templates, operator: In, values: ["true", check]}
- name: by-namespace.pods.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /validate
  failurePolicy: Ignore
- name: by-namespace.pod-metadata.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /validate
  failurePolicy: Ignore
- name: by-name.pods.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /validate
  failurePolicy: Ignore
- name: by-name.pod-metadata.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /validate
  failurePolicy: Ignore
- name: by-namespace.team-templates.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /validate
  failurePolicy: Ignore
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [configmaps]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kube-node-lease
      - injector
    - key: sidecar-injection
      operator: In
      values:
      - enabled
  objectSelector:
    matchLabels:
      sidecar.injector/templates: "true"
- name: by-name.team-templates.sidecar.injector
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  matchPolicy: Equivalent
  timeoutSeconds: 3
  clientConfig:
    service:
      name: injector
      namespace: "injector"
      port: 443
      path: /validate
  failurePolicy: Ignore
