# Helm values for pod-defaults.yaml. The dot keeps this file from being read as a test.
recipes:
  pod-defaults:
    values:
      pullSecrets: [registry]
      tolerations: [{key: example.com/spot, operator: Exists, effect: NoSchedule}]
