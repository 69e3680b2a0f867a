package charts_test

import "testing"

// To a JVM, -Dotel.exporter.otlp.traces.protocol is OTEL_EXPORTER_OTLP_TRACES_PROTOCOL, and beats that variable.
func TestOTLPSettingsAsJVMOptions(t *testing.T) {
	const otlp = "app env OTEL_EXPORTER_OTLP_"
	const ownEndpoint = "env: [{name: JAVA_OPTS, value: '-Xmx1g -Dotel.exporter.otlp.endpoint=http://tempo:4317 -Da=b'}]"
	for _, recipe := range []string{"otel-java", "otel-collector"} {
		runCases(t, recipe, []recipeCase{
			{
				name: recipe + "/one signal speaks gRPC", settings: settingsOf[recipe], app: "args: [-Dotel.exporter.otlp.traces.protocol=grpc]",
				want: "{" + otlp + "ENDPOINT value: 'http://localhost:4318', " + otlp + "TRACES_ENDPOINT value: 'http://localhost:4317'}",
			},
			{
				name: recipe + "/the option beats the variable", settings: settingsOf[recipe],
				app:  `command: [sh, -c, 'java -Dotel.exporter.otlp.protocol="http/protobuf"; true'], env: [{name: OTEL_EXPORTER_OTLP_PROTOCOL, value: grpc}]`,
				want: otlp + "ENDPOINT value: 'http://localhost:4318'",
			},
		})
	}
	runCases(t, "otel-java", []recipeCase{{name: "an endpoint with gRPC's port", app: ownEndpoint, want: otlp + "PROTOCOL value: grpc"}})
	runCases(t, "otel-collector", []recipeCase{{name: "an endpoint is left alone", settings: settingsOf["otel-collector"], app: ownEndpoint, want: otlp + "PROTOCOL: null"}})
}

func TestOtelJavaKnowsTheAgentByItsUsualNames(t *testing.T) {
	with := func(jar string) string { return "args: ['-javaagent:" + jar + "']" }
	runCases(t, "otel-java", []recipeCase{
		{name: "in a folder", app: with("/otel/javaagent.jar"), want: "app env _JAVA_OPTIONS: null"},
		{name: "a vendor's build", app: with("/opt/splunk-otel-javaagent.jar"), want: "app env _JAVA_OPTIONS: null"},
		{name: "another agent", app: with("/hotel/jmx.jar=9404:/etc/otel/jmx.yaml"), want: "app env _JAVA_OPTIONS value: '-javaagent:/otel-java/javaagent.jar'"},
	})
}

func TestCABundleGivesWayToAFolderAboveTheSystemsCAs(t *testing.T) {
	for _, folder := range []string{"/etc/ssl", "/etc/pki", "/etc/pki/tls/certs", "/etc/pki/ca-trust/extracted"} {
		runCases(t, "ca-bundle", []recipeCase{{
			name: folder, app: "volumeMounts: [{name: own, mountPath: " + folder + "}]", spec: "volumes: [{name: own, emptyDir: {}}]",
			want: "{app env SSL_CERT_FILE: null, app env NODE_EXTRA_CA_CERTS value: /etc/ca-bundle/ca-certificates.crt}",
		}})
	}
}

func TestVaultAgentRefusesACAThatItCannotRead(t *testing.T) {
	const settings = "params: {address: 'https://vault.example.com', secrets: [db=secret/db]}"
	const elsewhere = "vault.hashicorp.com/ca-cert: /run/secrets/kubernetes.io/serviceaccount/ca.crt"
	runCases(t, "vault-agent", []recipeCase{
		{name: "alone", settings: settings, metadata: "annotations: {" + elsewhere + "}", denied: "caCert"},
		{name: "beside a Secret", settings: settings, metadata: "annotations: {vault.hashicorp.com/tls-secret: ca, " + elsewhere + "}", denied: "caCert"},
		{name: "caBundle takes its place", settings: settings + ", values: {caBundle: PEM}", metadata: "annotations: {" + elsewhere + "}"},
	})
}
