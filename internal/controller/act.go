package controller

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/staging"
)

// act makes the restarts and deletions that the stored record calls for. Each has a
// precondition, since it was decided from a cache. The next round asks again for one that fails.
func (l *leader) act(ctx context.Context, decision staging.Decision) {
	for _, asked := range decision.Restarts {
		w := l.observer.workloads[asked.Workload]
		err := l.client.Restart(ctx, w.id, asked.Stamp, w.owner.ResourceVersion)
		switch {
		case err == nil:
			l.log.Info("restarted", "workload", asked.Workload, "purpose", asked.Purpose)
		case isDenial(err):
			l.observer.denials[asked.Workload] = denial{asked.Stamp, statusMessage(err)}
		case !apierrors.IsConflict(err):
			l.log.Warn("cannot restart for now", "workload", asked.Workload, "error", err)
		}
	}
	for _, asked := range decision.Deletions {
		pods := l.client.CoreV1().Pods(l.observer.workloads[asked.Workload].id.Namespace)
		err := pods.Delete(ctx, asked.Pod, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(asked.UID)})
		switch {
		case err == nil:
			l.log.Info("deleted an unready pod", "workload", asked.Workload, "pod", asked.Pod)
		case !apierrors.IsConflict(err) && !apierrors.IsNotFound(err):
			l.log.Warn("cannot delete a pod for now", "workload", asked.Workload, "pod", asked.Pod, "error", err)
		}
	}
}

// isDenial reports whether admission has refused a restart, as it will again. A lacking permission
// is waited out instead: it holds for every workload, and to leave them all would test nothing.
func isDenial(err error) bool {
	if _, lacking := cluster.Lacks(err); lacking || cluster.IsServerTrouble(err) {
		return false
	}
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || strings.Contains(err.Error(), "denied the request")
}

// statusMessage returns the API server's own words.
func statusMessage(err error) string {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus {
		return err.Error()
	}
	return status.Error()
}
