package server

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/injector/injector/internal/settings"
)

// Only a ready replica publishes its settings, since only such a one judges
// pods. It does so as soon as it is ready, so the newest replica of a rolling
// update wins, and then again from time to time, so whichever replicas remain
// have the last word. A write that changes nothing is not stored.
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
	for {
		pause := readinessInterval
		if p.ready() == nil {
			err := p.publish(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				p.log.Warn("cannot publish the settings, so the fleet commands may not know them", "error", err)
			}
			failing = err != nil
			pause = publishInterval
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

func (p *publisher) publish(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	text, err := p.settings.Text()
	if err != nil {
		return err
	}
	patch, err := json.Marshal(corev1.ConfigMap{Data: map[string]string{settings.Key: text}})
	if err != nil {
		return err
	}
	_, err = p.configMaps.Patch(ctx, p.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "injector"})
	if err != nil {
		return fmt.Errorf("write ConfigMap %s: %w", p.name, err)
	}
	return nil
}
