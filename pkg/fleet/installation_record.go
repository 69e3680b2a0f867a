package fleet

// With the controller, what pods get depends on its record as well as on the text.

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/pkg/templates"
)

// Staging is the controller's side of an installation.
type Staging struct {
	// ConfigMap is nil if it has been deleted.
	ConfigMap *corev1.ConfigMap
	// Record is nil if Fault says why there is none.
	Record *staging.Record
	Fault  error
	// Written and Served are set by Load. Without a record, Served is the text as it stands.
	Written staging.Written
	Served  *staging.Served
}

// served returns nil without the controller, and before Load.
func (in *Installation) served() *staging.Served {
	if in.Staging == nil {
		return nil
	}
	return in.Staging.Served
}

func (in *Installation) readRecord(ctx context.Context, client cluster.Client) error {
	configMap, err := in.configMapNamed(ctx, client, staging.ConfigMapName(in.Name()))
	if err != nil {
		return err
	}
	if !in.Settings.Controller {
		if configMap != nil {
			in.leftRecord, _ = staging.Read(configMap) // A replica passes over a damaged one too.
		}
		return nil
	}
	in.Staging = &Staging{ConfigMap: configMap, Fault: staging.ErrNoRecord}
	if configMap != nil {
		in.Staging.Record, in.Staging.Fault = staging.Read(in.Staging.ConfigMap)
	}
	if in.Staging.Fault != nil {
		in.Notes = append(in.Notes, "the templates are taken as they are written, although a replica may keep an earlier record, as "+in.Staging.Fault.Error())
	}
	return nil
}

// withhold keeps from the chain the texts that a removed controller had rolled back.
func (in *Installation) withhold() {
	composer := staging.Composer{NoController: true}
	served, err := composer.Compose(in.written(), in.leftRecord)
	if err == nil {
		in.Chain = in.Chain.With(served.Stable)
	}
}

func (in *Installation) written() staging.Written {
	faults, _ := errors.AsType[templates.Errors](in.Broken)
	return staging.Written{Files: in.Files(), Set: in.Chain.Policy.Injector.Templates, Faults: faults}
}

// stage gives each workload of the chain the revision that it is due.
func (in *Installation) stage() {
	// A copy, since copies of an Installation share the one that was found.
	s := new(*in.Staging)
	in.Staging = s
	s.Written = in.written()
	var composer staging.Composer
	served, err := composer.Compose(s.Written, s.Record)
	if err != nil {
		s.Record, s.Fault = nil, err
		served, _ = composer.Compose(s.Written, nil) // Only a record can fail.
	}
	s.Served = served
	in.Chain = in.Chain.With(served.Stable)
	in.Chain.TemplatesFor, in.Chain.RevisionsOf = served.SetFor, served.RevisionsOf
}
