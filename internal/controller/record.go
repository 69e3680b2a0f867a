package controller

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/injector/injector/internal/staging"
)

const fieldManager = "injector-controller"

// A keeper reads and writes the record, and remembers the last sound one, from
// which it restores one that is deleted or damaged. A standby remembers too.
type keeper struct {
	configMaps corev1client.ConfigMapInterface
	config     Config
	name       string
	log        *slog.Logger
	remembered atomic.Pointer[staging.Record]
	// account is the controller's own, from which a restored ConfigMap takes its place in the release.
	account atomic.Pointer[metav1.PartialObjectMetadata]
}

func newKeeper(configMaps corev1client.ConfigMapInterface, config Config, log *slog.Logger) *keeper {
	return &keeper{configMaps: configMaps, config: config, name: staging.ConfigMapName(config.Configuration), log: log}
}

// see takes note of a ConfigMap from the watch.
func (k *keeper) see(configMap *corev1.ConfigMap) {
	if configMap.Name != k.name {
		return
	}
	record, err := staging.Read(configMap)
	if err == nil {
		k.remembered.Store(record)
	}
}

func (k *keeper) seeAccount(account *metav1.PartialObjectMetadata, _ bool) {
	if account.Namespace == k.config.Namespace && account.Name == staging.ControllerName(k.config.Configuration) {
		k.account.Store(account)
	}
}

// stored is the record's ConfigMap at one moment.
type stored struct {
	configMap *corev1.ConfigMap
	// record is nil if there has never been one.
	record *staging.Record
	// fault is why record is not the ConfigMap's, or nil.
	fault error
}

// read asks the API server, since a decision on a cached record could repeat the last one.
func (k *keeper) read(ctx context.Context) (stored, error) {
	configMap, err := k.configMaps.Get(ctx, k.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		configMap, err = k.create(ctx)
	}
	if err != nil {
		return stored{}, fmt.Errorf("reading the record: %w", err)
	}
	record, fault := staging.Read(configMap)
	if fault != nil {
		record = k.remembered.Load()
	}
	return stored{configMap, record, fault}, nil
}

// create makes the empty ConfigMap as the chart does, so that Helm still takes it for its own. The
// owner is for one that Helm has just deleted for good: it then goes with the controller's account.
func (k *keeper) create(ctx context.Context) (*corev1.ConfigMap, error) {
	configMap := corev1apply.ConfigMap(k.name, k.config.Namespace)
	account := k.account.Load()
	if account != nil {
		configMap.WithOwnerReferences(metav1apply.OwnerReference().WithAPIVersion("v1").WithKind("ServiceAccount").WithName(account.Name).WithUID(account.UID))
		// Not the version, over which the next upgrade would conflict with us.
		configMap.WithLabels(withPrefix(account.Labels, "app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/managed-by"))
		configMap.WithAnnotations(withPrefix(account.Annotations, "meta.helm.sh/"))
	}
	return k.configMaps.Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: fieldManager})
}

func withPrefix(all map[string]string, prefixes ...string) map[string]string {
	chosen := map[string]string{}
	for key, value := range all {
		for _, prefix := range prefixes {
			if strings.HasPrefix(key, prefix) {
				chosen[key] = value
			}
		}
	}
	return chosen
}

// write stores the next record unless it is there already. It fails if someone has written since before was read.
func (k *keeper) write(ctx context.Context, before stored, next *staging.Record) (written bool, err error) {
	configMap := before.configMap.DeepCopy()
	protect(configMap, len(next.Candidates()) > 0)
	err = next.Store(configMap)
	// The same record in an earlier format is written too.
	if err == nil && equality.Semantic.DeepEqual(configMap, before.configMap) {
		return false, nil
	}
	if err == nil {
		_, err = k.configMaps.Update(ctx, configMap, metav1.UpdateOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return false, fmt.Errorf("writing the record: %w", err)
	}
	k.remembered.Store(next)
	if before.fault != nil {
		k.log.Info("wrote the record anew", "because", before.fault, "fromMemory", before.record != nil)
	}
	return true, nil
}

// protect has a record that has a candidate outlive the controller, since only the record keeps that text out
// of pods. Helm refuses to remove it then, but Argo CD and Flux apply a rendered chart, and cannot look.
func protect(configMap *corev1.ConfigMap, hasCandidate bool) {
	if hasCandidate {
		configMap.OwnerReferences = nil
	}
	for key, value := range map[string]string{"argocd.argoproj.io/sync-options": "Prune=false", "kustomize.toolkit.fluxcd.io/prune": "disabled"} {
		if hasCandidate {
			metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, key, value)
		} else if configMap.Annotations[key] == value {
			delete(configMap.Annotations, key)
		}
	}
}
