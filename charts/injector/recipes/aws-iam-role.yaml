description: Give pods the IAM role of their service account, as the EKS pod identity webhook does
match:
  hostNetwork: true
  os: [linux, windows]
  selector:
    matchExpressions: [{key: eks.amazonaws.com/skip-pod-identity-webhook, operator: DoesNotExist}]
values:
  # AWS_REGION and AWS_DEFAULT_REGION, for containers that have neither.
  region: ""
  # A service account's annotations beat these three.
  regionalSTS: false
  audience: sts.amazonaws.com
  tokenExpiration: 86400
  mountPath: /var/run/secrets/eks.amazonaws.com/serviceaccount
# Many pods have an empty volume at /var/run, and the token's mount lies within it.
lint: {accept: [hidden-mount]}
template: |
  {{- $role := index .ServiceAccount.annotations "eks.amazonaws.com/role-arn" }}
  {{- $volumes := byName .Pod.spec.volumes }}
  {{- /* EKS gives that volume to a pod with a Pod Identity association, which goes before a role. */}}
  {{- if and $role (not (hasKey $volumes "eks-pod-identity-token")) }}

  {{- /* An annotation that does not parse is passed over. The pod's beats the account's. */}}
  {{- $expiration := .Values.tokenExpiration | default 86400 }}
  {{- range list (index .ServiceAccount.annotations "eks.amazonaws.com/token-expiration" | default "") (index .Pod.metadata.annotations "eks.amazonaws.com/token-expiration" | default "") }}
    {{- if regexMatch "^[-+]?[0-9]{1,18}$" . }}
      {{- $expiration = max 600 (atoi .) }}
    {{- end }}
  {{- end }}
  {{- $regional := .Values.regionalSTS }}
  {{- $word := index .ServiceAccount.annotations "eks.amazonaws.com/sts-regional-endpoints" | default "" }}
  {{- if has $word (list "1" "t" "T" "true" "True" "TRUE") }}
    {{- $regional = true }}
  {{- else if has $word (list "0" "f" "F" "false" "False" "FALSE") }}
    {{- $regional = false }}
  {{- end }}

  {{- $tokenFile := print .Values.mountPath "/token" | clean }}
  {{- if eq "windows" .Pod.spec.os.name (index .Pod.spec.nodeSelector "kubernetes.io/os") (index .Pod.spec.nodeSelector "beta.kubernetes.io/os") }}
    {{- $tokenFile = print "C:" (replace "/" `\` $tokenFile) }}
  {{- end }}

  {{- /* These are names, not globs, and a space after a comma makes a name that no container has. */}}
  {{- $skipped := list }}
  {{- range index .Pod.metadata.annotations "eks.amazonaws.com/skip-containers" | default "" | trimSuffix "\n" | splitList "," }}
    {{- if regexMatch `^"?[-a-z0-9]+"?$` . }}
      {{- $skipped = append $skipped (trimAll `"` .) }}
    {{- end }}
  {{- end }}

  {{- /* No mount for a container that has one of this volume, or that sets its role, region and endpoint itself. */}}
  {{- $unmounted := $skipped }}
  {{- range concat (.Pod.spec.initContainers | default list) .Pod.spec.containers }}
    {{- $env := byName .env }}
    {{- $hasRole := or $env.AWS_ROLE_ARN $env.AWS_WEB_IDENTITY_TOKEN_FILE }}
    {{- $hasRegion := or $env.AWS_REGION $env.AWS_DEFAULT_REGION }}
    {{- if or (hasKey (byName .volumeMounts) "aws-iam-token") (and $hasRole $hasRegion $env.AWS_STS_REGIONAL_ENDPOINTS) }}
      {{- $unmounted = append $unmounted .name }}
    {{- end }}
  {{- end }}

  {{- if not (hasKey $volumes "aws-iam-token") }}
  spec:
    volumes:
    - name: aws-iam-token
      projected:
        sources:
        - serviceAccountToken:
            audience: {{ index .ServiceAccount.annotations "eks.amazonaws.com/audience" | default .Values.audience }}
            expirationSeconds: {{ $expiration }}
            path: token
  {{- end }}
  appContainers:
  {{- if $regional }}
  - include: [init, injected]
    exclude: {{ toJson $skipped }}
    env: [{name: AWS_STS_REGIONAL_ENDPOINTS, value: regional}]
  {{- end }}
  {{- with .Values.region }}
  - include: [init, injected]
    exclude: {{ toJson $skipped }}
    unless: {env: [AWS_DEFAULT_REGION, AWS_REGION]}
    env:
    - {name: AWS_DEFAULT_REGION, value: {{ . }} }
    - {name: AWS_REGION, value: {{ . }} }
  {{- end }}
  - include: [init, injected]
    exclude: {{ toJson $skipped }}
    unless: {env: [AWS_ROLE_ARN, AWS_WEB_IDENTITY_TOKEN_FILE]}
    env:
    - {name: AWS_ROLE_ARN, value: {{ $role }} }
    - {name: AWS_WEB_IDENTITY_TOKEN_FILE, value: {{ $tokenFile }} }
  - include: [init, injected]
    exclude: {{ toJson $unmounted }}
    volumeMounts: [{name: aws-iam-token, mountPath: {{ .Values.mountPath }}, readOnly: true}]
  {{- end }}
