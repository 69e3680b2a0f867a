package controller

import (
	"context"
	"log/slog"
	"testing"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// In the middle of a change, a team adds the one container that the candidate edits.
func TestATeamsEditIsJudgedAgainstTheChange(t *testing.T) {
	var team *templates.Set
	version := ""
	chain := drift.Chain{Teams: func(context.Context, string) (*templates.Set, error) { return team, nil }}
	chain.Policy.Injector.Label = inject.DefaultLabel
	revision := func(zone string) drift.Chain {
		text := "template: 'appContainers: [{names: [cache], env: [{name: TZ, value: " + zone + "}]}]'"
		return chain.With(written.Templates(t, map[string]string{"zone.yaml": text}))
	}
	c := &comparison{
		log: slog.New(slog.DiscardHandler), templates: []string{"zone"}, stable: revision("UTC"), candidate: revision("CET"),
		teamVersion: func(string) string { return version }, known: map[drift.ID]*knowledge{},
	}
	database := shopWithDatabase(t).Workloads()[0]
	database.namespace = &templates.Namespace{Name: "shop", Labels: map[string]string{inject.DefaultLabel: "enabled"}}
	if c.of(t.Context(), database).affected {
		t.Fatal("it is affected without the container")
	}

	team, err := templates.LoadTeam(written.Files(map[string]string{"cache.yaml": "template: 'spec: {containers: [{name: cache, image: cache}]}'"}))
	if err != nil {
		t.Fatal(err)
	}
	version = "2"
	if !c.of(t.Context(), database).affected {
		t.Error("it is not affected with the container")
	}
}
