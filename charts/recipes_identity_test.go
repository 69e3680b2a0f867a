package charts_test

import "testing"

const (
	awsRole     = "eks.amazonaws.com/role-arn: 'arn:aws:iam::111122223333:role/web'"
	azureTenant = "azure.workload.identity/tenant-id: tenant"
	azureLabel  = `labels: {azure.workload.identity/use: "true"}`
	azureProxy  = azureLabel + `, annotations: {azure.workload.identity/inject-proxy-sidecar: "true"}`
	// untouched is what a pod with no fields of its own stays.
	untouched = "{spec: {serviceAccountName: web, containers: [{name: app, image: 'nginx:1.29'}]}}"
)

func TestAWSIAMRole(t *testing.T) {
	const flags = "values: {region: eu-west-1, regionalSTS: true}"
	token := func(audience, seconds string) string {
		return "spec volumes aws-iam-token projected sources: [{serviceAccountToken: {path: token, audience: " + audience + ", expirationSeconds: " + seconds + "}}]"
	}
	const windowsToken = `app env AWS_WEB_IDENTITY_TOKEN_FILE value: 'C:\var\run\secrets\eks.amazonaws.com\serviceaccount\token'`
	runCases(t, "aws-iam-role", []recipeCase{
		{name: "no role", settings: flags, want: untouched},
		{name: "the label that skips", account: awsRole, metadata: `labels: {eks.amazonaws.com/skip-pod-identity-webhook: ""}`, want: untouched},
		{name: "a Pod Identity association goes first", account: awsRole, spec: "volumes: [{name: eks-pod-identity-token, emptyDir: {}}]", want: "app env: null"},
		{name: "init containers, on the host's network too", account: awsRole, spec: "hostNetwork: true, initContainers: [{name: setup, image: s}]", want: "setup volumeMounts aws-iam-token readOnly: true"},
		{name: "the defaults", account: awsRole, want: "{app env AWS_REGION: null, app env AWS_STS_REGIONAL_ENDPOINTS: null, " + token("sts.amazonaws.com", "86400") + "}"},
		{
			name: "the values", settings: flags, account: awsRole,
			want: "{app env AWS_REGION value: eu-west-1, app env AWS_DEFAULT_REGION value: eu-west-1, app env AWS_STS_REGIONAL_ENDPOINTS value: regional}",
		},
		{
			name: "the account beats the values", settings: flags,
			account: "{" + awsRole + ", eks.amazonaws.com/sts-regional-endpoints: 'False', eks.amazonaws.com/audience: other, eks.amazonaws.com/token-expiration: '0900'}",
			want:    "{app env AWS_STS_REGIONAL_ENDPOINTS: null, " + token("other", "900") + "}",
		},
		{
			name:     "the pod beats the account, with ten minutes at least",
			account:  "{" + awsRole + ", eks.amazonaws.com/token-expiration: '900'}",
			metadata: "annotations: {eks.amazonaws.com/token-expiration: '5'}",
			want:     token("sts.amazonaws.com", "600"),
		},
		{
			name: "what does not parse is passed over", settings: flags,
			account:  "{" + awsRole + ", eks.amazonaws.com/token-expiration: '900', eks.amazonaws.com/sts-regional-endpoints: 'no'}",
			metadata: "annotations: {eks.amazonaws.com/token-expiration: 1h}",
			want:     "{app env AWS_STS_REGIONAL_ENDPOINTS value: regional, " + token("sts.amazonaws.com", "900") + "}",
		},
		{
			name: "skipped containers", settings: flags, account: awsRole,
			metadata: "annotations: {eks.amazonaws.com/skip-containers: 'setup,other,*'}",
			spec:     "initContainers: [{name: setup, image: s}], containers: [{name: other, image: o}]",
			want:     "{setup: {name: setup, image: s}, other: {name: other, image: o}, app env AWS_REGION value: eu-west-1}",
		},
		{
			name: "one of a pair keeps the other out", settings: flags, account: awsRole,
			app:  "env: [{name: AWS_ROLE_ARN, value: own}, {name: AWS_REGION, value: own}]",
			want: "{app env AWS_WEB_IDENTITY_TOKEN_FILE: null, app env AWS_DEFAULT_REGION: null, app volumeMounts aws-iam-token readOnly: true}",
		},
		{
			name: "a container that sets everything itself", account: awsRole,
			app:  "env: [{name: AWS_ROLE_ARN, value: own}, {name: AWS_REGION, value: own}, {name: AWS_STS_REGIONAL_ENDPOINTS, value: legacy}]",
			want: "app volumeMounts: null",
		},
		{
			name: "the pod's own volume and mount", account: awsRole,
			spec: "volumes: [{name: aws-iam-token, secret: {secretName: token}}]",
			app:  "volumeMounts: [{name: aws-iam-token, mountPath: /own}]",
			want: "{spec volumes aws-iam-token projected: null, app volumeMounts: [{name: aws-iam-token, mountPath: /own}]}",
		},
		{name: "Windows by node selector", account: awsRole, spec: "nodeSelector: {kubernetes.io/os: windows}", want: windowsToken},
		{name: "Windows by the old node selector", account: awsRole, spec: "nodeSelector: {beta.kubernetes.io/os: windows}", want: windowsToken},
		{name: "Windows by name", account: awsRole, spec: "os: {name: windows}", want: windowsToken},
	})
}

