package doctor

// Whether the API server can trust the injector, now and after its next restart.

import (
	"context"
	"crypto/x509"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/injector/injector/internal/certs"
	"github.com/injector/injector/internal/cluster"
)

func (d *doctor) checkBundles(context.Context) (string, error) {
	const notice = 30 * 24 * time.Hour
	fix := "a ready replica publishes and renews its own CA, so see " + d.logs() + "; with cert-manager or your own Secret, renew it there"
	healthy := ""
	for _, w := range d.webhooks() {
		authorities, err := cert.ParseCertsPEM(w.Client.CABundle)
		if err != nil {
			d.report(Error, fix, "the caBundle of %s is empty or holds no certificate", w.Name)
			continue
		}
		end := slices.MaxFunc(authorities, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
		day := end.Format(time.DateOnly)
		switch {
		case end.Before(d.now):
			d.report(Error, fix, "the CA expired on %s", day)
		case end.Before(d.now.Add(notice)):
			d.report(Warning, fix, "the CA expires on %s", day)
		}
		healthy = "the CA is valid until " + day
	}
	return healthy, nil
}

// checkSecret finds a fault that running replicas hide, since they have the CA in memory.
func (d *doctor) checkSecret(ctx context.Context) (string, error) {
	name := d.Settings.CASecret
	if name == "" {
		return "", nil
	}
	secret, err := d.client.CoreV1().Secrets(d.Namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		d.report(Error, "a running replica makes it anew, so see "+d.logs(), "the CA Secret %s is missing", name)
		return "", nil
	}
	if err != nil {
		return "", cluster.Failed(err, "get", "secrets", d.Namespace)
	}
	if err := certs.CheckSecret(secret.Data); err != nil {
		d.report(Error, "if nothing else uses it, kubectl -n "+d.Namespace+" delete secret "+name+"; a replica then makes it anew",
			"the CA Secret %s is unreadable, so the CA is not renewed and a new replica may stay unready: %v", name, err)
	}
	return "the Secret " + name + " holds a CA", nil
}
