package e2e

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestFromAPullRequestToTwoEnvironments(t *testing.T) {
	t.Parallel()
	const page = "docs/environments.md"
	staging := newOperator(t, page)
	staging.follow(t, "The repository")
	staging.shell(t, "git init -q -b main && git add templates environments apps && git -c user.name=test -c user.email=test@example.com commit -qm start")
	staging.follow(t, "A pull request", "1 passed, 0 failed", "### Injected pods: 1 changed", "shipper:1.10", "shipper:1.20")

	production := newOperator(t, page)
	production.dir = staging.dir
	for _, environment := range []struct {
		*operator
		name, variables string
	}{{staging, "staging", "[]"}, {production, "production", "[{TZ UTC nil}]"}} {
		o := environment.operator
		heading := "Deploy to " + environment.name
		commands := o.unread[heading][0].text
		o.follow(t, heading)
		o.apps = o.newNamespace(t, map[string]string{o.label: "enabled"})
		o.startReplicas(t, 1)
		o.awaitServing(t)

		pod := plainPod(o.apps)
		must(t, o.api.Create(t.Context(), pod, client.DryRunAll))
		shipper := pod.Spec.InitContainers[0]
		same(t, "the image", shipper.Image, "example.com/shipper:1.20")
		same(t, "the arguments", shipper.Args, []string{"--to=logs." + environment.name + ".example.com"})
		same(t, "the variables", fmt.Sprint(pod.Spec.Containers[0].Env), environment.variables)

		// A second deployment meets the running server, and the fields that it has set.
		o.shell(t, commands)
	}
}
