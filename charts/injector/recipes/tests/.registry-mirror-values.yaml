# Helm values for registry-mirror.yaml. The dot keeps this file from being read as a test.
recipes:
  registry-mirror:
    values:
      mirrors: [{from: example.com, to: mirror.example.org/example}]
