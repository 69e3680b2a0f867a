package validity

// A new container must be right in each field, and its fields must agree. An
// edit of an app container is held to the same, field by field.

import (
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
)

var containerFields = object(members{
	"env":     list(variable),
	"envFrom": list(variableSource),

	"volumeDevices": list(device).about(aboutDevices),
	"volumeMounts":  list(mount),

	"lifecycle":      lifecycle,
	"livenessProbe":  probe(succeedsOnce),
	"readinessProbe": probe(neverTerminates),
	"startupProbe":   probe(succeedsOnce),

	"ports":              list(port),
	"resizePolicy":       resizePolicy,
	"resources":          containerResources,
	"restartPolicyRules": restartRules,
	"securityContext":    containerSecurityContext,
})

// agreements are the relations that need only one container.
var agreements = []struct {
	topics Topics
	check  func(container) *conflict
}{
	{aboutProbes, probesNeedLongLife},
	{aboutProbes, restartRulesNeedPolicy},
	{aboutPorts, portNamesOnce},
	{aboutDevices, devicesStandAlone},
	{aboutSecurity, escalation},
	{aboutSecurity | aboutMountPrivilege, bidirectionalMounts},
	{aboutResources, containerAmounts},
	{aboutClaims, claimsOnce},
}

// agreementsOfEdits has them as relations. For a new container they are part of its shape, and so checked once.
var agreementsOfEdits = func() []relation {
	var inEach []relation
	for _, agreement := range agreements {
		inEach = append(inEach, relation{agreement.topics, func(p pod) *conflict { return p.eachContainer(agreement.check) }})
	}
	return inEach
}()

func containerShape(isInit bool) *shape {
	agrees := func(value *jsontree.Node) *flaw {
		for _, agreement := range agreements {
			found := agreement.check(container{Node: value, isInit: isInit})
			if found != nil {
				return &flaw{path: "." + found.parties[0].path, cause: found.cause, detail: found.detail}
			}
		}
		return nil
	}
	return object(containerFields.members, agrees).about(newContainer)
}

type container struct {
	*jsontree.Node
	isInit bool
}

func (c container) name() string { return c.Get("name").Str() }

func (c container) list() string {
	if c.isInit {
		return "spec.initContainers"
	}
	return "spec.containers"
}

// runsToCompletion is true of an init container that is no sidecar.
func (c container) runsToCompletion() bool {
	return c.isInit && c.Get("restartPolicy").Str() != "Always"
}

func (c container) party(path string) party { return party{container: c, path: path} }

func (c container) field(path string) string {
	return c.list() + "[" + message.Clip(c.name(), message.Short) + "]." + path
}
