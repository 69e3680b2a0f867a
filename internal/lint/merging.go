// Some trouble shows only when a template meets a pod: a port is taken, or a mount hides another.
// The merge finds that trouble and names its rule. Lint has no second opinion on it. It merges each
// rendering into a made-up pod that has the things that templates run into, and reports what the merge says.

package lint

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/podspec"
)

// busyPod is what a DaemonSet's pod looks like in a cluster that has a default priority class.
const busyPod = `{"metadata":{"labels":{},"ownerReferences":[{"apiVersion":"apps/v1","kind":"DaemonSet","name":"sample","controller":true}]},
	"spec":{"priorityClassName":"sample",
		"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":
			{"nodeSelectorTerms":[{"matchFields":[{"key":"metadata.name","operator":"In","values":["sample"]}]}]}}},
		"volumes":[{"name":"kube-api-access-bcdfg","projected":{"sources":[{"serviceAccountToken":{"path":"token"}}]}}],
		"containers":[]}}`

const busyContainer = `{"image":"example.com/app:1",
	"volumeMounts":[{"name":"kube-api-access-bcdfg","mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","readOnly":true}]}`

// mergeProblems reports each problem that has a rule, at the part of the body that causes it.
// images is what the merge knows of the made-up pod's images, and may be nil.
func mergeProblems(ctx context.Context, s *sample, images podspec.Images, report func(rule string, path []string, message string)) {
	pod, accepted := s.busyPod(), slices.Clone(s.template.Lint.Accept)
	for {
		problems := s.mergeInto(ctx, pod, s.Body, images, accepted)
		known := len(accepted)
		for _, problem := range problems {
			if problem.Rule == "" || slices.Contains(accepted[:known], problem.Rule) {
				continue
			}
			path := causeOf(problem, s.Body, func(body *jsontree.Node) []merge.Problem {
				return s.mergeInto(ctx, pod, body, images, accepted[:known])
			})
			if !s.hasMadeUpNumber(podspec.Follow(s.Body, path)) {
				report(problem.Rule, path, "on a made-up pod: "+problem.Message)
			}
			accepted = append(accepted, problem.Rule)
		}
		// A merge stops at a template's first failure. Accepting that one shows the next.
		if len(accepted) == known {
			return
		}
	}
}

// mergeInto returns the failures and warnings of merging a body into a copy of a pod.
func (s *sample) mergeInto(ctx context.Context, pod, body *jsontree.Node, images podspec.Images, accepted []string) []merge.Problem {
	edits := &merge.Template{Name: s.template.Name, Body: body, Options: s.template.Options}
	edits.Lint.Accept = accepted
	job := merge.Job{Object: mustParse(string(pod.JSON())), IsPod: true, Templates: []*merge.Template{edits}}
	job.Outside.Images = images
	merged := merge.Run(ctx, &job, merge.Apply, merge.Advise)
	problems := slices.Concat(merged.Failures, merged.Warnings)
	if images != nil {
		problems = append(problems, guessesOf(merged)...)
	}
	return problems
}

// guessesOf returns a problem for each variable that a merge has set in the place of an image's.
func guessesOf(m *merge.Merge) []merge.Problem {
	var guesses []merge.Problem
	for _, report := range m.Reports {
		for _, entry := range report.Entries {
			if entry.Guess != "" {
				guesses = append(guesses, merge.Problem{Rule: merge.RuleHiddenVariable, Message: entry.Item() + " hides the image's value, if it has one: " + entry.Guess})
			}
		}
	}
	return guesses
}

// busyPod returns a pod that has each label of the template's with another value, the volumes that it expects, two containers
// with no command, and each container that an edit names. Those have a command, since the template may have checked that.
func (s *sample) busyPod() *jsontree.Node {
	pod := mustParse(busyPod)
	if s.Finishes {
		pod.Get("spec").Set("restartPolicy", jsontree.String("Never"))
	}
	for _, label := range s.Body.Get("metadata", "labels").Items() {
		pod.Get("metadata", "labels").Set(label.Key(), jsontree.String("sample"))
	}
	containers := pod.Get("spec", "containers")
	add := func(name string) *jsontree.Node {
		container := mustParse(busyContainer)
		container.Set("name", jsontree.String(name))
		containers.Insert(containers.Len(), container)
		return container
	}
	add("first")
	add("second")
	added := []string{"first", "second"}
	for _, edit := range s.edits() {
		for _, name := range edit.Get("names").Texts() {
			if !isGlob(name) && !slices.Contains(added, name) {
				added = append(added, name)
				add(name).Set("command", jsontree.Array(jsontree.String("serve")))
			}
		}
	}
	for _, name := range s.foreignVolumes() {
		volume := jsontree.Object(jsontree.String(name).As("name"), jsontree.Object().As("emptyDir"))
		pod.Get("spec", "volumes").Insert(0, volume)
	}
	podspec.FillDefaults(pod)
	return pod
}

// foreignVolumes returns the volumes that the template mounts and does not add.
func (s *sample) foreignVolumes() []string {
	var names []string
	for _, c := range s.containersAndEdits() {
		for _, mount := range c.Get("volumeMounts").Items() {
			if name := mount.Get("name").Str(); !s.hasVolume(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// causeOf finds the part of a body without which a problem goes away. For a port that is taken, it goes
// from spec to spec.containers, to that container, to its ports, and to that port.
func causeOf(problem merge.Problem, body *jsontree.Node, problemsOf func(*jsontree.Node) []merge.Problem) []string {
	const deepest = 5 // as in spec.containers.0.ports.0
	var path []string
	for len(path) < deepest {
		// Of two parts that clash, the later is to blame. So is a mount, and not the volume that it needs.
		cause, fewest := "", 0
		for _, step := range stepsInto(podspec.Follow(body, path)) {
			left := problemsOf(without(body, under(path, step)))
			unruled := len(slices.DeleteFunc(slices.Clone(left), func(p merge.Problem) bool { return p.Rule != "" }))
			if !slices.Contains(left, problem) && (cause == "" || unruled <= fewest) {
				cause, fewest = step, unruled
			}
		}
		if cause == "" {
			break
		}
		path = append(path, cause)
	}
	return path
}

// stepsInto lists a map's keys or a list's indexes.
func stepsInto(n *jsontree.Node) []string {
	var steps []string
	for i, item := range n.Items() {
		if n.Kind() == jsontree.KindArray {
			steps = append(steps, strconv.Itoa(i))
		} else {
			steps = append(steps, item.Key())
		}
	}
	return steps
}

// without returns a copy of a body that lacks what is at a path.
func without(body *jsontree.Node, path []string) *jsontree.Node {
	copied := mustParse(string(body.JSON()))
	podspec.Follow(copied, path[:len(path)-1]).Remove(podspec.Follow(copied, path))
	return mustParse(string(copied.JSON()))
}

// hasMadeUpNumber reports whether a part of the body has a port or an amount that stands in for a parameter.
func (s *sample) hasMadeUpNumber(n *jsontree.Node) bool {
	return s.IsMadeUp(n.Text()) || slices.ContainsFunc(n.Items(), s.hasMadeUpNumber)
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

func mustParse(text string) *jsontree.Node {
	n, err := jsontree.Parse([]byte(text), nil)
	if err != nil {
		panic("lint: JSON of our own does not parse: " + err.Error())
	}
	return n
}
