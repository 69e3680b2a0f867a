package server

import (
	"errors"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/settings"
	"github.com/injector/injector/internal/testbed/controlplane"
)

func TestAnUnreadyReplicaPublishesOnlyWhereThereAreNoSettings(t *testing.T) {
	configMaps := controlplane.ForTest(t, controlplane.Options{}).Client.CoreV1().ConfigMaps("default")
	_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "injector-settings"}}, metav1.CreateOptions{})
	must(t, err)
	published := func() string {
		stored, err := configMaps.Get(t.Context(), "injector-settings", metav1.GetOptions{})
		must(t, err)
		return stored.Data[settings.Key]
	}
	replica := func(version string, isReady *atomic.Bool) *publisher {
		return newPublisher(configMaps, Config{Version: version, Configuration: "injector"}, func() error {
			if isReady.Load() {
				return nil
			}
			return errors.New("not ready")
		}, observers(t).Log)
	}
	start(t, replica("first", new(atomic.Bool)).Start)
	await(t, `"version": "first"`, published)

	var isReady atomic.Bool
	second := replica("second", &isReady)
	must(t, second.publish(t.Context(), false))
	await(t, `"version": "first"`, published)

	start(t, second.Start)
	isReady.Store(true)
	await(t, `"version": "second"`, published)
}
