package controller

import (
	"context"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/yaml"
)

// oneConfigMap stands in for the API server's two verbs.
type oneConfigMap struct {
	corev1client.ConfigMapInterface
	stored *corev1.ConfigMap
}

func (c *oneConfigMap) Get(context.Context, string, metav1.GetOptions) (*corev1.ConfigMap, error) {
	return c.stored.DeepCopy(), nil
}

func (c *oneConfigMap) Update(_ context.Context, next *corev1.ConfigMap, _ metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	c.stored = next
	return next, nil
}

func TestARecordOfFormat1IsWrittenOnceThoughNothingHasHappened(t *testing.T) {
	text, err := os.ReadFile("../staging/testdata/format1/soaking.yaml")
	if err != nil {
		t.Fatal(err)
	}
	configMaps := new(oneConfigMap)
	err = yaml.Unmarshal(text, &configMaps.stored)
	if err != nil {
		t.Fatal(err)
	}
	k := &keeper{configMaps: configMaps}
	for _, want := range []bool{true, false} {
		before, err := k.read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		written, err := k.write(t.Context(), before, before.record)
		if written != want || err != nil {
			t.Errorf("written is %t, want %t: %v", written, want, err)
		}
	}
}
