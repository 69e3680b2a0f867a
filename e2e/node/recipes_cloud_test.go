//go:build node

package node_test

import (
	"fmt"
	"net/http"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
)

// The clouds' own SDKs trade the pod's token for credentials. The other side is a
// stand-in that has the API server check the token, and answers with whom it saw.
func TestRecipesOfCloudIdentities(t *testing.T) {
	t.Parallel()
	push(t, "example.com/sdks:1", pythonImage(t, map[string]string{"/aws.py": testdata(t, "cloud/aws.py"), "/entra.py": testdata(t, "cloud/entra.py")}))
	cloud := http.NewServeMux()
	cloud.HandleFunc("POST /sts", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>%s as %s</AccessKeyId><SecretAccessKey>-</SecretAccessKey><SessionToken>-</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
			bearerOf(r, "WebIdentityToken", "sts.amazonaws.com"), r.FormValue("RoleArn"))
	})
	cloud.HandleFunc("POST /{tenant}/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "%s as %s of %s", "token_type": "Bearer", "expires_in": 3600}`,
			bearerOf(r, "client_assertion", "api://AzureADTokenExchange"), r.FormValue("client_id"), r.PathValue("tenant"))
	})
	server, bundle := startTLSServer(t, cloud)

	r := install(t, `recipes: {ca-bundle: true, aws-iam-role: {values: {region: eu-west-1}}, azure-workload-identity: {values: {authorityHost: "`+server.URL+`/"}}}`)
	r.apps.createBundle(t, bundle)
	r.apps.create(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop, annotations: {
		eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/shop", azure.workload.identity/client-id: shop-client, azure.workload.identity/tenant-id: our-tenant}}}`)
	// The tokens must be readable by a user that is not root. The SDK for AWS may ask nobody but the stand-in.
	r.apps.run(t, `{apiVersion: v1, kind: Pod, metadata: {name: shop, labels: {azure.workload.identity/use: "true"}}, spec: {
		serviceAccountName: shop, restartPolicy: Never, securityContext: {runAsUser: 1000}, containers: [
		{name: aws, image: "example.com/sdks:1", command: [python, /aws.py],
			env: [{name: AWS_ENDPOINT_URL_STS, value: "`+server.URL+`/sts"}, {name: AWS_EC2_METADATA_DISABLED, value: "true"}]},
		{name: azure, image: "example.com/sdks:1", command: [python, /entra.py]}]}}`)

	account := "system:serviceaccount:" + string(r.apps) + ":shop"
	same(t, "AWS", r.apps.logs(t, "shop", "aws"), account+" as arn:aws:iam::111122223333:role/shop\n")
	same(t, "Azure", r.apps.logs(t, "shop", "azure"), account+" as shop-client of our-tenant\n")
}

// bearerOf names the user of the token in a form's field, or says why it is no good for an audience.
func bearerOf(r *http.Request, field, audience string) string {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: r.FormValue(field), Audiences: []string{audience}}}
	if err := api.Create(r.Context(), review); err != nil {
		return err.Error()
	}
	return review.Status.User.Username + review.Status.Error
}
