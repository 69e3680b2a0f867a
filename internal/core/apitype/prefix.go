package apitype

import (
	"fmt"
	"strings"

	"github.com/distribution/reference"
)

// ImagePrefix returns a registry or repository prefix in full and with a slash at its end, so that it
// can be compared with the start of Repository(image)+"/". An entry that does not start with a host
// is on Docker Hub, as an image would be.
func ImagePrefix(entry string) (string, error) {
	prefix := fullPrefix(entry)
	// Two more segments keep Docker Hub from adding its library/.
	name, err := Repository(prefix + "a/a")
	if err != nil || name != prefix+"a/a" || hasTag(entry) {
		return "", fmt.Errorf("%q is not a registry or repository: write one such as example.com/shop, with no scheme, tag, digest or wildcard", entry)
	}
	return prefix, nil
}

func fullPrefix(entry string) string {
	entry = strings.TrimSuffix(entry, "/")
	first, rest, _ := strings.Cut(entry+"/", "/")
	switch {
	case first == "index.docker.io":
		return "docker.io/" + rest
	case first == "localhost" || strings.ContainsAny(first, ".:") || first != strings.ToLower(first):
		return entry + "/"
	case rest != "":
		return "docker.io/" + entry + "/"
	}
	return "docker.io/library/" + entry + "/"
}

// hasTag finds the tag in nginx:1.29, which could pass for a port.
func hasTag(entry string) bool {
	host, _, _ := strings.Cut(entry, "/")
	_, port, found := strings.Cut(host[strings.LastIndexByte(host, ']')+1:], ":")
	return found && strings.Trim(port, "0123456789") != ""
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
