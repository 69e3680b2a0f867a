package lint

import "testing"

func TestAProblemOfTheMergeIsReportedAtItsLine(t *testing.T) {
	findings := Set(t.Context(), load(t, `spec:
  volumes: [{name: v, emptyDir: {}}]
  initContainers:
  - {name: a, restartPolicy: Always, SOUND, ports: [{containerPort: 80}]}
  - {name: b, restartPolicy: Always, SOUND,
     ports: [{containerPort: 81},
             {containerPort: 80}]}
appContainers:
- volumeMounts:
  - {name: v, mountPath: /cache}
  - {name: v, mountPath: /var/run/secrets, readOnly: true}`))
	const before = 2 // the lines that load puts above the body
	want := map[string]int{"port-conflict": before + 7, "hidden-mount": before + 11}
	for _, f := range findings {
		if want[f.Rule] != f.Line {
			t.Errorf("%s; want it at line %d", f, want[f.Rule])
		}
	}
	if len(findings) != len(want) {
		t.Errorf("got %v", findings)
	}
}

func TestPortsFromTwoParametersDoNotClash(t *testing.T) {
	findings := Set(t.Context(), load(t, `params: {a: {type: int, required: true}, b: {type: int, required: true}} --- spec:
  initContainers:
  - {name: a, restartPolicy: Always, SOUND, ports: [{containerPort: {{ .Params.a }} }]}
  - {name: b, restartPolicy: Always, SOUND, ports: [{containerPort: {{ .Params.b }} }]}`))
	if len(findings) > 0 {
		t.Error(findings)
	}
}
