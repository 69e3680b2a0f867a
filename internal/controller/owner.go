package controller

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// cachedOwner is what the cache keeps of a Deployment, StatefulSet, DaemonSet, CronJob or Argo Rollout.
// It is read as JSON, so that a dry run has the fields that are newer than our types.
type cachedOwner struct {
	metav1.PartialObjectMetadata
	// stamp is that of its latest restart, and spec a digest of the rest of its pod template.
	stamp, spec string
	progress    drift.Progress
	minReady    time.Duration
	// hasObstacle means that a restart would not replace its pods.
	hasObstacle, hasDowntime bool
	// sticks means that it waits for an unready pod, and never replaces that.
	sticks bool

	id drift.ID
	// source is where a Rollout with a workloadRef has its pod template.
	source drift.ID
	edited time.Time
	text   packed
}

func stripOwner(object *unstructured.Unstructured) (*cachedOwner, error) {
	owner := &cachedOwner{PartialObjectMetadata: identityOf(object), edited: editedAt(object)}
	text, tree, err := encode(object)
	if err != nil {
		return nil, err
	}
	owner.TypeMeta = metav1.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()}
	owner.Annotations = object.GetAnnotations()
	w := drift.NewWorkload(object.GetKind(), tree, templates.Namespace{})
	owner.id, owner.text = w.ID, text
	owner.stamp, owner.spec, owner.progress = w.RestartedAt(), digestOf(w.Template()), w.Progress()
	owner.hasObstacle, owner.hasDowntime = w.Obstacle() != "", w.Downtime()
	seconds, _ := tree.Get("spec", "minReadySeconds").Int()
	owner.minReady = time.Duration(seconds) * time.Second
	isOnDelete := tree.Get("spec", "updateStrategy", "type").Str() == "OnDelete"
	owner.sticks = isOnDelete || w.Kind == drift.KindStatefulSet.Name || w.Kind == drift.KindRollout.Name
	if source, hasSource := drift.TemplateSource(tree); hasSource {
		owner.source = drift.ID{Namespace: source.Namespace, Kind: strings.Clone(source.Kind), Name: strings.Clone(source.Name)}
	}
	return owner, nil
}

// Reference names the workload for an Event.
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
