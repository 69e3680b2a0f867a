package inject

import (
	"context"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// run is merge.Run with the images that it needs. Only a merge can tell which those are,
// since templates choose their containers and rewrite images. So if it lacks any, it runs again.
func (c *call) run(ctx context.Context, stages []merge.Stage) *merge.Merge {
	for {
		m := merge.Run(ctx, &c.job, stages...)
		if len(c.job.Outside.Lacking()) == 0 {
			return m
		}
		c.Object.Revert()
		c.readImages(ctx)
	}
}

// readImages waits for registries once in a call. More can be lacking later, if a template that rewrites images is skipped.
func (c *call) readImages(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.hasWaited {
		cancel()
	}
	c.hasWaited = true
	c.job.Outside.Learn(c.Images.Read(ctx, c.job.Outside.Lacking()))
}

// WithImagesOf returns an Injector that takes what an injected pod has from its images for what those
// images hold, wherever it has not read them. So that pod, undone and injected anew, comes out the same.
func (i Injector) WithImagesOf(pod *jsontree.Node) Injector {
	status, _ := annotation.Read(pod, i.StatusKey())
	if status != nil && i.Images != nil {
		i.Images = imagesOfPod{i.Images, merge.CopiedFromImages(pod, status)}
	}
	return i
}

type imagesOfPod struct {
	podspec.Images
	copied map[string]podspec.ImagePlatform
}

func (p imagesOfPod) Cached(image string) (podspec.ImageConfig, bool) {
	config, isCached := p.Images.Cached(image)
	if config.State == podspec.ImageUnread {
		config.Platforms = []podspec.ImagePlatform{p.copied[image]}
	}
	return config, isCached
}
