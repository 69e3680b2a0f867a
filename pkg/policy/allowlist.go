package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/pkg/inject"
)

// AllowList is the registries and repositories that images may come from. The
// zero value allows every image.
type AllowList struct {
	entries  []string // as they were written
	prefixes []string // in full, each ending in a slash
}

// ParseAllowList reads entries such as example.com, example.com/shop and nginx.
// One that does not start with a host is on Docker Hub, as an image would be.
func ParseAllowList(entries []string) (AllowList, error) {
	var list AllowList
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		prefix := fullPrefix(entry)
		// Two more segments keep Docker Hub from adding its library/.
		if name, err := apitype.Repository(prefix + "a/a"); err != nil || name != prefix+"a/a" || hasTag(entry) {
			return AllowList{}, fmt.Errorf("%q is not a registry or repository: write one such as example.com/shop, with no scheme, tag, digest or wildcard", entry)
		}
		list.entries, list.prefixes = append(list.entries, entry), append(list.prefixes, prefix)
	}
	return list, nil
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

// Allows reports whether an image is under one of the entries. One that does not parse is not.
func (l AllowList) Allows(image string) bool {
	if len(l.prefixes) == 0 {
		return true
	}
	name, err := apitype.Repository(image)
	return err == nil && slices.ContainsFunc(l.prefixes, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix) })
}

func (l AllowList) check(uses []use) *inject.Problem {
	var refused []string
	for _, u := range uses {
		if !l.Allows(u.image) {
			refused = append(refused, fmt.Sprintf("%s uses %.300s", u.user, strings.Join(strings.Fields(u.image), " ")))
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return &inject.Problem{
		Reason: ReasonImage, Message: "an image is not allowed",
		Detail: strings.Join(refused, ", ") + "; allowed images are under " + strings.Join(l.entries, ", "),
	}
}
