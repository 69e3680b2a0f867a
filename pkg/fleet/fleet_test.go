package fleet

import (
	"errors"
	"testing"

	"k8s.io/client-go/kubernetes"
)

func TestZeroValuesGiveAnError(t *testing.T) {
	ctx, reports := t.Context(), []*Report{{}}
	var f Fleet
	_, find := Find(ctx, nil, Hints{})
	_, status := f.Status(ctx, Scope{})
	_, diff := f.Diff(ctx, DiffOptions{})
	_, rollout := Rollout{}.Run(ctx, reports)
	for name, err := range map[string]error{"Find": find, "Status": status, "Diff": diff, "Run": rollout} {
		if !errors.Is(err, errNoClient) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	f = Fleet{Client: &kubernetes.Clientset{}, Installation: &Installation{}}
	if _, err := (Rollout{Fleet: f}).Run(ctx, reports); !errors.Is(err, ErrNotRegistered) {
		t.Errorf("with no webhook configuration: got %v", err)
	}
}
