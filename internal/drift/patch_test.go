package drift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/policy"
)

func noDryRun(*jsontree.Node) *jsontree.Node { return nil }

// planFor returns a judge of the world's Deployment, and the patch of one of its pods.
func (w world) planFor(t *testing.T, pod *jsontree.Node, dryRun DryRun) (*Judge, PodPatch) {
	t.Helper()
	judge, err := NewJudge(t.Context(), w.chain(t), w.workload(t, "Deployment", "", ""))
	if err != nil {
		t.Fatal(err)
	}
	report, err := judge.Add(t.Context(), pod)
	patch, later := judge.PlanPatch(t.Context(), pod, report, dryRun)
	if err := errors.Join(err, later); err != nil {
		t.Fatal(err)
	}
	return judge, patch
}

// podOf returns a stored pod that has one template.
func podOf(t *testing.T, template string, after ...func(*jsontree.Node)) *jsontree.Node {
	t.Helper()
	w := world{files: files{"t.yaml": template}, after: after}
	pod := w.create(t, w.workload(t, "Deployment", "", ""))
	pod.Get("metadata").Set("resourceVersion", jsontree.String("1"))
	return pod
}

func native(fields string) string {
	return "template: 'spec: {initContainers: [{name: side, restartPolicy: Always, " + fields + "}]}'"
}

