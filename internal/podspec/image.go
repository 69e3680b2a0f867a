package podspec

import (
	_ "crypto/sha256" // A digest parses only if its hash is linked in.
	_ "crypto/sha512"
	"strings"

	"github.com/distribution/reference"
)

// Repository returns an image's name in full, with no tag or digest:
// docker.io/library/nginx for nginx:1.29.
func Repository(image string) (string, error) {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return "", err
	}
	return named.Name(), nil
}

// SameName reports whether two images differ at most in their tag and digest.
func SameName(a, b string) bool {
	first, err := Repository(a)
	second, _ := Repository(b)
	return err == nil && first == second
}

// SameImage reports whether two references differ at most in their registry's host.
func SameImage(a, b string) bool {
	if a == b {
		return true
	}
	first := withoutHost(a)
	return first != "" && first == withoutHost(b)
}

func withoutHost(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return ""
	}
	_, rest, _ := strings.Cut(reference.TagNameOnly(named).String(), "/")
	return strings.TrimPrefix(rest, "library/")
}

// PullPolicy returns the pull policy that the API server gives an image.
func PullPolicy(image string) string {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || tag == "" && !hasDigest {
		return "Always"
	}
	return "IfNotPresent"
}

// SameRepository reports whether two images differ at most in their tag, digest and registry host.
func SameRepository(a, b string) bool {
	first := repositoryPath(a)
	return a == b || (first != "" && first == repositoryPath(b))
}

func repositoryPath(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(reference.Path(named), "library/")
}
