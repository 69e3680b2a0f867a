// A container's variables and command also depend on what is outside its pod: its image, and the ConfigMaps and Secrets of its envFrom.
//
// A merge never waits for an image. It notes the ones that are not at hand, and goes on as if they had what it
// needs. Its caller then reads those, and runs it again. So a pod whose images are cached, or not needed, is merged once.

package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/podspec"
)

// RuleHiddenVariable names the warnings that a variable of ours may hide another value.
const RuleHiddenVariable = "hidden-variable"

// Outside is what a job knows beyond its object.
type Outside struct {
	// Images is asked only for what it has cached. Without it, no image is known.
	Images podspec.Images
	// IsMirror says whether an image may stand for a template's that differs from it in the registry. Without it, none may.
	IsMirror func(image string) bool
	// Manifest is set if the result is to be written into a manifest.
	Manifest *Manifest

	// configs keeps each answer, so that all containers and all merges of the job get the same.
	configs map[string]podspec.ImageConfig
	lacking []string
}

// Manifest is the input of an injection with no cluster.
type Manifest struct {
	// Keys returns those of a ConfigMap or Secret in the object's namespace, or nil if the input lacks it.
	Keys func(kind, name string) map[string]bool
}

func (m *Manifest) has(k sourceKey) (has, isInInput bool) {
	keys := m.Keys(k.kind, k.object)
	return keys[k.key], keys != nil
}

// isSameSource reports whether an image comes from where a template's does, or from a mirror. Anybody can push a name to a registry of their own.
func (o *Outside) isSameSource(have, want string) bool {
	return have == want || podspec.SameName(have, want) || (o.IsMirror != nil && o.IsMirror(have))
}

// Lacking returns the images that a merge needed and that were not cached. If there are any, its result is void.
func (o *Outside) Lacking() []string { return o.lacking }

// Learn takes the answers for the lacking images.
func (o *Outside) Learn(configs map[string]podspec.ImageConfig) {
	for _, image := range o.lacking {
		o.configs[image] = configs[image]
	}
	o.lacking = nil
}

func (o *Outside) config(image string, by *Template, b *budget) podspec.ImageConfig {
	notRead := podspec.ImageConfig{State: podspec.ImageUnlisted, Why: "images are not read without --read-images"}
	if o.Images == nil {
		return notRead
	}
	config, isAtHand := o.configs[image]
	if isAtHand {
		return config
	}
	b.spend(by, stepsOfMove(image, nil)) // It parses the name too.
	config, isAtHand = o.Images.Cached(image)
	switch {
	case !isAtHand:
		config = podspec.ImageConfig{State: podspec.ImageUnread}
		o.lacking = append(o.lacking, image)
	case config.State == podspec.ImageUnread && o.Manifest != nil:
		config = notRead // A stand-in must never be written.
	}
	if o.configs == nil {
		o.configs = map[string]podspec.ImageConfig{}
	}
	o.configs[image] = config
	return config
}

const standIn = "<from-image>"

// An imageQuestion asks for a part of an image's configuration.
type imageQuestion struct {
	// of returns that part of one platform, and whether the platform has it at all.
	of func(podspec.ImagePlatform) (words []string, has bool)
	// standIn takes its place for an image that the server may know, and this program does not read.
	standIn []string
	// guess is what the server takes for that part if it does not read the image, or nil if it cannot do without.
	guess []string
}

func variableQuestion(name string) imageQuestion {
	q := imageQuestion{standIn: []string{standIn}, of: func(p podspec.ImagePlatform) ([]string, bool) {
		value, has := p.Variable(name)
		if other := otherSpelling[name]; !has && other != "" {
			value, has = p.Variable(other)
		}
		return []string{value}, has
	}}
	if name != pathVariable {
		q.guess = []string{""}
	}
	return q
}

func entrypointQuestion() imageQuestion {
	return imageQuestion{standIn: []string{standIn}, of: func(p podspec.ImagePlatform) ([]string, bool) {
		return p.Entrypoint, p.Entrypoint != nil
	}}
}

func argumentsQuestion() imageQuestion {
	return imageQuestion{of: func(p podspec.ImagePlatform) ([]string, bool) { return p.Cmd, p.Cmd != nil }}
}

// An imageAnswer has words as a pod must spell them, or why they are not known.
type imageAnswer struct {
	words []string
	state podspec.ImageState
	why   string
}

func (a imageAnswer) isKnown() bool {
	return a.state == podspec.ImageKnown || a.state == podspec.ImageUnread
}

func (a imageAnswer) whyOr(otherwise string) string { return cmp.Or(a.why, otherwise) }

// askImage asks the image that a container now has. All the platforms that the pod may run on must agree.
func (ed *editor) askImage(c *scope, by *Template, q imageQuestion) imageAnswer {
	config := ed.outside.config(c.node.StrAt("image"), by, ed.budget)
	if config.State == podspec.ImageUnlisted || config.State == podspec.ImageFailed {
		return imageAnswer{state: config.State, why: config.Why}
	}
	if config.State == podspec.ImageUnread {
		for _, platform := range config.Platforms {
			if words, has := q.of(platform); has {
				return imageAnswer{state: config.State, words: escaped(words)}
			}
		}
		if config.IsGuessed && q.guess != nil {
			return imageAnswer{state: config.State, words: q.guess}
		}
		return imageAnswer{state: config.State, words: q.standIn}
	}

	platforms := config.PlatformsFor(ed.doc.root.node)
	if len(platforms) == 0 {
		return imageAnswer{state: podspec.ImageFailed, why: "the image is not built for the nodes that the pod selects"}
	}
	words, _ := q.of(platforms[0])
	for _, platform := range platforms {
		ed.budget.spend(by, stepsPerEdit*(len(platform.Env)+len(words)))
		if others, _ := q.of(platform); !slices.Equal(others, words) {
			return imageAnswer{state: podspec.ImageFailed, why: "the image's platforms disagree, and the pod has no nodeSelector for kubernetes.io/arch or kubernetes.io/os that decides"}
		}
	}
	return imageAnswer{state: config.State, words: escaped(words)}
}

// escaped doubles each $, since the kubelet expands what is in a pod and not what is in an image.
func escaped(words []string) []string { return replaceInEach(words, "$", "$$") }

func replaceInEach(words []string, old, with string) []string {
	replaced := make([]string, len(words))
	for at, word := range words {
		replaced[at] = strings.ReplaceAll(word, old, with)
	}
	return replaced
}

// failForImage fails a template that cannot do without an unknown image. On a second call
// the container is another webhook's, which the pod's author cannot mend, so the edit is left out.
// A template that the first call skipped must fail again, or the rest of it would be applied now.
func (ed *editor) failForImage(e *Edit, problem *Problem) {
	wasSkipped := e.By.OnError == "skip" && e.By.Recorded == nil
	if ed.earlier.IsEmpty() || wasSkipped {
		ed.ledger.fail(e.By, problem)
	} else {
		ed.ledger.leaveOut(e, problem)
	}
}
