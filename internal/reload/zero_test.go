package reload

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestZeroValuesSayWhatTheyLack(t *testing.T) {
	var path Path
	var configMaps ConfigMaps
	_, watchErr := configMaps.WatchFailure()
	for call, err := range map[string]error{
		"Path.Load":               path.Load(),
		"Path.Start":              path.Start(t.Context()),
		"Path.Ready":              path.Ready(),
		"ConfigMaps.Start":        configMaps.Start(t.Context()),
		"ConfigMaps.Ready":        configMaps.Ready(),
		"ConfigMaps.WatchFailure": watchErr,
		"no read function":        NewPath("templates", nil, Observers{}).Load(),
		"no client":               NewConfigMaps(nil, "injector", label, nil, Observers{}).Start(t.Context()),
	} {
		if !errors.Is(err, errNoSource) {
			t.Errorf("%s: got %v", call, err)
		}
	}
	if path.Templates() != nil || configMaps.Templates() != nil {
		t.Error("a zero value has templates")
	}
	proposed := &corev1.ConfigMap{Data: map[string]string{"a.yaml": broken}}
	if err := configMaps.Check(proposed, nil); err != nil {
		t.Errorf("Check refuses before it knows the other ConfigMaps: %v", err)
	}
	if files := configMaps.FilesWith(proposed); len(files) != 1 {
		t.Errorf("FilesWith gives %v, want the proposed file alone", files)
	}
}
