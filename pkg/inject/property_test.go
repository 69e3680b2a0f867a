package inject_test

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/seeded"
	"github.com/injector/injector/pkg/inject"
)

// holds reports whether all of before is in after, in its order. A variable may have gained text, and an image may have moved.
func holds(after, before *jsontree.Node) bool {
	switch {
	case before.Kind() == jsontree.KindObject:
		return !slices.ContainsFunc(before.Items(), func(member *jsontree.Node) bool {
			moved := member.Key() == "valueFrom" && strings.Contains(after.Get("value").Str(), "_ORIGINAL)")
			return !moved && !holds(after.Get(member.Key()), member)
		})
	case before.Kind() == jsontree.KindArray:
		rest := after.Items()
		for _, item := range before.Items() {
			found := slices.IndexFunc(rest, func(n *jsontree.Node) bool { return holds(n, item) })
			if found < 0 {
				return false
			}
			rest = rest[found+1:]
		}
		return true
	case before.Key() == "value":
		return after != nil && strings.Contains(after.Str(), before.Str())
	case before.Key() == "image" || before.Key() == "reference":
		return path.Base(after.Str()) == path.Base(before.Str())
	}
	return after != nil && after.Text() == before.Text()
}

// A trial is a drawn pod that drawn templates have admitted.
type trial struct {
	*rapid.T
	injector  inject.Injector
	sent, got []byte
}

// forAdmitted checks a property of every drawn pod that is admitted. Only a required template may deny one.
func forAdmitted(t *testing.T, s style, property func(trial)) {
	t.Helper()
	seeded.Check(t, func(t *rapid.T) {
		f := drawFocus(t)
		drawn, sent := f.drawTemplates(t, &s), f.drawPod(t)
		t.Logf("templates: %v\npod: %s", drawn, sent)
		injector := drawn.injector(t)
		injector.Images = everyImage(drawnImage())
		got, result := admit(t, injector, request(t, sent))
		switch {
		case result.Denial == nil:
			property(trial{T: t, injector: injector, sent: sent, got: got})
		case result.Denial.Reason != inject.ReasonRequired:
			t.Fatalf("denied: %v", result.Denial)
		}
	})
}

// isSettled checks that a call changes nothing in a pod, and that the pod is valid.
func (t trial) isSettled(object []byte) {
	t.Helper()
	after, again := admit(t, t.injector, request(t, object))
	sameJSON(t, "after another call", stripped(t, object), stripped(t, after))
	if again.Denial != nil || len(again.Patch) > 0 {
		t.Fatalf("another call gives %v %s", again.Denial, again.Patch)
	}
	unmet := t.injector.Unmet(t.Context(), request(t, object))
	if len(unmet) > 0 {
		t.Fatalf("the admitted pod is not valid: %v", unmet)
	}
}

func (t trial) undoes(object, want []byte) {
	t.Helper()
	root := parse(t, object)
	unrestored := t.injector.Undo(root).Unrestored
	sameJSON(t, "undone", want, root.JSON())
	if len(unrestored) > 0 {
		t.Fatalf("said to be unrestored: %q", unrestored)
	}
}

func TestInjectionOnlyAddsAndCanBeUndone(t *testing.T) {
	forAdmitted(t, adding(), func(t trial) {
		root := parse(t, t.got)
		if !holds(root, parse(t, t.sent)) {
			t.Fatalf("something was lost")
		}
		if repeatedVariables(root) > repeatedVariables(parse(t, t.sent))+strings.Count(string(t.sent), `"optional":true`) {
			t.Fatalf("a variable is repeated")
		}
		t.undoes(t.got, t.sent)
	})
}

// repeatedVariables counts the entries that hide an earlier one whatever their sources hold.
func repeatedVariables(root *jsontree.Node) (count int) {
	for _, c := range slices.Concat(root.Get("spec", "containers").Items(), root.Get("spec", "initContainers").Items()) {
		seen := map[string]bool{}
		for _, variable := range c.Get("env").Items() {
			if seen[variable.StrAt("name")] && !strings.Contains(string(variable.JSON()), `"optional":true`) {
				count++
			}
			seen[variable.StrAt("name")] = true
		}
	}
	return count
}

func TestASecondCallChangesNothing(t *testing.T) {
	forAdmitted(t, replacing(), func(t trial) { t.isSettled(t.got) })
}

func TestUndoRestoresAllThatItDoesNotName(t *testing.T) {
	forAdmitted(t, replacing(), func(t trial) {
		root := parse(t, t.got)
		if len(t.injector.Undo(root).Unrestored) == 0 {
			sameJSON(t, "undone", t.sent, root.JSON())
		}
	})
}

