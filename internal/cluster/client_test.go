package cluster

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/controlplane"
)

func TestAListGoesOnWhenItsTokenHasExpired(t *testing.T) {
	plane := controlplane.ForTest(t, controlplane.Options{APIServerFlags: []string{"--etcd-compaction-interval=1s", "--watch-cache=false"}})
	ctx, stored := t.Context(), plane.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault)
	const total = pageSize + 3
	for i := range total {
		if _, err := stored.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c", i)}}, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	// outlastToken returns once a list that began later than ours can no longer be continued.
	outlastToken := func() error {
		later, err := stored.List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return err
		}
		return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, false, func(ctx context.Context) (bool, error) {
			_, err := stored.List(ctx, metav1.ListOptions{Limit: 1, Continue: later.Continue})
			return apierrors.IsResourceExpired(err), nil
		})
	}

	visits, names := 0, map[string]bool{}
	err := Client{plane.Client}.each(ctx, configMaps, query{namespace: metav1.NamespaceDefault}, func(object *jsontree.Node) error {
		visits++
		names[object.Get("metadata", "name").Str()] = true
		if visits == 1 {
			return outlastToken()
		}
		return nil
	})
	if err != nil || visits != total || len(names) != total {
		t.Errorf("%d visits to %d of %d objects: %v", visits, len(names), total, err)
	}
}
