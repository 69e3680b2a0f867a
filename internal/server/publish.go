package server

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/injector/injector/internal/settings"
)

// A ready replica publishes its settings, since it is one that judges pods. It does
// so as soon as it is ready, so the newest replica of a rolling update wins, and then
// again from time to time, so whichever replicas remain have the last word. A write
// that changes nothing is not stored.
//
// A replica that is not ready publishes only where there are no settings at all. That
// lets injector doctor say what is wrong with an installation that has never been ready.
//
// The ConfigMap is never created here. The chart does that, and so removes it too.

const (
	readinessInterval = 100 * time.Millisecond
	publishInterval   = 30 * time.Second
	publishTimeout    = 10 * time.Second
)

type publisher struct {
	configMaps corev1client.ConfigMapInterface
	name       string
	settings   settings.Settings
	ready      func() error
	log        *slog.Logger
}

func newPublisher(configMaps corev1client.ConfigMapInterface, config Config, ready func() error, log *slog.Logger) *publisher {
	return &publisher{configMaps, settings.ConfigMapName(config.Configuration), config.settings(), ready, log}
}

// Start publishes until ctx ends. A failure is logged when it begins.
func (p *publisher) Start(ctx context.Context) error {
	failing := false
	for ctx.Err() == nil {
		isReady := p.ready() == nil
		err := p.publish(ctx, isReady)
		if err != nil && !failing && ctx.Err() == nil {
			p.log.Warn("cannot publish the settings, so the fleet commands may not know them", "error", err)
		}
		failing = err != nil
		// Wait for the next turn, which comes early when the replica becomes ready.
		_ = wait.PollUntilContextTimeout(ctx, readinessInterval, publishInterval, false, func(context.Context) (bool, error) {
			return !isReady && p.ready() == nil, nil
		})
	}
	return nil
}

// publish writes the settings. Those of another replica stay, unless overwrite is set.
func (p *publisher) publish(ctx context.Context, overwrite bool) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	text, err := p.settings.Text()
	if err != nil {
		return err
	}
	change := corev1.ConfigMap{Data: map[string]string{settings.Key: text}}
	if !overwrite {
		// The server may list ConfigMaps, but not get them.
		stored, err := p.configMaps.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + p.name})
		if err != nil {
			return fmt.Errorf("read ConfigMap %s: %w", p.name, err)
		}
		if len(stored.Items) == 0 || stored.Items[0].Data[settings.Key] != "" {
			return nil
		}
		change.ResourceVersion = stored.Items[0].ResourceVersion
	}
	patch, err := json.Marshal(change)
	if err != nil {
		return err
	}
	_, err = p.configMaps.Patch(ctx, p.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "injector"})
	if err != nil && !apierrors.IsConflict(err) { // In a conflict, another replica was first.
		return fmt.Errorf("write ConfigMap %s: %w", p.name, err)
	}
	return nil
}
