package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/staging"
)

var (
	errNoController = errors.New("this installation stages nothing; set the Helm value controller.enabled to true, and give a template rollout")
	errUnseenEdit   = errors.New("the controller has not taken up the template's latest edit; injector doctor says whether it is running")
)

// Progress reads the templates and the record anew, and describes each template.
func (in *Installation) Progress(ctx context.Context, client cluster.Client) ([]staging.Progress, error) {
	err := in.refresh(ctx, client)
	if err != nil {
		return nil, err
	}
	if in.Staging.Fault != nil && !errors.Is(in.Staging.Fault, staging.ErrNoRecord) {
		return nil, fmt.Errorf("%w; a running controller writes it again", in.Staging.Fault)
	}
	return staging.Report(in.Staging.Record, in.Staging.Written.Texts()), nil
}

func (in *Installation) refresh(ctx context.Context, client cluster.Client) error {
	if in.Staging == nil {
		return errNoController
	}
	in.ConfigMaps, in.Notes = nil, nil
	err := errors.Join(in.readTemplates(ctx, client), in.readRecord(ctx, client))
	if err == nil {
		_ = in.Load() // A broken template is a part of the progress.
	}
	return err
}

// Steer writes a person's command into the record, and returns the template's new phase.
// It allows the controller a moment to see an edit, since the command is meant for that.
func (in *Installation) Steer(ctx context.Context, client cluster.Client, template string, verb staging.Verb) (staging.Phase, error) {
	const attempts, interval = 50, 200 * time.Millisecond
	for attempt := 1; ; attempt++ {
		phase, err := in.steerOnce(ctx, client, template, verb)
		if attempt == attempts || (!apierrors.IsConflict(err) && !errors.Is(err, errUnseenEdit)) {
			return phase, err
		}
		pause(ctx, interval)
	}
}

func (in *Installation) steerOnce(ctx context.Context, client cluster.Client, template string, verb staging.Verb) (staging.Phase, error) {
	err := in.refresh(ctx, client)
	if err != nil {
		return "", err
	}
	s := in.Staging
	if s.Fault != nil {
		return "", s.Fault
	}
	// What is reaching pods must be stoppable whatever has been written since.
	active := s.Record.Active()
	isStop := active != nil && active == s.Record.ChangeOf(template) && (verb == staging.Abort || verb == staging.Pause)
	if !isStop && s.Record.HasUnseenEdit(template, s.Written.Texts()) {
		return "", errUnseenEdit
	}
	next, err := staging.Steer(s.Record, template, verb)
	if err != nil {
		return "", err
	}
	if next.Equal(s.Record) {
		return next.Progress(template).Phase, nil
	}
	err = next.Store(s.ConfigMap)
	if err != nil {
		return "", err
	}
	_, err = client.CoreV1().ConfigMaps(in.Namespace).Update(ctx, s.ConfigMap, metav1.UpdateOptions{})
	return next.Progress(template).Phase, cluster.Failed(err, "update", "the ConfigMap "+s.ConfigMap.Name, in.Namespace)
}
