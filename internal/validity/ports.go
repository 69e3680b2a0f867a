package validity

// A container gives a port's name once. A port of the node is taken once among
// the containers that are not init containers, and once in each of the others.
// On the host's network every port is a port of the node.

import (
	"cmp"
	"fmt"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
)

var (
	port     = object(members{"hostPort": anything.about(aboutHostPorts)}).about(aboutPorts)
	portName = checked(PortName)
)

func portNumberOrName(value *jsontree.Node) *flaw {
	if value.Kind() == jsontree.KindString {
		return portName(value)
	}
	return between(1, 65535)(value)
}

func portNamesOnce(c container) *conflict {
	first, second := repeated(c.Get("ports").Items(), "name")
	if second == nil {
		return nil
	}
	ports := c.party("ports")
	return clash("two ports of the container have the same name", ports.only(second), ports.only(first)).because("it is " + quote(first.Get("name")))
}

func hostNetworkPorts(p pod) *conflict {
	if !p.spec.Get("hostNetwork").Bool() {
		return nil
	}
	for _, node := range p.spec.Get("containers").Items() {
		for _, port := range node.Get("ports").Items() {
			host, own := number(port.Get("hostPort")), number(port.Get("containerPort"))
			if host != 0 && host != own {
				found := clash("with hostNetwork, a hostPort must equal its containerPort",
					container{Node: node}.party("ports").only(port), podField("spec.hostNetwork"))
				return found.because(fmt.Sprintf("they are %d and %d", host, own))
			}
		}
	}
	return nil
}

// portsOnHostNetworkOnce is hostPortsOnce for a port that has no hostPort.
func portsOnHostNetworkOnce(p pod) *conflict {
	if !p.spec.Get("hostNetwork").Bool() {
		return nil
	}
	return hostPortsOnce(p)
}

type hostPort struct {
	protocol, address string
	number            int64
}

func hostPortsOnce(p pod) *conflict {
	onHostNetwork := p.spec.Get("hostNetwork").Bool()
	shared := map[hostPort]party{}
	for c := range p.containers() {
		taken := shared
		if c.isInit {
			taken = map[hostPort]party{}
		}
		for _, port := range c.Get("ports").Items() {
			if !onHostNetwork && !port.MayHold("hostPort") {
				continue
			}
			key := hostPortOf(port, onHostNetwork)
			this := c.party("ports").only(port)
			other, isTaken := taken[key]
			if isTaken && key.number != 0 {
				return hostPortTwice(key, this, other, onHostNetwork)
			}
			taken[key] = this
		}
	}
	return nil
}

func hostPortOf(port *jsontree.Node, onHostNetwork bool) hostPort {
	key := hostPort{cmp.Or(port.Get("protocol").Str(), "TCP"), port.Get("hostIP").Str(), number(port.Get("hostPort"))}
	if key.number == 0 && onHostNetwork {
		key.number = number(port.Get("containerPort"))
	}
	return key
}

func hostPortTwice(key hostPort, this, other party, onHostNetwork bool) *conflict {
	found := clash("the pod would have the same hostPort twice", this, other)
	if onHostNetwork {
		found = clash("the pod would have the same hostPort twice, since with hostNetwork every port is one", this, other, podField("spec.hostNetwork"))
	}
	first, second := message.Excerpt(other.container.name()), message.Excerpt(this.container.name())
	return found.because(fmt.Sprintf("%d/%s is in the containers %s and %s", key.number, key.protocol, first, second))
}