func TestWhatCanBePatchedInPlace(t *testing.T) {
	plain := func(tag string) string {
		return `template: 'spec: {containers: [{name: side, image: "side:` + tag + `"}]}'`
	}
	overriding := func(tag, env string) string {
		return `template: '{spec: {containers: [{name: side, image: "side:` + tag + `"}]}, appContainers: [{env: [` + env + `]}]}'`
	}
	unready := func(reason string) func(*jsontree.Node) {
		return func(pod *jsontree.Node) {
			pod.Set("status", written.Object(t, `conditions: [{type: ContainersReady, status: "True"}, {type: Ready, status: "False", reason: "`+reason+`"}]`))
		}
	}
	const replace = "{name: OWN, value: x, mode: replace}"
	for name, c := range map[string]struct {
		before, after string
		edit          func(*jsontree.Node)
		want          string
	}{
		"a native sidecar":               {before: native("image: side:1"), after: native("image: side:2"), want: "[side: side:1 -> side:2]"},
		"a plain sidecar":                {before: plain("1"), after: plain("2"), want: "[side: side:1 -> side:2]"},
		"away from latest":               {before: plain("latest"), after: plain("2"), want: "[side: side:latest -> side:2]"},
		"an image set by hand":           {before: plain("2"), after: plain("2"), edit: func(pod *jsontree.Node) { setImage(pod, "side", "side:1") }, want: "[side: side:1 -> side:2]"},
		"a new argument":                 {before: native("image: side:1"), after: native("image: side:2, args: [a]"), want: "more than an image would change: spec.initContainers[side].args"},
		"a value that is still replaced": {before: overriding("1", replace), after: overriding("2", replace), want: "[side: side:1 -> side:2]"},
		"a value that no longer is":      {before: overriding("1", replace), after: overriding("2", ""), want: "more than an image would change: containers[app].env[OWN]"},
		"an init container": {
			before: "template: 'spec: {initContainers: [{name: side, image: side:1}]}'", after: "template: 'spec: {initContainers: [{name: side, image: side:2}]}'",
			want: "runs only when a pod starts",
		},
		"a plain sidecar in a pod that ends": {
			before: "lint: {accept: [plain-sidecar]}\n" + plain("1"), after: "lint: {accept: [plain-sidecar]}\n" + plain("2"),
			edit: func(pod *jsontree.Node) { pod.Get("spec").Set("restartPolicy", jsontree.String("OnFailure")) }, want: "would never start again",
		},
		"a template that is missing":    {before: "template: ''", after: plain("1"), want: "t is not injected"},
		"a pod on a lost node":          {before: plain("1"), after: plain("2"), edit: unready(""), want: "its node does not answer"},
		"a pod behind a readiness gate": {before: plain("1"), after: plain("2"), edit: unready("ReadinessGatesNotReady"), want: "[side: side:1 -> side:2]"},
	} {
		pod := podOf(t, c.before)
		if c.edit != nil {
			c.edit(pod)
		}
		_, patch := world{files: files{"t.yaml": c.after}}.planFor(t, pod, noDryRun)
		if got := cmp.Or(patch.Obstacle, fmt.Sprint(patch.Images)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestADryRunTellsAnotherWebhooksChangesFromTheTemplates(t *testing.T) {
	other := func(pod *jsontree.Node) {
		side := containerNamed(pod, "side")
		add(side, "env", written.Object(t, "{name: ROLE, value: reader}"))
		setImage(pod, "side", "mirror.example.com/"+imageOf(side))
	}
	pod := podOf(t, native("image: side:1"), other)
	for after, want := range map[string]string{
		"image: side:2":            "[side: mirror.example.com/side:1 -> mirror.example.com/side:2]",
		"image: side:2, args: [a]": "more than an image would change",
	} {
		dryRun := func(*jsontree.Node) *jsontree.Node {
			return Origin{scheduled: true}.AsAdmitted(podOf(t, native(after), other))
		}
		_, patch := world{files: files{"t.yaml": native(after)}}.planFor(t, pod, dryRun)
		if got := cmp.Or(patch.Obstacle, fmt.Sprint(patch.Images)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", after, got)
		}
	}
}

func TestASidecarThatAnotherWebhookHasPinnedIsLeftRunning(t *testing.T) {
	pin := func(pod *jsontree.Node) {
		for _, name := range []string{"side", "other"} {
			setImage(pod, name, imageOf(containerNamed(pod, name))+"@sha256:abc")
		}
	}
	template := func(tag string) string {
		return `template: 'spec: {containers: [{name: side, image: "side:` + tag + `"}, {name: other, image: "other:1"}]}'`
	}
	dryRun := func(*jsontree.Node) *jsontree.Node {
		return Origin{scheduled: true}.AsAdmitted(podOf(t, template("2"), pin))
	}
	_, patch := world{files: files{"t.yaml": template("2")}}.planFor(t, podOf(t, template("1"), pin), dryRun)
	if got := fmt.Sprint(patch.Images); got != "[side: side:1@sha256:abc -> side:2@sha256:abc]" {
		t.Errorf("got %s", got)
	}
}

func TestAPodThatHasNotStartedCannotProveAnImage(t *testing.T) {
	for reason, want := range map[string]bool{"PodInitializing": true, "ContainerCreating": true, "ImagePullBackOff": false} {
		pod := podOf(t, native("image: side:1"))
		pod.Set("status", written.Object(t, "{phase: Pending, initContainerStatuses: [{name: side, state: {waiting: {reason: "+reason+"}}}]}"))
		_, patch := world{files: files{"t.yaml": native("image: side:2")}}.planFor(t, pod, noDryRun)
		if patch.Unstarted != want || (patch.Waiting(pod) == "") != want {
			t.Errorf("%s: got %+v, waiting for %q", reason, patch, patch.Waiting(pod))
		}
	}
}

// statusOfSide gives a running pod a Ready condition, and a status of its native sidecar.
func statusOfSide(t *testing.T, pod *jsontree.Node, ready, fields string) {
	t.Helper()
	pod.Set("status", written.Object(t, `{phase: Running, conditions: [{type: Ready, status: "`+ready+`"}], initContainerStatuses: [{name: side, `+fields+`}]}`))
}

func TestAPodMustBeAsReadyAsItWas(t *testing.T) {
	for _, c := range []struct {
		before, after string
		isDone        bool
	}{{"True", "True", true}, {"True", "False", false}, {"False", "False", true}} {
		original := podOf(t, native("image: side:1"))
		statusOfSide(t, original, c.before, "containerID: old, ready: true")
		judge, planned := world{files: files{"t.yaml": native("image: side:2")}}.planFor(t, original, noDryRun)
		request, begun, err := planned.Begin(original)
		pod := applied(t, original, request, err)
		statusOfSide(t, pod, c.after, "containerID: new, ready: true")
		resumed, _ := judge.BegunPatch(pod)
		if (begun.Waiting(pod) == "") != c.isDone || resumed.Waiting(pod) != begun.Waiting(pod) {
			t.Errorf("%+v: waiting for %q, and in a second run for %q", c, begun.Waiting(pod), resumed.Waiting(pod))
		}
		if begun.IsOverruled(pod) || !begun.IsOverruled(original) {
			t.Error("only a pod without the new image has overruled the patch")
		}
	}
}

func TestAPatchThatCouldNotBeTakenBack(t *testing.T) {
	const required = "required: true\n"
	for _, c := range []struct {
		header, allowed string
		isWriter        bool
		want            string
	}{
		{"", "", false, ""},
		{"", "docker.io/library/app new.example.com", true, "could not be taken back: an image is not allowed"},
		{required, "", true, ""},
		{required, "", false, "unless you may write the templates"},
	} {
		to := "old.example.com/side:2"
		if c.allowed != "" {
			to = "new.example.com/side:2"
		}
		pod := podOf(t, c.header+native("image: old.example.com/side:1"))
		judge, patch := world{files: files{"t.yaml": c.header + native("image: "+to)}}.planFor(t, pod, noDryRun)
		var err error
		judge.chain.Policy.Images, err = policy.ParseAllowList(strings.Fields(c.allowed))
		got, later := judge.ValidatePatch(t.Context(), pod, patch, func(context.Context) (bool, error) { return c.isWriter, nil })
		if err != nil || later != nil || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q, %v, %v", c, got, err, later)
		}
	}
}

func applied(t *testing.T, pod *jsontree.Node, request []byte, err error) *jsontree.Node {
	t.Helper()
	decoded, later := jsonpatch.DecodePatch(request)
	if err := errors.Join(err, later); err != nil {
		t.Fatal(err)
	}
	text, err := decoded.Apply(pod.JSON())
	if err != nil {
		t.Fatal(err)
	}
	return written.Object(t, string(text))
}

func TestAPatchIsFinishedOrTakenBack(t *testing.T) {
	report := func(pod *jsontree.Node, status string) {
		pod.Set("status", written.Object(t, "{phase: Running, initContainerStatuses: [{name: side, "+status+"}]}"))
	}
	w := world{files: files{"t.yaml": native("image: side:2")}}
	of := w.workload(t, "Deployment", "", "")
	original := podOf(t, native("image: side:1"))
	report(original, "containerID: old, ready: true")
	judge, planned := w.planFor(t, original, noDryRun)
	request, _, err := planned.Begin(original)
	pod := applied(t, original, request, err)

	// All that follows is as for a second run, which has only the pod to go by.
	patch, begun := judge.BegunPatch(pod)
	if _, _, err := planned.Begin(pod); !begun || !errors.Is(err, ErrPodChanged) {
		t.Fatalf("begun %t; a second Begin gives %v", begun, err)
	}
	for status, want := range map[string]State{
		"containerID: old, ready: true":                              Outdated,
		"containerID: old, state: {waiting: {reason: ErrImagePull}}": Outdated,
		"containerID: new, ready: false":                             Outdated,
		"containerID: new, ready: true":                              Current,
	} {
		report(pod, status)
		if got := w.assess(t, of, pod); got.State != want || (patch.Waiting(pod) == "") != (want == Current) {
			t.Errorf("%s: waiting for %q; %s", status, patch.Waiting(pod), describe(got))
		}
	}

	request, err = patch.Finish(pod)
	fresh := podOf(t, native("image: side:2"))
	if got := applied(t, pod, request, err); !maps.Equal(annotationsOf(got), annotationsOf(fresh)) {
		t.Errorf("a patched pod has %v, and a new one %v", annotationsOf(got), annotationsOf(fresh))
	}
	request, _, err = patch.TakeBack(pod)
	if got := applied(t, pod, request, err); !maps.Equal(annotationsOf(got), annotationsOf(original)) || imageOf(containerNamed(got, "side")) != "side:1" {
		t.Errorf("taken back, it is %s", got.JSON())
	}
}

func TestARestartWithTheReplacedImageProvesNothing(t *testing.T) {
	const (
		running  = "containerID: first, ready: true, state: {running: {}}"
		crashing = "containerID: first, state: {waiting: {reason: CrashLoopBackOff}}"
	)
	for name, c := range map[string]struct {
		before     string
		takenBack  bool
		thenImage  string
		isReplaced bool
	}{
		"the crashing image starts again":        {before: crashing, thenImage: "side:1"},
		"the crashing image is replaced":         {before: crashing, thenImage: "side:2", isReplaced: true},
		"the runtime gives no name":              {before: crashing, thenImage: "sha256:abc", isReplaced: true},
		"the new tag has the old one's content":  {before: running, thenImage: "side:1", isReplaced: true},
		"the image that was taken back restarts": {before: running, takenBack: true, thenImage: "side:2"},
		"the image that was put back starts":     {before: running, takenBack: true, thenImage: "side:1", isReplaced: true},
	} {
		original := podOf(t, native("image: side:1"))
		statusOfSide(t, original, "True", c.before)
		judge, planned := world{files: files{"t.yaml": native("image: side:2")}}.planFor(t, original, noDryRun)
		request, _, err := planned.Begin(original)
		pod := applied(t, original, request, err)
		patch, _ := judge.BegunPatch(pod)
		if c.takenBack {
			statusOfSide(t, pod, "False", "containerID: second, state: {waiting: {reason: CrashLoopBackOff}}")
			request, patch, err = patch.TakeBack(pod)
			pod = applied(t, pod, request, err)
		}
		statusOfSide(t, pod, "True", `containerID: last, ready: true, state: {running: {}}, image: "`+c.thenImage+`"`)
		if waiting := patch.Waiting(pod); (waiting == "") != c.isReplaced {
			t.Errorf("%s: waiting for %q", name, waiting)
		}
		want := patch.Images[0].From
		if c.isReplaced {
			want = patch.Images[0].To
		}
		if got := runningImages(pod, addedContainers(pod, patch.statusKey), patch); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: it runs %v, want %s", name, got, want)
		}
	}
}

func TestAPatchOverAnInterruptedOneIsTakenBackToTheImageThatRan(t *testing.T) {
	original := podOf(t, native("image: side:1"))
	pod := original
	var begun PodPatch
	for _, tag := range []string{"typo", "2"} {
		_, planned := world{files: files{"t.yaml": native("image: side:" + tag)}}.planFor(t, pod, noDryRun)
		request, next, err := planned.Begin(pod)
		pod, begun = applied(t, pod, request, err), next
	}
	request, _, err := begun.TakeBack(pod)
	if got := applied(t, pod, request, err); !maps.Equal(annotationsOf(got), annotationsOf(original)) || imageOf(containerNamed(got, "side")) != "side:1" {
		t.Errorf("taken back, it is %s", got.JSON())
	}
}

func annotationsOf(pod *jsontree.Node) map[string]string {
	return pod.Get("metadata", "annotations").Strings()
}

func TestANoteThatThePodsAuthorHasWritten(t *testing.T) {
	template := "required: true\n" + native("image: side:2")
	judge, _ := world{files: files{"t.yaml": template}}.planFor(t, podOf(t, template), noDryRun)
	for note, wantBegun := range map[string]bool{
		`{"images": [{"container": "side", "from": "side:0", "to": "side:2"}]}`: true,
		`{"images": [{"container": "app", "from": "app:0", "to": "app:1"}]}`:    false,
		`{"images": [{"container": "gone", "to": "side:2"}]}`:                   false,
		`{`: false,
	} {
		pod := podOf(t, template)
		mark(pod, "annotations", "sidecar.injector/patching", note)
		if patch, begun := judge.BegunPatch(pod); begun != wantBegun || patch.ByHand != wantBegun {
			t.Errorf("%s: got %+v", note, patch)
		}
	}
}

func TestATeamsSidecarIsPatchedLikeThePlatforms(t *testing.T) {
	const annotation = "sidecar.injector/team-status"
	w := world{teamFiles: files{"t.yaml": native("image: side:1")}}
	of := w.workload(t, "Deployment", "", "")
	original := w.create(t, of)
	original.Get("metadata").Set("resourceVersion", jsontree.String("1"))

	w.teamFiles["t.yaml"] = native("image: side:2")
	_, patch := w.planFor(t, original, noDryRun)
	request, _, err := patch.Begin(original)
	got, want := annotationOf(applied(t, original, request, err), annotation), annotationOf(w.create(t, of), annotation)
	if fmt.Sprint(patch.Images) != "[side: side:1 -> side:2]" || got != want || want == "" {
		t.Errorf("%+v gives %s, want %s", patch, got, want)
	}
}
