package validity

// An ephemeral volume has the spec of a claim. The claim is named POD-VOLUME,
// and no other volume of the pod may refer to it.

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

var (
	dataSource = object(members{
		"apiGroup":  scalar(unlessEmpty(dnsSubdomain)),
		"namespace": scalar(unlessEmpty(dnsLabel)),
	}, needs("kind", "name"), groupOfSource)

	claimSpec = object(members{
		"accessModes":               list(scalar(oneOf("ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod")), onePodOnly),
		"dataSource":                dataSource,
		"dataSourceRef":             dataSource,
		"selector":                  labelSelector,
		"storageClassName":          scalar(unlessEmpty(dnsSubdomain)),
		"volumeAttributesClassName": scalar(unlessEmpty(dnsSubdomain)),
		"volumeMode":                scalar(oneOf("Block", "Filesystem")),
	}, needs("accessModes"), requestsStorage, sourcesAgree)

	ephemeral = object(members{
		"volumeClaimTemplate": object(members{"metadata": claimMetadata, "spec": claimSpec}, needs("spec")),
	}, needs("volumeClaimTemplate")).about(aboutVolumeClaims)

	claimMetadata = object(members{
		"labels":      dictionary(func(string) *shape { return scalar(labelValue) }, keys(labelKey)),
		"annotations": scalar(keys(annotationKey)),
	}, onlyLabelsAndAnnotations)
)

func onlyLabelsAndAnnotations(metadata *jsontree.Node) *flaw {
	for _, member := range metadata.Items() {
		field := member.Key()
		if field != "labels" && field != "annotations" && isSet(member) {
			return at(field, "cannot be set: the template of a claim takes only labels and annotations")
		}
	}
	return nil
}

func groupOfSource(source *jsontree.Node) *flaw {
	if !isSet(source.Get("apiGroup")) && source.Get("kind").Str() != "PersistentVolumeClaim" {
		return at("apiGroup", "is required for any kind but PersistentVolumeClaim")
	}
	return nil
}

func onePodOnly(modes *jsontree.Node) *flaw {
	isForOnePod := func(mode *jsontree.Node) bool { return mode.Str() == "ReadWriteOncePod" }
	isOther := func(mode *jsontree.Node) bool { return !isForOnePod(mode) }
	if slices.ContainsFunc(modes.Items(), isForOnePod) && slices.ContainsFunc(modes.Items(), isOther) {
		return &flaw{cause: "ReadWriteOncePod cannot go with another mode"}
	}
	return nil
}

func requestsStorage(spec *jsontree.Node) *flaw {
	storage := podspec.Amount(spec.Get("resources", "requests", "storage"))
	if storage.Sign() <= 0 {
		return at("resources.requests.storage", "is required, and must be above zero")
	}
	return nil
}

func sourcesAgree(spec *jsontree.Node) *flaw {
	source, ref := spec.Get("dataSource"), spec.Get("dataSourceRef")
	if source == nil || ref == nil {
		return nil
	}
	for _, field := range []string{"apiGroup", "kind", "name", "namespace"} {
		if source.Get(field).Str() != ref.Get(field).Str() {
			return at("dataSource", "must be the same as dataSourceRef")
		}
	}
	return nil
}

// ephemeralClaims has nothing to go by in a pod whose name is yet to be generated.
func ephemeralClaims(p pod) *conflict {
	name := p.object.Get("metadata", "name").Str()
	if name == "" {
		return nil
	}
	volumes := podField("spec.volumes")
	made := map[string]*jsontree.Node{}
	for _, volume := range p.spec.Get("volumes").Items() {
		if volume.Get("ephemeral") == nil {
			continue
		}
		claim := name + "-" + volume.Get("name").Str()
		if len(claim) > content.DNS1123SubdomainMaxLength {
			return clash("the names of the pod and of an ephemeral volume are too long for the name of its claim", volumes.only(volume))
		}
		made[claim] = volume
	}
	for _, volume := range p.spec.Get("volumes").Items() {
		maker := made[volume.Get("persistentVolumeClaim", "claimName").Str()]
		if maker != nil {
			return clash("a claimName cannot be that of the claim which an ephemeral volume makes", volumes.only(volume), volumes.only(maker))
		}
	}
	return nil
}
