required: true
priority: -1
tolerate: {env: ["AWS_*"], volumeMounts: [/var/run/secrets/*]}
template: |
  spec:
    containers:
    - {name: audit, image: "example.com/audit:1"}
