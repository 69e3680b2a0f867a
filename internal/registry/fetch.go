package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/errgroup"

	"github.com/injector/injector/internal/podspec"
)

const (
	maxPlatforms = 32
	// platformsAtOnce keeps an image of eight platforms to two rounds of requests.
	platformsAtOnce = 4
	// maxKept bounds the variables and the entrypoint of one platform.
	maxKept = 128 << 10
)

// fetch asks a registry for the configuration of each of an image's platforms.
func (r *Reader) fetch(ctx context.Context, image reference.Named, from Registry) ([]podspec.ImagePlatform, error) {
	ref, err := addressOf(image, from)
	if err != nil {
		return nil, err
	}
	login := authn.Anonymous
	if r.options.Login != nil {
		if login, err = r.options.Login(ctx, from); err != nil {
			return nil, err
		}
	}
	puller, err := remote.NewPuller(
		remote.WithAuth(login), remote.WithUserAgent("injector"),
		remote.WithTransport(fence{next: r.transport, from: from, options: &r.options}),
		remote.WithRetryBackoff(remote.Backoff{Duration: 100 * time.Millisecond, Steps: 2}),
	)
	if err != nil {
		return nil, err
	}
	top, err := puller.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	if top.MediaType.IsIndex() {
		return readIndex(ctx, puller, ref.Context(), top)
	}
	platform, err := readImage(top)
	return []podspec.ImagePlatform{platform}, err
}

// addressOf returns the place to ask for an image, which has either a tag or a digest.
func addressOf(image reference.Named, from Registry) (name.Reference, error) {
	host, err := name.NewRegistry(from.address())
	if err != nil {
		return nil, err
	}
	repository := host.Repo(reference.Path(image))
	if digested, ok := image.(reference.Digested); ok {
		return repository.Digest(digested.Digest().String()), nil
	}
	return repository.Tag(image.(reference.Tagged).Tag()), nil
}

func readIndex(ctx context.Context, puller *remote.Puller, repository name.Repository, top *remote.Descriptor) ([]podspec.ImagePlatform, error) {
	var index v1.IndexManifest
	if err := json.Unmarshal(top.Manifest, &index); err != nil {
		return nil, err
	}
	children := slices.DeleteFunc(index.Manifests, func(d v1.Descriptor) bool { return !isForNodes(d) })
	if len(children) > maxPlatforms {
		return nil, failure(fmt.Sprintf("it has more than the limit of %d platforms", maxPlatforms))
	}
	platforms := make([]podspec.ImagePlatform, len(children))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(platformsAtOnce)
	for at, child := range children {
		group.Go(func() error {
			manifest, err := puller.Get(ctx, repository.Digest(child.Digest.String()))
			if statusOf(err) == http.StatusNotFound {
				return nil // A mirror may hold only the platforms that are in use.
			}
			if err == nil {
				platforms[at], err = readImage(manifest)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	platforms = slices.DeleteFunc(platforms, func(p podspec.ImagePlatform) bool { return p.OS == "" })
	if len(platforms) == 0 {
		return nil, failure("it has no image for Linux or Windows")
	}
	return platforms, nil
}

// isForNodes leaves out what an index has beside images, such as attestations.
func isForNodes(d v1.Descriptor) bool {
	return d.MediaType.IsImage() && (d.Platform == nil || d.Platform.OS == "linux" || d.Platform.OS == "windows")
}

func readImage(manifest *remote.Descriptor) (podspec.ImagePlatform, error) {
	image, err := manifest.Image()
	if err != nil {
		return podspec.ImagePlatform{}, err
	}
	text, err := image.RawConfigFile()
	if err != nil {
		return podspec.ImagePlatform{}, err
	}
	return parseConfig(text)
}

// parseConfig passes over the history and the layers, which are most of the text.
func parseConfig(text []byte) (podspec.ImagePlatform, error) {
	var file struct {
		OS, Architecture string
		Config           struct{ Env, Entrypoint, Cmd []string }
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return podspec.ImagePlatform{}, err
	}
	platform := podspec.ImagePlatform{
		OS: file.OS, Architecture: file.Architecture,
		Env: file.Config.Env, Entrypoint: file.Config.Entrypoint, Cmd: file.Config.Cmd,
	}
	if slices.Equal(platform.Entrypoint, []string{""}) {
		platform.Entrypoint = nil // With ENTRYPOINT [""] an image takes back that of its base, and runtimes run its Cmd.
	}
	switch {
	case platform.OS == "":
		return podspec.ImagePlatform{}, failure("it is not a container image")
	case sizeOf(platform) > maxKept:
		return podspec.ImagePlatform{}, failure("its variables and entrypoint are larger than the limit of 128 KiB")
	}
	return platform, nil
}

// statusOf returns the HTTP status with which a registry refused a request, or 0.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.StatusCode
	}
	return 0
}
