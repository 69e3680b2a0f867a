package validity

// A probe or hook has exactly one handler, and belongs to a container that
// keeps running. A sleep must end within the pod's grace period.

import (
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
)

var (
	execAction = object(nil, needs("command"))
	tcpAction  = object(members{"port": scalar(portNumberOrName)}, needs("port"))
	httpAction = object(members{
		"port":        scalar(portNumberOrName),
		"httpHeaders": list(object(members{"name": scalar(format("must be letters, digits and '-'", validation.IsHTTPHeaderName))}, needs("name"))),
	}, needs("port"))

	hook = object(members{
		"exec":      execAction,
		"httpGet":   httpAction,
		"tcpSocket": tcpAction,
		"sleep":     object(members{"seconds": scalar(between(0, math.MaxInt64))}).about(aboutDeadlines),
	}, exactlyOne("exec", "httpGet", "sleep", "tcpSocket"))

	lifecycle = object(members{"postStart": hook, "preStop": hook}).about(aboutProbes)
)

func probe(own rule) *shape {
	// A zero stands for the default.
	count := scalar(notNegative)
	return object(members{
		"exec":                          execAction,
		"httpGet":                       httpAction,
		"tcpSocket":                     tcpAction,
		"failureThreshold":              count,
		"initialDelaySeconds":           count,
		"periodSeconds":                 count,
		"successThreshold":              count,
		"timeoutSeconds":                count,
		"terminationGracePeriodSeconds": scalar(between(1, math.MaxInt64)),
	}, exactlyOne("exec", "grpc", "httpGet", "tcpSocket"), own).about(aboutProbes)
}

func succeedsOnce(probe *jsontree.Node) *flaw {
	if number(probe.Get("successThreshold")) > 1 {
		return at("successThreshold", "must be 1, except in a readinessProbe")
	}
	return nil
}

func neverTerminates(probe *jsontree.Node) *flaw {
	if probe.Get("terminationGracePeriodSeconds") != nil {
		return at("terminationGracePeriodSeconds", "a readinessProbe cannot have one, since it stops no container")
	}
	return nil
}

func probesNeedLongLife(c container) *conflict {
	if !c.runsToCompletion() {
		return nil
	}
	for _, field := range []string{"lifecycle", "livenessProbe", "readinessProbe", "startupProbe"} {
		if c.Get(field) != nil {
			return clash("an init container can have this only with restartPolicy: Always, which makes it a sidecar", c.party(field))
		}
	}
	return nil
}

func sleepsFit(p pod) *conflict {
	grace, isSet := p.spec.Get("terminationGracePeriodSeconds").Int()
	switch {
	case !isSet:
		grace = 30
	case grace < 0:
		grace = 1 // as the API server reads it
	}
	return p.eachContainer(func(c container) *conflict {
		for _, name := range []string{"postStart", "preStop"} {
			seconds := number(c.Get("lifecycle", name, "sleep", "seconds"))
			if seconds > grace {
				found := clash("a hook's sleep cannot be longer than the pod's terminationGracePeriodSeconds",
					c.party("lifecycle."+name+".sleep.seconds"), podField("spec.terminationGracePeriodSeconds"))
				return found.because(fmt.Sprintf("container %s sleeps for %d s, and the pod has %d s", message.Excerpt(c.name()), seconds, grace))
			}
		}
		return nil
	})
}
