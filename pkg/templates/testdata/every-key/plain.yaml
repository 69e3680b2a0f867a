template: "spec: {hostname: a}"
