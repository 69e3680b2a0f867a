package validity

// A relation says how the parts of a pod must agree. It runs only if a change
// touches one of its topics, and takes time in proportion to the pod.

import (
	"bytes"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// Topics is a set of subjects, such as host ports. A shape gives them to the values that have it, and a relation is about some.
type Topics uint32

const (
	newContainer Topics = 1 << iota
	aboutClaims
	aboutDeadlines
	aboutDevices
	aboutDNS
	aboutEnvFiles
	aboutHostNetwork
	aboutHostPorts
	aboutLabelKeys
	aboutMountPrivilege
	aboutNamespaces
	aboutNode
	aboutOS
	aboutPorts
	aboutProbes
	aboutProfiles
	aboutResizing
	aboutResources
	aboutSecurity
	aboutSysctls
	aboutVolumeClaims
	aboutWindows
)

type relation struct {
	topics Topics
	check  func(pod) *conflict
}

var relations = []relation{
	{aboutNamespaces | aboutHostNetwork, hostNamespaces},
	{aboutNamespaces | aboutDevices, userNamespace},
	{aboutNamespaces | aboutHostNetwork | aboutSysctls, hostSysctls},
	{aboutPorts | aboutHostNetwork, hostNetworkPorts},
	{aboutHostPorts | aboutHostNetwork, hostPortsOnce},
	{aboutPorts, portsOnHostNetworkOnce},
	{aboutOS | aboutSecurity | aboutNamespaces | aboutResources, windowsFields},
	{aboutOS | aboutWindows, linuxFields},
	{aboutWindows | aboutHostNetwork, hostProcesses},
	{newContainer, joinsHostProcesses},
	{aboutProfiles, appArmorContainers},
	{aboutProfiles, profilesAgree},
	{aboutResources, podLevelResources},
	{aboutClaims, claimsExist},
	{aboutResizing, resizeNeedsRestart},
	{aboutDeadlines, sleepsFit},
	{aboutDevices, devicesAreClaims},
	{aboutEnvFiles, envFilesAreEmptyDirs},
	{aboutVolumeClaims, ephemeralClaims},
	{aboutDNS, resolverLimits},
	{aboutNode, boundToNode},
	{aboutLabelKeys, labelKeysOnce},
}

// fault returns the relation's conflict, unless the pod came with one.
func (r relation) fault(edited pod, original *lazyPod) *Fault {
	found := r.check(edited)
	if found == nil || r.check(original.get()) != nil {
		return nil
	}
	return found.blame(edited, r.topics)
}

// A conflict is a relation that does not hold.
type conflict struct {
	cause, detail string
	parties       []party // the fields that disagree
}

// A party is a field of a pod, or of one of its containers.
type party struct {
	container container // the zero value for the pod
	path      string
	item      *jsontree.Node // of the list at path, if only that item is meant
}

func clash(cause string, parties ...party) *conflict {
	return &conflict{cause: cause, parties: parties}
}

func (c *conflict) because(detail string) *conflict {
	c.detail = detail
	return c
}

func podField(path string) party { return party{path: path} }

func (p party) only(item *jsontree.Node) party {
	p.item = item
	if item == nil {
		p.item = jsontree.Object() // No change has put an item that is not there.
	}
	return p
}

func (p party) field() string {
	if p.container.Node == nil {
		return p.path
	}
	return p.container.field(p.path)
}

// lastChange returns the index of the last change that set the field, a part of it, or something that holds it, or else -1.
func (p party) lastChange(changes []EditedValue) int {
	// These are the pod's own and may be long, so they are read once.
	name := p.container.name()
	var item []byte
	if p.item != nil {
		item = p.item.JSON()
	}
	for i := range slices.Backward(changes) {
		if p.isFrom(&changes[i], name, item) {
			return i
		}
	}
	return -1
}

func (p party) isFrom(change *EditedValue, container string, item []byte) bool {
	inContainer := p.container.Node != nil
	if inContainer && change.Place == p.container.list() {
		return change.Value.Get("name").Str() == container
	}
	if inContainer != change.isInContainer() || (inContainer && change.Container != container) {
		return false
	}
	path, isItem := change.path()
	if isItem && item != nil && path == p.path {
		return bytes.Equal(change.Value.JSON(), item)
	}
	return isWithin(path, p.path) || isWithin(p.path, path)
}

func isWithin(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// blame finds the last change that is party to the conflict: until then the fields agreed.
func (c *conflict) blame(p pod, topics Topics) *Fault {
	fault := &Fault{Field: c.parties[0].field(), Cause: c.cause, Detail: c.detail, topics: topics}
	last := -1
	for _, party := range c.parties {
		i := party.lastChange(p.changes)
		if i > last {
			last, fault.Change, fault.Field = i, i, party.field()
		}
	}
	if last >= 0 {
		return fault
	}
	// A change can also tip a total over its limit, or alter a default.
	for i := range p.changes {
		if p.changes[i].Topics()&topics != 0 {
			fault.Change = i
		}
	}
	return fault
}

// Topics returns the subjects that the value bears on.
func (c *EditedValue) Topics() Topics {
	expected, topics := c.shape()
	_, inner := inspect(expected, c.Value)
	return topics | inner
}

// below returns the party of a field within this one.
func (p party) below(keys ...string) party {
	for _, key := range keys {
		p.path += step(key)
	}
	return p
}
