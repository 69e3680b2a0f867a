package charts

import (
	"strings"
	"testing"
)

func TestWrongValuesAreRefused(t *testing.T) {
	for _, test := range []struct{ values, flag, want string }{
		{values: "replica: 3", want: "replica"},
		{values: "webhook: {timeout: 3}", want: "timeout"},
		{values: "webhook: {timeoutSeconds: 31}", want: "timeoutSeconds"},
		{values: "webhook: {failurePolicy: fail}", want: "failurePolicy"},
		{values: "ports: {webhook: 0}", want: "webhook"},
		{values: "ports: {webhook: 8080}", want: "must differ"},
		{values: "prefix: Example/com", want: "prefix"},
		{values: "resources: {limits: {memory: 256MB}}", want: "memory"},
		{values: "templates: {My_Logs: {template: a}}", want: "My_Logs"},
		{values: "templates: {logs: {tempate: a}}", want: "tempate"},
		{values: "templates: {logs: {template: a, match: {kind: Pod}}}", want: "kind"},
		{values: "templates: {logs: {template: a, values: {ids: [9007199254740993]}}}", want: "templates.logs.values.ids.0 is too large"},
		{values: `sharedValues: {a: "\x7f"}`, want: "control character"},
		{flag: "--set-file=templates.logs=" + tempFile(t, "\xff\xfet\x00:\x00"), want: "templates.logs is not UTF-8"},
		{flag: "--set-file=helpers=" + tempFile(t, "Gr\xf6\xdfe"), want: "helpers is not UTF-8"},
		{values: "recipes: {timezone: {values: {zone: UTC}}}", want: "values.zone is unknown; set it under the recipe's params"},
		{values: "namespaces: {names: [kube-system]}", want: "kube-system is excluded"},
		{values: "namespaces: {names: [team-*]}", want: "names"},
		{values: "allowedImages: [example.com/*]", want: "allowedImages"},
		{values: "allowedImages: ['example.com/app:1']", want: "allowedImages"},
		{values: "allowedImages: ['https://example.com']", want: "allowedImages"},
		{values: "{allowedImages: [a.com], imagePolicy: {engine: admissionPolicy}}", flag: "--kube-version=1.29.4", want: "needs Kubernetes 1.30"},
		{values: requiredTemplate + "allowedImages: [a.com]\nimagePolicy: {allNamespaces: true}", want: "pods that it does not inject"},
		{values: `otherKinds: [{apiGroups: ["*"], resources: [services]}]`, want: "apiGroups"},
		{values: `otherKinds: [{apiGroups: [apps], resources: ["*"]}]`, want: "resources"},
		{values: `otherKinds: [{apiGroups: [apps], resources: [deployments/scale]}]`, want: "resources"},
		{values: `otherKinds: [{apiGroups: [apps], apiVersions: ["*"], resources: [deployments]}]`, want: "apiVersions"},
		{values: `otherKinds: [{apiGroups: [apps], resources: [deployments], operations: ["*"]}]`, want: "operations"},
		{values: `otherKinds: [{apiGroups: [apps], resources: [deployments], scope: "*"}]`, want: "scope"},
		{values: `otherKinds: [{apiGroups: [""], resources: [services, pods]}]`, want: "pods are always covered"},
		{values: `otherKinds: [{apiGroups: [""], resources: [services]}, {apiGroups: [""], resources: [services]}]`, want: "listed twice"},
		{values: `otherKinds: [{apiGroups: [""], resources: [nodes]}]`, want: "nodes is cluster-scoped"},
		{values: `otherKinds: [{apiGroups: [a.com], resources: [zones], scope: Cluster, objectSelector: {matchLabels: {}}}]`, want: "objectSelector"},
		{values: "certificates: {source: secret, secretName: tls}", want: "needs certificates.caBundle"},
		{values: "certificates: {source: secret, caBundle: -----BEGIN CERTIFICATE-----}", want: "needs certificates.secretName"},
		{values: "certificates: {secretName: tls}", want: "source: secret"},
		{values: "certificates: {issuerRef: {name: ca}}", want: "source: certManager"},
		{flag: "--kube-version=1.28.9", want: ">=1.29.0-0"},
	} {
		t.Run(test.want, func(t *testing.T) {
			t.Parallel()
			_, err := tryRender(t, test.values, strings.Fields(test.flag)...)
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%s %s: got %v, want an error with %q", test.values, test.flag, err, test.want)
			}
		})
	}
}
