template: |
  spec:
    initContainers:
    - name: banner
      image: example.com/shop/banner:1
      restartPolicy: Always
      resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {memory: 16Mi}}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      files:
      - path: /etc/banner/text
        content: Welcome to {{ .Namespace.name }}
