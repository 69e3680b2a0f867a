# Helm values: foo/bar on every pod in the namespace test, which needs no label.
namespaces:
  names: [test]
templates:
  foo-bar:
    match:
      namespaces: [test]
      hostNetwork: true
      os: [linux, windows]
    template: |
      metadata:
        labels:
          foo/bar: "true"
        annotations:
          foo/bar: "true"
