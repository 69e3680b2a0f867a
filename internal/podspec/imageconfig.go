package podspec

import (
	"context"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// Images tells what images give to the containers that run them. It is safe for concurrent use.
type Images interface {
	// Cached answers at once. It reports false if Read might have a better answer.
	Cached(image string) (ImageConfig, bool)
	// Read has an answer for each image, and returns well before the deadline of ctx.
	Read(ctx context.Context, images []string) map[string]ImageConfig
}

// ImageConfig is what is known of an image's configuration. It is shared, and must not be changed.
type ImageConfig struct {
	State ImageState
	// Platforms has at least one for ImageKnown. For ImageUnread it may have what a pod tells of the image.
	Platforms []ImagePlatform
	// Why is set for ImageUnlisted and ImageFailed. It is fit for the pod's author to read.
	Why string
	// IsGuessed is set for an ImageUnread that the server does not read either, and takes to have no variables.
	IsGuessed bool
}

// ImageState says whether an image's configuration is known.
type ImageState int

// The states.
const (
	// ImageUnlisted is an image that nobody reads.
	ImageUnlisted ImageState = iota
	// ImageFailed is an image that should be known, but whose registry gave no answer.
	ImageFailed
	// ImageUnread is an image that the server may know, seen by a program that does not read it.
	ImageUnread
	ImageKnown
)

// ImagePlatform is an image's configuration for one kind of node.
type ImagePlatform struct {
	OS, Architecture string
	// Env has items such as TZ=UTC.
	Env             []string
	Entrypoint, Cmd []string
}

// runtimePath is what container runtimes give to a Linux container whose image has no PATH.
const runtimePath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Variable returns the value that a container gets if its pod does not set the variable.
func (p ImagePlatform) Variable(name string) (value string, has bool) {
	for _, item := range slices.Backward(p.Env) {
		if key, value, _ := strings.Cut(item, "="); key == name {
			return value, true
		}
	}
	if name == "PATH" && p.OS == "linux" {
		return runtimePath, true
	}
	return "", false
}

// PlatformsFor returns the platforms that a pod may run on, by its nodeSelector and its os.
func (c ImageConfig) PlatformsFor(pod *jsontree.Node) []ImagePlatform {
	if len(c.Platforms) < 2 {
		return c.Platforms
	}
	selector := pod.Get("spec", "nodeSelector")
	rulesOut := func(wanted, have string) bool { return wanted != "" && wanted != have }
	return slices.DeleteFunc(slices.Clone(c.Platforms), func(p ImagePlatform) bool {
		return rulesOut(selector.StrAt("kubernetes.io/arch"), p.Architecture) ||
			rulesOut(selector.StrAt("kubernetes.io/os"), p.OS) ||
			rulesOut(pod.Get("spec", "os", "name").Str(), p.OS)
	})
}

// ImagesFunc is Images that has each answer at once.
type ImagesFunc func(image string) ImageConfig

// Cached calls f.
func (f ImagesFunc) Cached(image string) (ImageConfig, bool) { return f(image), true }

// Read calls f for each image.
func (f ImagesFunc) Read(_ context.Context, images []string) map[string]ImageConfig {
	configs := make(map[string]ImageConfig, len(images))
	for _, image := range images {
		configs[image] = f(image)
	}
	return configs
}

// OrUnread takes each image that is not known for one that is unread, so that no pod is denied for it.
func OrUnread(images Images) Images { return orUnread{images} }

type orUnread struct{ images Images }

func (o orUnread) Cached(image string) (ImageConfig, bool) {
	config, isCached := o.images.Cached(image)
	return config.orUnread(), isCached
}

func (o orUnread) Read(ctx context.Context, images []string) map[string]ImageConfig {
	configs := o.images.Read(ctx, images)
	for image, config := range configs {
		configs[image] = config.orUnread()
	}
	return configs
}

func (c ImageConfig) orUnread() ImageConfig {
	if c.State == ImageKnown {
		return c
	}
	return ImageConfig{State: ImageUnread, IsGuessed: c.State == ImageUnlisted}
}

// UnreadImages is for a program that judges pods without reading their images.
func UnreadImages() Images {
	return ImagesFunc(func(string) ImageConfig { return ImageConfig{State: ImageUnread} })
}
