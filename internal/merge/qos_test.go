package merge

import "testing"

func TestQoS(t *testing.T) {
	for resources, want := range map[string]string{
		"{}":                               bestEffort,
		"{requests: {cpu: '0'}}":           bestEffort,
		"{requests: {cpu: 1m}}":            burstable,
		"{limits: {cpu: '1'}}":             burstable,
		"{limits: {cpu: '1', memory: 1G}}": guaranteed,
		"{limits: {cpu: '1', memory: 1G}, requests: {cpu: 1000m}}": guaranteed,
		"{limits: {cpu: '1', memory: 1G}, requests: {cpu: 999m}}":  burstable,
	} {
		same(t, resources, qos(tree(t, "resources: "+resources)), want)
	}
}
