package merge

import "testing"

func TestAMovedImageCanBeSpeltAsItWas(t *testing.T) {
	toHub := move{from: "docker.io/", to: "mirror.example.com/hub/"}
	for image, want := range map[string]string{
		"nginx":                       "mirror.example.com/hub/library/nginx",
		"shop/web:1":                  "mirror.example.com/hub/shop/web:1",
		"docker.io/library/nginx:1.2": "mirror.example.com/hub/library/nginx:1.2",
		"index.docker.io/shop/web":    "mirror.example.com/hub/shop/web",
	} {
		moved, span := toHub.apply(image)
		same(t, image, moved, want)
		same(t, image+", moved back", imageBefore(span, moved), image)
		same(t, image+", after another webhook has moved it on", imageBefore(span, "other.example.com/"+moved), "")
	}
}