func TestOthersAdditionsOutliveASecondCallAndUndo(t *testing.T) {
	forAdmitted(t, adding(), func(t trial) {
		additions := drawAdditions(t.T)
		if appOf(t, t.sent).Get("command") == nil { // Nobody adds a word to a command that is not there.
			additions = slices.DeleteFunc(additions, func(a addition) bool { return a.path == "app command" })
		}
		edited, want := withAdditions(t, t.got, additions), withAdditions(t, t.sent, additions)
		t.undoes(edited, want)

		second, result := admit(t, t.injector, request(t, edited))
		if result.Denial != nil {
			t.Fatalf("the second call is denied: %v", result.Denial)
		}
		t.isSettled(second)
		t.undoes(second, want)
	})
}

func TestAStrippedStatusDoublesNothing(t *testing.T) {
	s := adding()
	s.modes, s.unless = []string{"", "append", "prepend"}, false
	forAdmitted(t, s, func(t trial) { t.isSettled(stripped(t, t.got)) })
}

func TestAdmittedPodsAreNotHarmed(t *testing.T) {
	s := adding()
	s.accepts = ""
	seeded.Check(t, func(t *rapid.T) {
		all := topics()
		f := focus{all["network"], all["finishing"]}
		sent := f.drawPod(t)
		got, _ := admit(t, f.drawTemplates(t, &s).injector(t), request(t, sent))
		before, after := parse(t, sent).Get("spec"), parse(t, got).Get("spec")
		if before.Get("restartPolicy") != nil && after.Get("containers").Len() != before.Get("containers").Len() {
			t.Fatalf("a pod that finishes has got a plain container: %s", got)
		}
		own := portUsers(before)
		for port, count := range portUsers(after) {
			if count > max(1, own[port]) {
				t.Fatalf("%d containers have the port %s: %s", count, port, got)
			}
		}
	})
}

// portUsers counts, for each port, the containers that have it and keep running.
func portUsers(spec *jsontree.Node) map[string]int {
	sidecars := spec.Get("initContainers").Filter(func(c *jsontree.Node) bool { return c.Get("restartPolicy") != nil })
	users := map[string]int{}
	for _, c := range slices.Concat(sidecars.Items(), spec.Get("containers").Items()) {
		ports := map[string]bool{}
		for _, port := range c.Get("ports").Items() {
			ports[port.Get("containerPort").Text()+"/"+cmp.Or(port.StrAt("protocol"), "TCP")] = true
		}
		for port := range ports {
			users[port]++
		}
	}
	return users
}

// Whatever templates do to a debug container, the update must change nothing else, and only fields that it may have.
func TestADebugContainerGetsOnlyWhatItMayHave(t *testing.T) {
	forAdmitted(t, replacing(), func(t trial) {
		sent := patched(t, t.got, toJSON(t, addDebug("command: [sh]")))
		req := request(t, sent)
		req.Operation, req.Subresource, req.Old = "UPDATE", "ephemeralcontainers", parse(t, t.got)
		got, _ := admit(t, t.injector, req)
		allowed := []string{"name", "image", "command", "args", "env", "envFrom", "volumeMounts", "securityContext", "imagePullPolicy"}
		root := parse(t, got)
		if rest := root.Get("spec", "ephemeralContainers").Items()[0].Without(allowed...); rest.Len() > 0 {
			t.Fatalf("the debug container has %s", rest.JSON())
		}
		root.Get("spec").Delete("ephemeralContainers")
		sameJSON(t, "the rest of the spec", at(parse(t, t.got), "spec"), at(root, "spec"))
	})
}

func FuzzStatus(f *testing.F) {
	injector := set{"a": sidecar + "\n" + appendA, "r": required + "metadata: {labels: {of: {{ len .Pod.spec.containers }} }}"}.injector(f)
	injected, _ := admit(f, injector, request(f, pod(f, "", ownA)))
	f.Add(parse(f, injected).Get("metadata", "annotations", statusKey).Str())
	f.Add(`{"v":1,"templates":[{"name":"a","added":{"spec":["hostname"],"apps":[{"in":["app"],"env":[{"key":"A","at":-1,"length":99}]}]}}]}`)
	f.Fuzz(func(t *testing.T, status string) {
		root := parse(t, pod(t, "metadata: {annotations: {a: b}}", ownA))
		root.Get("metadata", "annotations").Set(statusKey, jsontree.String(status))
		got, result := admit(t, injector, request(t, root.JSON()))
		if result.Denial != nil && result.Denial.Reason != "limit" {
			t.Fatalf("denied: %v", result.Denial)
		} else if result.Denial == nil {
			sameJSON(t, "containers", toJSON(t, "[app, side]"), at(parse(t, got), names))
			sameJSON(t, "labels", toJSON(t, "{of: '1'}"), at(parse(t, got), "metadata labels"))
		}
		injector.Undo(root)
	})
}
