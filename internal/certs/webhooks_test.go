package certs

import (
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

func TestWhichEntriesKeepAReplicaUnready(t *testing.T) {
	registration := Registration{Namespace: "injector", Service: "injector"}
	ca := mustAuthority(t, time.Now())
	served, err := ca.issue(registration.host())
	if err != nil {
		t.Fatal(err)
	}
	trusting := func(bundle []byte) admissionv1.WebhookClientConfig {
		return admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "injector", Name: "injector"}, CABundle: bundle}
	}
	ours, another, none := trusting(encodeCerts(ca.cert)), trusting(encodeCerts(mustAuthority(t, time.Now()).cert)), trusting(nil)
	for name, c := range map[string]struct {
		entry entry
		ready bool
	}{
		"our CA":                    {entry{client: ours}, true},
		"another CA":                {entry{client: another}, false},
		"no bundle":                 {entry{client: none}, false},
		"no bundle, and fails open": {entry{client: none, failsOpen: true}, true},
		// Pods would go uninjected without a word.
		"another CA, and fails open": {entry{client: another, failsOpen: true}, false},
		"another CA, and idle":       {entry{client: another, isIdle: true}, true},
	} {
		err := registration.verify([]configuration{{entries: []entry{c.entry}}}, served)
		if (err == nil) != c.ready {
			t.Errorf("%s gives %v, want ready to be %t", name, err, c.ready)
		}
	}
}
