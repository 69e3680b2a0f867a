package charts

import (
	"testing"

	"sigs.k8s.io/yaml"
)

// Check stands in for Helm, so it must know every function and field that the chart's templates use.
func TestCheckAgreesWithHelm(t *testing.T) {
	for values, isRefused := range map[string]bool{
		"{}": false,
		`{recipes: {fluent-bit: true}, templates: {a: {required: true, template: ""}}, allowedImages: [example.com], imagePolicy: {engine: admissionPolicy},
		  controller: {enabled: true}, certificates: {source: certManager}, networkPolicy: {enabled: true}, serviceMonitor: {enabled: true},
		  alerts: {enabled: true}, readers: {groups: [a]}, otherKinds: [{apiGroups: [""], resources: [services]}]}`: false,
		"{nodeSelector: null, templates: {gone: null}}": false,
		"replicas: two":                                         true,
		"webhook: {failurPolicy: Fail}":                         true,
		"certificates: {source: secret}":                        true,
		"allowedImages: ['redis:7']":                            true,
		"otherKinds: [{apiGroups: [''], resources: [pods]}]":    true,
		"{recipes: {timezone: true}, templates: {timezone: x}}": true,
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			var given Values
			must(t, yaml.Unmarshal([]byte(values), &given))
			_, err := tryRender(t, values)
			if refusals := Check(given); (err != nil) != isRefused || (refusals != nil) != isRefused {
				t.Errorf("Helm says %v, and Check says %v", err, refusals)
			}
		})
	}
}
