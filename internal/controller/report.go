package controller

import (
	"context"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/staging"
)

// report tells people of a decision that is stored. A change of phase is an Event on
// the record, and what concerns one workload is an Event there, where its team sees it.
func (l *leader) report(ctx context.Context, record *corev1.ConfigMap, decision staging.Decision) {
	l.metrics.setRecord(decision.Record)
	l.metrics.countRestarts(decision.Templates, decision.Outcomes)
	for _, event := range decision.Events {
		about := corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: record.Namespace, Name: record.Name, UID: record.UID}
		w, isWorkloads := l.observer.workloads[event.Workload]
		if isWorkloads && w.owner != nil {
			about = w.owner.Reference()
		} else if isWorkloads {
			event.Message = event.Workload + ": " + event.Message
		}
		l.post(ctx, about, event)
	}
}

// post creates an Event itself. A recorder would merge or drop all but the first few about one object.
func (l *leader) post(ctx context.Context, about corev1.ObjectReference, event staging.Event) {
	level, eventType := slog.LevelInfo, corev1.EventTypeNormal
	if event.Warning {
		level, eventType = slog.LevelWarn, corev1.EventTypeWarning
	}
	// The message stays out of the log, since a refusal may quote values.
	l.log.Log(ctx, level, "event", "reason", event.Reason, "template", event.Template, "workload", event.Workload)
	now := metav1.Now()
	_, err := l.client.CoreV1().Events(about.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: fieldManager + "-"},
		InvolvedObject: about, Source: corev1.EventSource{Component: fieldManager},
		Type: eventType, Reason: event.Reason, Message: event.Message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if err != nil {
		l.log.Warn("cannot post an Event", "error", err)
	}
}
