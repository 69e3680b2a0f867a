package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/injector/injector/internal/podspec"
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
		prefix, err := podspec.ImagePrefix(entry)
		if err != nil {
			return AllowList{}, err
		}
		list.entries, list.prefixes = append(list.entries, entry), append(list.prefixes, prefix)
	}
	return list, nil
}

// Allows reports whether an image is under one of the entries. One that does not parse is not.
func (l AllowList) Allows(image string) bool {
	if len(l.prefixes) == 0 {
		return true
	}
	name, err := podspec.Repository(image)
	return err == nil && slices.ContainsFunc(l.prefixes, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix) })
}

// IsMirror reports whether there is a list and it admits an image. Only such an image may stand for a template's from another registry.
func (l AllowList) IsMirror(image string) bool { return len(l.prefixes) > 0 && l.Allows(image) }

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
