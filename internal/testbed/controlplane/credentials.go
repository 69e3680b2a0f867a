package controlplane

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Files in the control plane's folder.
const (
	servingCert = "tls.crt"
	servingKey  = "tls.key"
	signingKey  = "service-accounts.key"
	tokenList   = "tokens.csv"
)

func (c *ControlPlane) writeCredentials() error {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", []net.IP{net.ParseIP(apiServerClusterIP)}, nil)
	if err != nil {
		return err
	}
	signer, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, data := range map[string][]byte{
		servingCert: chain,
		servingKey:  key,
		signingKey:  signer,
		tokenList:   []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.file(name), data, 0o600); err != nil {
			return err
		}
	}
	c.Config = &rest.Config{
		Host:            "https://" + c.apiPort.Addr(),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: chain},
		QPS:             -1,
	}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	c.Kubeconfig = c.file("kubeconfig")
	return c.writeKubeconfig(c.Kubeconfig, token, metav1.NamespaceDefault)
}

// ServiceAccountKubeconfig returns the path of a new kubeconfig that has an
// existing service account's token and namespace, as a pod of it would.
func (c *ControlPlane) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	const day = int64(24 * 60 * 60)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(day)}}
	granted, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("get a token for %s/%s: %w", namespace, name, err)
	}
	path := c.file("kubeconfig-" + rand.Text())
	return path, c.writeKubeconfig(path, granted.Status.Token, namespace)
}

func (c *ControlPlane) writeKubeconfig(path, token, namespace string) error {
	const name = "local"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}

// CertDir returns a folder with tls.crt and tls.key for 127.0.0.1, which a
// webhook registered with WebhookAt can serve.
func (c *ControlPlane) CertDir() string { return c.dir }

// WebhookAt tells the API server how to reach a path on a local HTTPS server
// that uses the certificate in CertDir.
func (c *ControlPlane) WebhookAt(addr, path string) admissionregistrationv1.WebhookClientConfig {
	return admissionregistrationv1.WebhookClientConfig{URL: new("https://" + addr + path), CABundle: c.Config.CAData}
}