func TestAzureWorkloadIdentity(t *testing.T) {
	const expiration = "azure.workload.identity/service-account-token-expiration"
	token := func(seconds string) string {
		return "spec volumes azure-identity-token projected sources: " +
			"[{serviceAccountToken: {path: azure-identity-token, audience: 'api://AzureADTokenExchange', expirationSeconds: " + seconds + "}}]"
	}
	runCases(t, "azure-workload-identity", []recipeCase{
		{name: "no label", account: "azure.workload.identity/client-id: client", want: untouched},
		{name: "no client and no tenant", metadata: azureLabel, want: "{app env AZURE_CLIENT_ID: null, app env AZURE_TENANT_ID: null, azwi-proxy: null, " + token("3600") + "}"},
		{name: "the cluster's tenant", settings: "values: {tenantID: cluster}", metadata: azureLabel, want: "app env AZURE_TENANT_ID value: cluster"},
		{
			name: "the account beats the values", settings: "values: {tenantID: cluster}", metadata: azureLabel,
			account: "{azure.workload.identity/tenant-id: own, " + expiration + ": '7200'}",
			want:    "{app env AZURE_TENANT_ID value: own, " + token("7200") + "}",
		},
		{name: "the pod beats the account", metadata: azureLabel + ", annotations: {" + expiration + ": '86400'}", account: expiration + ": soon", want: token("86400")},
		{name: "too short a life", metadata: azureLabel, account: expiration + ": '3599'", denied: "from 3600 to 86400"},
		{name: "no number", metadata: azureLabel + ", annotations: {" + expiration + ": 1h}", denied: "from 3600 to 86400"},
		{
			name:     "skipped containers",
			metadata: azureLabel + ", annotations: {azure.workload.identity/skip-containers: 'setup; other;*'}",
			spec:     "initContainers: [{name: setup, image: s}, {name: fetch, image: f}], containers: [{name: other, image: o}]",
			want:     "{setup: {name: setup, image: s}, other: {name: other, image: o}, fetch volumeMounts azure-identity-token readOnly: true}",
		},
		{
			name: "each variable for itself", metadata: azureLabel, account: "azure.workload.identity/client-id: client",
			app:  "env: [{name: AZURE_CLIENT_ID, value: own}]",
			want: "{app env AZURE_CLIENT_ID value: own, app env AZURE_AUTHORITY_HOST value: 'https://login.microsoftonline.com/'}",
		},
		{name: "Windows", metadata: azureLabel, spec: "os: {name: windows}", want: "app env AZURE_FEDERATED_TOKEN_FILE value: /var/run/secrets/azure/tokens/azure-identity-token"},
		{
			name: "the paths of the webhook's version 1.6", metadata: azureLabel,
			settings: "values: {mountPath: /var/run/secrets/azure/wi, tokenFile: token/azure-identity-token}",
			want:     "app env AZURE_FEDERATED_TOKEN_FILE value: /var/run/secrets/azure/wi/token/azure-identity-token",
		},
		{
			name:     "the proxy",
			account:  "{azure.workload.identity/client-id: client, " + azureTenant + "}",
			metadata: azureLabel + ", annotations: {azure.workload.identity/inject-proxy-sidecar: '', azure.workload.identity/proxy-sidecar-port: '8080'}",
			want:     "{azwi-proxy args: [--proxy-port=8080], azwi-proxy env AZURE_CLIENT_ID value: client, azwi-proxy-init env PROXY_PORT value: '8080'}",
		},
		{name: "no proxy without a tenant", metadata: azureProxy, denied: "tenantID"},
		{name: "no proxy on the host's network", metadata: azureProxy, spec: "hostNetwork: true", denied: "the whole node"},
	})
}
