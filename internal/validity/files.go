package validity

// A file that Kubernetes writes into a volume has a mode of at most 0777, and
// a path below the volume that no other file of a projected volume has.

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
)

var (
	fileMode = scalar(octalMode)
	// The kubelet keeps names that start with ".." for itself.
	unreserved       = text("must not start with '..'", func(path string) bool { return !strings.HasPrefix(path, "..") })
	filePath         = scalar(filled, relativePath, unreserved)
	optionalFilePath = scalar(relativePath, unreserved)

	signerName = scalar(text("must be a domain, '/' and a name, such as example.com/signer", isSignerName))

	keyFile      = object(members{"mode": fileMode, "path": filePath}, needs("key", "path"))
	downwardFile = object(members{
		"fieldRef":         fieldOfPod(fileFields),
		"resourceFieldRef": resourceOfContainer(needs("containerName")),
		"mode":             fileMode,
		"path":             filePath,
	}, needs("path"), exactlyOne("fieldRef", "resourceFieldRef"))

	projected = object(members{
		"defaultMode": fileMode,
		"sources": list(object(members{
			"configMap":   filesOfObject("name"),
			"secret":      filesOfObject("name"),
			"downwardAPI": object(members{"items": list(downwardFile)}),
			"serviceAccountToken": object(members{
				"expirationSeconds": scalar(between(600, 1<<32)),
				"path":              filePath,
			}, needs("path")),
			"clusterTrustBundle": object(members{
				"labelSelector": labelSelector,
				"name":          scalar(text("must be a name in lower case, after its signer's if it has one", isBundleName)),
				"signerName":    signerName,
				"path":          filePath,
			}, needs("path"), exactlyOne("name", "signerName"), atMostOne("name", "labelSelector")),
			"podCertificate": object(members{
				"certificateChainPath": optionalFilePath,
				"credentialBundlePath": optionalFilePath,
				"keyPath":              optionalFilePath,
				"keyType":              scalar(oneOf("ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519", "RSA3072", "RSA4096")),
				"signerName":           signerName,
				"maxExpirationSeconds": scalar(between(3600, 91*24*3600)),
			}, needs("signerName", "keyType"), certificateHasFile),
		}, atMostOne("clusterTrustBundle", "configMap", "downwardAPI", "podCertificate", "secret", "serviceAccountToken")), pathsOnce),
	})

	certificateFiles = []string{"certificateChainPath", "credentialBundlePath", "keyPath"}
)

// filesOfObject is the shape of a ConfigMap or Secret as a source, whose name is in a field.
func filesOfObject(field string) *shape {
	return object(members{"defaultMode": fileMode, "items": list(keyFile)}, needs(field))
}

// FileMode checks the mode of a file, given in decimal.
func FileMode(text string) string {
	return message.Unless(inRange(0, 0o777)(text) == "", "must be from 0 to 0777; a mode is octal, so write it with a leading zero, as in 0644")
}

func octalMode(mode *jsontree.Node) *flaw {
	if cause := FileMode(mode.Text()); cause != "" {
		return wrong(mode, cause)
	}
	return nil
}

func isSignerName(name string) bool {
	domain, path, _ := strings.Cut(name, "/")
	return strings.Contains(domain, ".") && isSubdomain(domain) && path != "" && !strings.Contains(path, "/")
}

// isBundleName is for NAME, or SIGNER:NAME with ':' for the signer's '/'.
func isBundleName(name string) bool { return isSubdomain(name[strings.LastIndex(name, ":")+1:]) }

func certificateHasFile(source *jsontree.Node) *flaw {
	if countSet(source, certificateFiles) == 0 {
		return &flaw{cause: "needs " + message.OneOf(certificateFiles)}
	}
	return nil
}

// pathsOnce passes over a service account's token, as the API server does.
func pathsOnce(sources *jsontree.Node) *flaw {
	var paths []*jsontree.Node
	for _, source := range sources.Items() {
		for _, kind := range []string{"configMap", "downwardAPI", "secret"} {
			for _, file := range source.Get(kind, "items").Items() {
				paths = append(paths, file.Get("path"))
			}
		}
		paths = append(paths, source.Get("clusterTrustBundle", "path"))
		for _, field := range certificateFiles {
			paths = append(paths, source.Get("podCertificate", field))
		}
	}
	seen := map[string]bool{}
	for _, path := range paths {
		if isSet(path) && seen[path.Str()] {
			return wrong(path, "two files have the same path")
		}
		seen[path.Str()] = true
	}
	return nil
}
