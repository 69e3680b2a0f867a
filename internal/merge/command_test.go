package merge

import (
	"testing"

	"github.com/injector/injector/internal/podspec"
)

const wrapping = "appContainers: [{wrapCommand: [/env]}]"

// The API server refuses a number in a command. It must get the chance to, and not an empty word in that place.
func TestWrapCommandKeepsAWordThatIsNoString(t *testing.T) {
	const pod = "spec: {containers: [{name: app, image: app, command: [sleep, 3600]}]}"
	job := jobOf(t, pod, wrapping)
	m := Run(t.Context(), job, Apply, WriteStatus)
	same(t, "failures", failures(m), nil)
	same(t, "the command", string(m.doc.byID["app"].node.Get("command").JSON()), `["/env","sleep",3600]`)
	same(t, "the pod after undo", undone(t, job), spelt(t, tree(t, pod)))
}

func TestAValueOfTheWrongTypeIsNotTakenForNone(t *testing.T) {
	const appending = "appContainers: [{env: [{name: A, value: a, mode: append}]}]"
	image := podspec.ImageConfig{State: podspec.ImageKnown, Platforms: []podspec.ImagePlatform{{Entrypoint: []string{"/server"}, Cmd: []string{"-v"}}}}
	for field, body := range map[string]string{
		"command: /own":                  wrapping,
		"args: --own":                    wrapping,
		"env: [{name: A, value: [own]}]": appending,
	} {
		job := jobOf(t, "spec: {containers: [{name: app, image: app, "+field+"}]}", body)
		job.Outside.Images = podspec.ImagesFunc(func(string) podspec.ImageConfig { return image })
		same(t, field, failures(Run(t.Context(), job, Apply)), []string{" malformed"})
	}
}
