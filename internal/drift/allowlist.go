package drift

import (
	"context"

	"github.com/injector/injector/pkg/policy"
)

// RefusedImage says why the allow-list refuses a workload's next pod, if it is for an image that the templates give it.
func RefusedImage(ctx context.Context, chain Chain, w Workload) (string, error) {
	next, err := NextOf(ctx, chain, w)
	if err != nil || next.Denial == nil || next.Denial.Reason != policy.ReasonImage {
		return "", err
	}
	own := map[string]bool{}
	for _, container := range Containers(next.Own) {
		own[container.Get("image").Str()] = true
	}
	for _, container := range Containers(next.Pod) {
		image := container.Get("image").Str()
		if !own[image] && !chain.Policy.Images.Allows(image) {
			return next.Denial.String(), nil
		}
	}
	return "", nil
}
