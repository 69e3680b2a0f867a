kind: Test
name: gives the account's role
templates: ../aws-iam-role.yaml
serviceAccount:
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/web"}
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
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
    spec:
      serviceAccountName: web
      containers:
      - name: app
        image: example.com/app:1
        env:
        - name: AWS_ROLE_ARN
          value: arn:aws:iam::111122223333:role/web
        - name: AWS_WEB_IDENTITY_TOKEN_FILE
          value: /var/run/secrets/eks.amazonaws.com/serviceaccount/token
        volumeMounts:
        - name: aws-iam-token
          mountPath: /var/run/secrets/eks.amazonaws.com/serviceaccount
          readOnly: true
      volumes:
      - name: aws-iam-token
        projected:
          sources:
          - serviceAccountToken:
              audience: sts.amazonaws.com
              expirationSeconds: 86400
              path: token
