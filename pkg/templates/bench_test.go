package templates

import "testing"

func BenchmarkRender(b *testing.B) {
	for _, c := range []struct{ name, body string }{
		{"constant", "spec: {containers: [{name: side, image: side}]}"},
		{"printed", `spec: {containers: [{name: side, image: 'side:{{ .Values.version }}', args: [{{ .Pod.metadata.labels.app | default "x" | upper }}]}]}`},
		{"namespace", `metadata: {labels: {team: {{ .Namespace.labels.team | default "none" }} }}`},
		{"structure", "appContainers:\n- env:\n  {{- toYaml .Values.env | nindent 2 }}\nmetadata:\n  labels:\n    {{- include \"labels\" .Workload.name | nindent 4 }}"},
		{"functions", `metadata: {labels: {a: {{ regexReplaceAll "[^a-z]+" .Workload.name "-" | replace "w" "v" }}, b: {{ add 1 .Values.million }} }}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			template, in := mustLoad(b, "", c.body), podWith("")
			in.Namespace.Labels = map[string]string{"team": "shop", "env": "live", "kubernetes.io/metadata.name": "shop"}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := template.Render(b.Context(), in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
