package controller

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// cachedOwner is what the cache keeps of a Deployment, StatefulSet, DaemonSet or CronJob.
// It is read as JSON, so that a dry run has the fields that are newer than our types.
type cachedOwner struct {
	metav1.PartialObjectMetadata
	// Stamp is its restart annotation, and Spec a digest of the rest of its pod template.
	Stamp, Spec string
	Progress    drift.Progress

	id     drift.ID
	edited time.Time
	text   packed
}

func stripController(object *unstructured.Unstructured) (*cachedOwner, error) {
	controller := &cachedOwner{PartialObjectMetadata: identityOf(object), edited: editedAt(object)}
	object.SetManagedFields(nil)
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	controller.TypeMeta = metav1.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()}
	controller.Annotations = object.GetAnnotations()
	text, err := json.Marshal(object.Object)
	if err != nil {
		return nil, fmt.Errorf("encoding the %s %s/%s: %w", object.GetKind(), object.GetNamespace(), object.GetName(), err)
	}
	tree, err := jsontree.Parse(text, nil)
	if err != nil {
		return nil, fmt.Errorf("reading the %s %s/%s: %w", object.GetKind(), object.GetNamespace(), object.GetName(), err)
	}
	w := drift.NewWorkload(object.GetKind(), tree, templates.Namespace{})
	controller.id, controller.text = w.ID, pack(text)
	controller.Stamp, controller.Spec, controller.Progress = w.RestartedAt(), digestOf(w.Template()), w.Progress()
	return controller, nil
}

// Reference names the controller for an Event.
func (c *cachedOwner) Reference() corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: c.APIVersion, Kind: c.Kind, Namespace: c.Namespace, Name: c.Name, UID: c.UID}
}

// digestOf covers all of a pod template that its team writes.
func digestOf(template *jsontree.Node) string {
	annotations := template.Get("metadata", "annotations").Strings()
	delete(annotations, drift.RestartAnnotation)
	// fmt prints maps in order, and an empty one as it does none.
	metadata := fmt.Appendf(nil, "%q%q", template.Get("metadata", "labels").Strings(), annotations)
	sum := sha256.Sum256(append(metadata, template.Get("spec").JSON()...))
	return hex.EncodeToString(sum[:8])
}

// editedAt returns the latest time at which the pod template can have been changed by
// anyone but us. It stands in for a change that was made while nobody was watching.
func editedAt(object *unstructured.Unstructured) time.Time {
	edited := object.GetCreationTimestamp().Time
	for _, entry := range object.GetManagedFields() {
		ownsTemplate := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:template"`))
		if ownsTemplate && entry.Manager != drift.FieldManager && entry.Time != nil && entry.Time.After(edited) {
			edited = entry.Time.Time
		}
	}
	return edited
}
