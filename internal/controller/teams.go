package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/injector/injector/internal/settings"
	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/templates"
)

// teamSource follows the teams' templates while the server serves them. At other times the controller may not read them.
type teamSource struct {
	// teams is nil while nothing is followed.
	teams  *watch.Teams
	prefix string
	stop   context.CancelFunc
}

// follow starts or stops the watch as the settings say. It lasts until ctx ends at most.
func (s *teamSource) follow(ctx context.Context, cluster *rest.Config, published settings.Settings) error {
	if s.teams != nil && (!published.TeamTemplates || published.Prefix != s.prefix) {
		s.stop()
		s.teams = nil
	}
	if s.teams != nil || !published.TeamTemplates {
		return nil
	}
	client, err := kubernetes.NewForConfig(cluster)
	if err != nil {
		return err
	}
	names, err := metadata.NewForConfig(cluster)
	if err != nil {
		return err
	}
	// The server reports their faults.
	teams := watch.NewTeams(client.CoreV1(), names, published.Prefix, func([]*corev1.ConfigMap, templates.Errors) {})
	s.teams, s.prefix = teams, published.Prefix
	ctx, s.stop = context.WithCancel(ctx)
	go func() { _ = teams.Start(ctx) }() // A mirror ends only with its context.
	return nil
}

// teamVersions tells what has changed in the teams' templates. While those are off, nothing does.
type teamVersions struct{ teams *watch.Teams }

// all grows with every edit in any namespace.
func (v teamVersions) all() uint64 {
	if v.teams == nil {
		return 0
	}
	return v.teams.Changes()
}

func (v teamVersions) in(namespace string) string {
	if v.teams == nil {
		return ""
	}
	return v.teams.Version(namespace)
}
