package server

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/injector/injector/internal/registry"
)

func (c Config) imageRegistries() ([]registry.Registry, error) {
	registries, err := registry.Parse(c.ImageRegistries)
	if err != nil {
		return nil, fmt.Errorf("--image-registries: %w", err)
	}
	if c.NoCluster && slices.ContainsFunc(registries, func(r registry.Registry) bool { return r.PullSecret != "" }) {
		return nil, errors.New("--image-registries: a pullSecret cannot go with --no-cluster")
	}
	return registries, nil
}

func newImageReader(config Config, p *parts, log *slog.Logger, metrics prometheus.Registerer) (*registry.Reader, error) {
	registries, err := config.imageRegistries()
	if err != nil {
		return nil, err
	}
	lookUps := promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "injector_image_lookups_total", Help: "Readings of an image's configuration from its registry.",
	}, []string{"result"})
	succeeded, failed := lookUps.WithLabelValues("ok"), lookUps.WithLabelValues("error")
	options := registry.Options{Registries: registries, Observe: func(image string, err error) {
		if err == nil {
			succeeded.Inc()
			return
		}
		failed.Inc()
		log.Warn("could not read an image", "image", image, "error", fmt.Sprintf("%.500s", err))
	}}
	if p.client != nil {
		options.Login = registry.SecretLogin(p.client.CoreV1().Secrets(p.namespace))
	}
	return registry.New(options), nil
}
