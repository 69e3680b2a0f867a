package e2e

import "testing"

// The test that docs/development.md shows.
func TestSidecarComesLast(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{
		"proxy.yaml": `template: "spec: {containers: [{name: proxy, image: example.com/proxy}]}"`,
	})
	pod := in.admit(t, in.apps, plainPod(in.apps))
	same(t, "containers", containerNames(pod), []string{"app", "proxy"})
}
