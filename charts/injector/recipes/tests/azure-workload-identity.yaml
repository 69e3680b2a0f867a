kind: Test
name: gives the account's identity
templates: ../azure-workload-identity.yaml
serviceAccount:
  annotations:
    azure.workload.identity/client-id: 11111111-1111-1111-1111-111111111111
    azure.workload.identity/tenant-id: 22222222-2222-2222-2222-222222222222
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    labels: {azure.workload.identity/use: "true"}
  spec:
    serviceAccountName: web
    containers:
    - name: app
      image: example.com/app:1
expect:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
      labels:
        azure.workload.identity/use: "true"
    spec:
      serviceAccountName: web
      containers:
      - name: app
        image: example.com/app:1
        env:
        - name: AZURE_CLIENT_ID
          value: "11111111-1111-1111-1111-111111111111"
        - name: AZURE_TENANT_ID
          value: "22222222-2222-2222-2222-222222222222"
        - name: AZURE_FEDERATED_TOKEN_FILE
          value: /var/run/secrets/azure/tokens/azure-identity-token
        - name: AZURE_AUTHORITY_HOST
          value: https://login.microsoftonline.com/
        volumeMounts:
        - mountPath: /var/run/secrets/azure/tokens
          name: azure-identity-token
          readOnly: true
      volumes:
      - name: azure-identity-token
        projected:
          sources:
          - serviceAccountToken:
              audience: api://AzureADTokenExchange
              expirationSeconds: 3600
              path: azure-identity-token
