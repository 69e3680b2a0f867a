package certs

import (
	"crypto/ecdsa"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// mount puts a certificate from ca in dir as the kubelet does: by swapping a
// link to a new folder.
func mount(t *testing.T, dir string, ca *authority, hosts ...string) {
	t.Helper()
	served, err := ca.issue(hosts...)
	if err != nil {
		t.Fatal(err)
	}
	cert, key, err := (&authority{cert: served.Leaf, key: served.PrivateKey.(*ecdsa.PrivateKey)}).encode()
	version := t.TempDir()
	err = errors.Join(err,
		os.WriteFile(filepath.Join(version, "tls.crt"), cert, 0o600),
		os.WriteFile(filepath.Join(version, "tls.key"), key, 0o600),
		os.Symlink(version, filepath.Join(dir, "..new")),
		os.Rename(filepath.Join(dir, "..new"), filepath.Join(dir, "..data")))
	for _, name := range []string{"tls.crt", "tls.key"} {
		if linkErr := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); !os.IsExist(linkErr) {
			err = errors.Join(err, linkErr)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func startFolder(t *testing.T, dir string, installation *Registration) *Folder {
	t.Helper()
	folder, err := NewFolder(dir, installation)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- folder.Start(t.Context()) }()
	t.Cleanup(func() { <-done })
	return folder
}

func TestFolderFollowsItsFiles(t *testing.T) {
	dir := t.TempDir()
	if _, err := NewFolder(dir, nil); err == nil || !strings.Contains(err.Error(), "tls.crt") {
		t.Errorf("an empty folder gives %v", err)
	}
	mount(t, dir, mustAuthority(t, time.Now().Add(-2*testLifetime)))
	folder := startFolder(t, dir, nil)
	awaitProblem(t, folder.Ready, "expired at")

	renewed := mustAuthority(t, time.Now())
	mount(t, dir, renewed)
	eventually(t, folder.Ready)
	if served, _ := folder.GetCertificate(nil); served.Leaf.CheckSignatureFrom(renewed.cert) != nil {
		t.Error("the old certificate is still served")
	}
}

func testFolderTrust(t *testing.T, s *site) {
	dir, ca := t.TempDir(), mustAuthority(t, time.Now())
	mount(t, dir, ca, "wrong.example.com")
	s.registerMutating(encodeCerts(mustAuthority(t, time.Now()).cert))
	folder := startFolder(t, dir, &s.Registration)
	awaitProblem(t, folder.Ready, "not "+s.host())

	mount(t, dir, ca, s.host())
	awaitProblem(t, folder.Ready, "unknown authority")

	s.must(s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Patch(t.Context(), s.Configuration, types.JSONPatchType,
		[]byte(`[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"`+base64.StdEncoding.EncodeToString(encodeCerts(ca.cert))+`"}]`), metav1.PatchOptions{}))
	eventually(t, folder.Ready)
}
