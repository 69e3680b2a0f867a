package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// CopiedFromImages returns, by image, what an injection has copied into a pod from its images. With that in their place,
// a program that reads no images can inject the pod anew, and the two differ only where the templates have changed.
func CopiedFromImages(pod *jsontree.Node, status *annotation.Status) map[string]podspec.ImagePlatform {
	copied := map[string]podspec.ImagePlatform{}
	for _, c := range newDocument(pod, nil, true).containers {
		image := c.node.StrAt("image")
		platform := copied[image]
		for _, listing := range status.In(c.id) {
			for _, listed := range listing.Items {
				if status.IsSpent() {
					return copied
				}
				switch listed.Field.Strategy {
				case podspec.Variables:
					platform.Env = append(platform.Env, unescaped(copiedVariable(c, status, listed))...)
				case podspec.WrapCommand:
					noteCopiedWords(&platform, c, status, listed)
				default:
				}
			}
		}
		copied[image] = platform
	}
	return copied
}

func unescaped(words []string) []string { return replaceInEach(words, "$$", "$") }

// copiedVariable returns NAME=VALUE, or nothing for an item that did not start from the image.
func copiedVariable(c *scope, status *annotation.Status, listed *annotation.Item) []string {
	env := c.in(listed.Field)
	switch original := env.all(originalOf(listed.Key)); {
	case listed.Text.Over == annotation.OverNothing:
		return []string{listed.Key + "="}
	case listed.Text.Over == annotation.OverImage:
		status.Spend(env.find(listed.Key).Size())
		value := env.find(listed.Key).StrAt("value")
		if at := status.Find(listed.Text, value); at >= 0 {
			return []string{listed.Key + "=" + value[at:at+listed.Text.Length]}
		}
	case listed.Text.Over.HasOriginal() && len(original) > 1 && !hasDefault(c, status, listed):
		status.Spend(original[0].Size())
		if first := original[0].StrAt("value"); !strings.Contains(strings.ReplaceAll(first, "$$", ""), "$(") {
			return []string{listed.Key + "=" + first}
		}
	}
	return nil
}

// hasDefault reports whether a template has added a variable whole, which then starts from that and not from the image.
func hasDefault(c *scope, status *annotation.Status, listed *annotation.Item) bool {
	for _, listing := range status.In(c.id) {
		status.Spend(0)
		if slices.ContainsFunc(listing.About(listed.Field, listed.Key), (*annotation.Item).IsWhole) {
			return true
		}
	}
	return false
}

func noteCopiedWords(platform *podspec.ImagePlatform, c *scope, status *annotation.Status, listed *annotation.Item) {
	if listed.Text.Over == annotation.OverNothing && platform.Entrypoint == nil {
		platform.Entrypoint = []string{}
	}
	if listed.Text.Over != annotation.OverImage {
		return
	}
	status.Spend(c.node.Get(listed.Key).Size())
	words := c.node.Get(listed.Key).Texts()
	at := findWords(status, listed.Text, words)
	switch {
	case at < 0:
	case listed.Key == argsKey:
		platform.Cmd = unescaped(words[at : at+listed.Text.Length])
	default:
		platform.Entrypoint = unescaped(words[at : at+listed.Text.Length])
	}
}
