# Helm values: an audit sidecar and variable that a pod's author cannot avoid.
allowedImages: [example.com/platform, example.com/shop]
templates:
  audit:
    required: true
    params:
      level: {default: basic, enum: [none, basic, strict]}
    template: |
      spec:
        containers:
        - name: audit
          image: example.com/platform/audit:1
      appContainers:
      - env:
        - name: AUDIT_LEVEL
          value: {{ .Params.level }}
