package controller

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// cachedPod is what the cache keeps of a pod: a summary of its status, and the rest as compressed JSON, which is
// needed only to judge it. It is read as JSON, so that it keeps the fields that are newer than our Go types.
type cachedPod struct {
	metav1.PartialObjectMetadata
	health podHealth
	// stamp is its restart annotation.
	stamp string
	// serves means that it is meant to keep running.
	serves bool

	owner    drift.ID
	likeness likeness
	text     packed
}

// A likeness is equal for the pods of one owner that were made from the same template and injected
// alike, and still run the same images. It is enough to judge one of them.
type likeness [16]byte

// object unpacks the pod, which has no status.
func (p *cachedPod) object() (*jsontree.Node, error) { return p.text.object() }

func stripPod(pod *unstructured.Unstructured) (*cachedPod, error) {
	var status corev1.PodStatus
	written, _ := pod.Object["status"].(map[string]any)
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(written, &status)
	if err != nil {
		return nil, err
	}
	delete(pod.Object, "status")
	text, object, err := encode(pod)
	if err != nil {
		return nil, err
	}
	policy := object.Get("spec", "restartPolicy").Str()
	return &cachedPod{
		PartialObjectMetadata: identityOf(pod), health: healthOf(&status, pod.GetCreationTimestamp().Time, drift.NativeSidecars(object)),
		stamp: drift.RestartedAt(object), serves: policy == "" || policy == string(corev1.RestartPolicyAlways),
		owner: ownerOf(object), likeness: likenessOf(object), text: text,
	}, nil
}

// encode returns an object, without what nothing reads, as it is kept and as a tree.
func encode(object *unstructured.Unstructured) (packed, *jsontree.Node, error) {
	unstructured.RemoveNestedField(object.Object, "metadata", "managedFields")
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	text, err := json.Marshal(object.Object)
	if err != nil {
		return nil, nil, err
	}
	tree, err := jsontree.Parse(text, nil)
	return pack(text), tree, err
}

func likenessOf(pod *jsontree.Node) likeness {
	metadata := pod.Get("metadata")
	parts := []string{string(metadata.Get("ownerReferences").JSON()), string(metadata.Get("labels").JSON())}
	for key, value := range metadata.Get("annotations").Strings() {
		// Other annotations may differ from pod to pod, as those with its address do.
		if strings.HasSuffix(key, "/status") {
			parts = append(parts, key+"="+value)
		}
	}
	for _, container := range drift.Containers(pod) {
		parts = append(parts, container.Get("name").Str()+"="+container.Get("image").Str())
	}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return likeness(sum[:])
}

// ownerOf tells a ReplicaSet's Deployment and a Job's CronJob by name, as the webhook must, so neither is watched.
func ownerOf(pod *jsontree.Node) drift.ID {
	owner, isOwned := drift.ControllerOf(pod)
	if !isOwned {
		return drift.IDOf(drift.KindPod.Name, pod)
	}
	if owner.Kind == drift.KindReplicaSet.Name || owner.Kind == drift.KindJob.Name {
		req := drift.Creation(pod, templates.Namespace{})
		whole := req.FindWorkload()
		owner.Kind, owner.Name = strings.Clone(whole.Kind), strings.Clone(whole.Name)
	}
	return owner
}

// identityOf returns the metadata that the cache and a precondition need.
func identityOf(object metav1.Object) metav1.PartialObjectMetadata {
	return metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		ResourceVersion: object.GetResourceVersion(), Generation: object.GetGeneration(),
		CreationTimestamp: object.GetCreationTimestamp(), DeletionTimestamp: object.GetDeletionTimestamp(),
	}}
}

// packed is an object's JSON, compressed.
type packed []byte

// pack copies the result, since the encoder's buffer has room for the whole text.
func pack(text []byte) packed { return slices.Clone(s2.EncodeBetter(nil, text)) }

func (p packed) object() (*jsontree.Node, error) {
	text, err := s2.Decode(nil, p)
	if err != nil {
		return nil, fmt.Errorf("unpacking a cached object: %w", err)
	}
	return jsontree.Parse(text, nil)
}
