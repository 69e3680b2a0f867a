package validity

// The downward API gives a few fields of the pod, and not the same to a
// variable as to a file. Of a container it gives the amounts of four kinds of
// resource, each in a few units.

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
)

var (
	variableFields = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	fileFields = []string{"metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"}

	knownResource = oneOf("limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory")

	cpuUnits  = []string{"1m", "1"}
	byteUnits = []string{"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"}
)

func fieldOfPod(fields []string) *shape {
	known := oneOf(slices.Concat(fields, []string{"metadata.labels['KEY']", "metadata.annotations['KEY']"})...)
	fieldPath := func(value *jsontree.Node) *flaw {
		path := value.Str()
		if path == "spec.host" && slices.Contains(fields, "spec.nodeName") {
			return nil // its old name
		}
		open, isClosed := strings.CutSuffix(path, "']")
		label, isLabel := strings.CutPrefix(open, "metadata.labels['")
		annotation, isAnnotation := strings.CutPrefix(open, "metadata.annotations['")
		switch {
		case isClosed && isLabel:
			return labelKey(jsontree.String(label))
		case isClosed && isAnnotation:
			return annotationKey(jsontree.String(annotation))
		}
		return known(value)
	}
	return object(members{"apiVersion": scalar(unlessEmpty(oneOf("v1"))), "fieldPath": scalar(fieldPath)}, needs("fieldPath"))
}

func resourceOfContainer(more ...rule) *shape {
	name := func(value *jsontree.Node) *flaw {
		if strings.HasPrefix(value.Str(), "limits.hugepages-") || strings.HasPrefix(value.Str(), "requests.hugepages-") {
			return nil
		}
		return knownResource(value)
	}
	return object(members{"resource": scalar(name)}, append(more, needs("resource"), divisorIsUnit)...)
}

func divisorIsUnit(selector *jsontree.Node) *flaw {
	divisor, err := podspec.ParseQuantity(selector.Get("divisor").Text())
	if err != nil || divisor.IsZero() {
		return nil
	}
	units := byteUnits
	if strings.HasSuffix(selector.Get("resource").Str(), ".cpu") {
		units = cpuUnits
	}
	if slices.Contains(units, divisor.String()) {
		return nil
	}
	return wrong(selector.Get("divisor"), "must be "+message.OneOf(units)).under(".divisor")
}
