// What keeps a container from starting, from ending, or from being the same in every pod.

package lint

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

func unpinnedImage(s *sample, warn warnAt) {
	for at, c := range s.containersAndEdits() {
		image := c.Get("image").Str()
		if image != "" && !strings.Contains(image, "@") && podspec.PullPolicy(image) == "Always" && !s.IsMadeUp(image) {
			warn(under(at, "image"), "the image %q has no version, so pods of one workload may run different ones", image)
		}
	}
}

func plainSidecar(s *sample, warn warnAt) {
	if !s.Finishes {
		return
	}
	for at, c := range itemsAt(s.Body, nil, "spec", "containers") {
		warn(at, "%s would keep a Job from finishing; make it an init container with restartPolicy: Always", s.label(c))
	}
}

// portConflict sees the ports of one template. Those of two templates are a collision.
func portConflict(s *sample, warn warnAt) {
	holders := map[string]*jsontree.Node{}
	for at, c := range s.containersAndEdits() {
		if runsAlone(at, c) {
			continue
		}
		isEdit := at[0] == "appContainers"
		for at, port := range itemsAt(c, at, "ports") {
			if isEdit && choosesAll(c) {
				warn(at, "every app container of a pod gets this port, and only one can listen on it; choose that one with names")
			}
			for _, what := range portClaims(port) {
				holder := holders[what]
				if holder != nil && holder != c && holder.Get("name") != nil && !s.IsMadeUp(port.Get("containerPort").Text()) {
					warn(at, "%s has %s too, and a pod's containers share one network; choose another", s.label(holder), what)
				}
				holders[what] = c
			}
		}
	}
}

// runsAlone reports whether a container is an init container that ends before the next one starts.
func runsAlone(at []string, c *jsontree.Node) bool {
	return at[1] == "initContainers" && c.Get("restartPolicy").Str() != "Always"
}

// portClaims names what a port takes for itself in a pod.
func portClaims(port *jsontree.Node) []string {
	claims := []string{"the port " + podspec.ItemKey("ports", port)}
	if name := port.Get("name").Str(); name != "" {
		claims = append(claims, "a port named "+name)
	}
	return claims
}

// hiddenMount knows the one mount that nearly every container has. The others only a real pod shows.
func hiddenMount(s *sample, warn warnAt) {
	const token = "/var/run/secrets/kubernetes.io/serviceaccount"
	for at, c := range s.containersAndEdits() {
		for at, mount := range itemsAt(c, at, "volumeMounts") {
			switch place := podspec.ItemKey("volumeMounts", mount); {
			case strings.HasPrefix(place, token+"/"):
				warn(at, "this hides part of the service account's mount at %s; mount it elsewhere", token)
			case mount.Get("readOnly").Bool() && strings.HasPrefix(token, place+"/"):
				warn(at, "this is read-only above the service account's mount at %s, so the container cannot start; mount it at a longer path", token)
			}
		}
	}
}

// unknownEntrypoint trusts a template that names its containers: it may have looked at their commands.
func unknownEntrypoint(s *sample, warn warnAt) {
	for at, edit := range s.edits() {
		if edit.Get("wrapCommand") != nil && edit.Get("command") == nil && choosesAll(edit) && s.pod == nil {
			warn(under(at, "wrapCommand"), "this fails for a container with no command, since its image's entrypoint is unknown; choose those that have one with names")
		}
	}
}
