package podspec

import (
	"fmt"
	"strconv"
	"strings"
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
	if name, _, _ := strings.Cut(entry, ":"); hasVersion(entry) {
		return "", fmt.Errorf("%q looks like an image with a tag: write %s for its repository, or %s/ if it is a registry", entry, name, entry)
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

// hasVersion tells redis:7 from registry:5000. After a name with no dot and with nothing behind it,
// a number is a port only if a registry is likely to listen there.
func hasVersion(entry string) bool {
	name, number, found := strings.Cut(entry, ":")
	if !found || name == "localhost" || strings.ContainsAny(entry, "./[") {
		return false
	}
	port, err := strconv.ParseUint(number, 10, 16)
	return err != nil || (port < 1024 && port != 80 && port != 443)
}
