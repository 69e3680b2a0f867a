package validity

// The API server reads a few annotations of a pod, and refuses what it cannot read.

import (
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

var (
	deletionCost         = scalar(text("must be a whole number that fits 32 bits, with no '+' or leading zero", isDeletionCost))
	mirrorAnnotation     = scalar(refused("is for the kubelet to set: it marks a mirror pod, which cannot have a service account"))
	tolerationAnnotation = scalar(unlessEmpty(tolerationsAsJSON))
)

func annotationShape(key string) *shape {
	switch {
	case key == "controller.kubernetes.io/pod-deletion-cost":
		return deletionCost
	case key == "scheduler.alpha.kubernetes.io/tolerations":
		return tolerationAnnotation
	case key == "kubernetes.io/config.mirror":
		return mirrorAnnotation
	case key == podSeccompKey, strings.HasPrefix(key, seccompPrefix):
		return seccompAnnotation
	case strings.HasPrefix(key, appArmorPrefix):
		return appArmorAnnotation
	}
	return nil
}

func isDeletionCost(value string) bool {
	_, err := strconv.ParseInt(value, 10, 32)
	return err == nil && (value == "0" || (value[0] != '+' && value[0] != '0'))
}

func tolerationsAsJSON(value *jsontree.Node) *flaw {
	tolerations, err := jsontree.ParseAll(value.Str())
	if err != nil || (tolerations.Kind() != jsontree.KindArray && tolerations.Kind() != jsontree.KindNull) {
		return wrong(value, "must be a list of tolerations in JSON")
	}
	found, _ := inspectAnew(list(toleration), tolerations)
	return found
}
