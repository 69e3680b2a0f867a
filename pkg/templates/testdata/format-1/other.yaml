required: true
template: "spec: {hostname: other-host}"
