package e2e

// The cases of the differential test are put together from the pieces in
// testdata/validity.txtar. A pod and its templates draw on the same one or two
// subjects, so that they often disagree.

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// A validityCase is a pod that asks for one or two templates.
type validityCase struct {
	name string
	// debug is a container that is added to the pod once it exists.
	pod, debug *jsontree.Node
	templates  files
}

func (c validityCase) String() string {
	lines := []string{"pod: " + string(c.pod.JSON())}
	for name, template := range c.templates {
		lines = append(lines, name+": "+template)
	}
	return strings.Join(lines, "\n")
}

// A caseMaker makes one case.
type caseMaker struct {
	t      *testing.T
	random *rand.Rand
	pieces []string
	// mistakes is how often a choice that has a wrong answer gets one.
	mistakes float64
}

func makeValidityCases(t *testing.T, seed uint64, count int) []validityCase {
	t.Helper()
	subjects := txtar.Parse([]byte(readFile(t, "e2e/testdata/validity.txtar"))).Files
	cases := make([]validityCase, count)
	for i := range cases {
		m := caseMaker{t: t, random: rand.New(rand.NewPCG(seed, uint64(i)))}
		m.pieces = slices.Collect(strings.Lines(string(subjects[i%len(subjects)].Data)))
		if m.chance(0.25) {
			m.pieces = slices.AppendSeq(m.pieces, strings.Lines(string(subjects[m.random.IntN(len(subjects))].Data)))
		}
		cases[i] = m.makeCase(fmt.Sprint("case", i))
	}
	return cases
}

func (m *caseMaker) chance(of float64) bool { return m.random.Float64() < of }

func (m *caseMaker) makeCase(name string) validityCase {
	made := validityCase{name: name, pod: m.pod(), debug: m.parse("{name: debug, image: example.com/debug:1}"), templates: files{}}
	join(made.debug, m.draw(0.1, "container").Get("container"))
	if m.chance(0.5) {
		m.mistakes = 0.25
	}
	names := []string{name + "a"}
	if m.chance(0.25) {
		names = append(names, name+"b")
	}
	for i, name := range names {
		made.templates[name+".yaml"] = m.template(fmt.Sprint("side", i))
	}
	join(made.pod, m.parse(fmt.Sprintf("metadata: {annotations: {sidecar.injector/templates: %q}}", strings.Join(names, ","))))
	return made
}

func (m *caseMaker) pod() *jsontree.Node {
	pod := m.parse(`{apiVersion: v1, kind: Pod, metadata: {<name: fixed|generateName: app->}, spec: {serviceAccountName: default,
		volumes: [{name: data, emptyDir: {}}, {name: disk, persistentVolumeClaim: {claimName: disk}}]}}`)
	join(pod, m.draw(0.3, "metadata", "spec"))
	m.addContainer(pod, "containers", "name: app")
	if m.chance(0.2) {
		m.addContainer(pod, "containers", "name: worker")
	}
	if m.chance(0.2) {
		m.addContainer(pod, "initContainers", "<name: setup|name: mesh, restartPolicy: Always>")
	}
	return pod
}

func (m *caseMaker) addContainer(to *jsontree.Node, list, fields string) {
	container := m.parse("{" + fields + ", image: example.com/image:1}")
	join(container, m.draw(0.3, "container").Get("container"))
	join(to, jsontree.Object(jsontree.Object(jsontree.Array(container).As(list)).As("spec")))
}

func (m *caseMaker) template(container string) string {
	body := m.parse("metadata: {labels: {" + container + ": injected}}")
	join(body, m.draw(0.3, "metadata", "spec"))
	switch {
	case m.chance(0.25):
		m.addContainer(body, "containers", "name: "+container+"<||, restartPolicy: Never>")
	case m.chance(0.35):
		m.addContainer(body, "initContainers", "name: "+container+"<|, restartPolicy: Always>")
	}
	edit := jsontree.Object()
	for _, part := range m.draw(0.25, "container", "edit").Items() {
		join(edit, part)
	}
	header := m.parse("{apply: onRequest, override: [], match: {hostNetwork: true, os: [linux, windows]}}")
	if m.chance(0.7) { // Otherwise harm ends many cases before the API server is asked.
		join(header, m.parse("lint: {accept: [port-conflict, hidden-mount<|, plain-sidecar>]}"))
	}
	m.override(header, "spec", body.Get("spec"))
	m.override(header, "appContainers", edit)
	if edit.Len() > 0 {
		join(edit, m.parse("{<|include: [debug]|names: [app]|include: [init, debug]|include: [init, injected, debug]>}"))
		body.Set("appContainers", jsontree.Array(edit))
	}
	if body.Get("spec", "affinity") != nil && header.Get("override").Len() == 0 && m.chance(0.7) {
		join(header, m.parse("combine: [spec.affinity]"))
	}
	if m.mistakes > 0 && m.chance(0.3) {
		m.damage(body)
	}
	// As YAML, since JSON's "}}" and "{{" are a template's delimiters.
	text, err := yaml.JSONToYAML(body.JSON())
	must(m.t, err)
	header.Set("template", jsontree.String(string(text)))
	return string(header.JSON())
}

// damage takes out or spoils one value, to make the mistakes that the pieces' author did not think of.
func (m *caseMaker) damage(body *jsontree.Node) {
	type place struct{ parent, value *jsontree.Node }
	var places []place
	var visit func(parent *jsontree.Node)
	visit = func(parent *jsontree.Node) {
		for _, value := range parent.Items() {
			places = append(places, place{parent, value})
			visit(value)
		}
	}
	visit(body.Get("spec"))
	visit(body.Get("appContainers"))
	if len(places) == 0 {
		return
	}
	at := places[m.random.IntN(len(places))]
	spoilt := map[jsontree.Kind]string{
		jsontree.KindString: `<""|"Not valid!"|/a/../b|"-1"|` + strings.Repeat("a", 254) + ">",
		jsontree.KindNumber: "<-1|0|65536|2147483647>",
		jsontree.KindBool:   "<true|false>",
		jsontree.KindArray:  "[]",
		jsontree.KindObject: "{}",
	}[at.value.Kind()]
	if m.chance(0.3) {
		at.parent.Remove(at.value)
		return
	}
	at.parent.Replace(at.value, m.parse(spoilt).As(at.value.Key()))
}

// override names some of the fields that a part of the body sets.
func (m *caseMaker) override(header *jsontree.Node, prefix string, part *jsontree.Node) {
	paths := header.Get("override")
	for _, field := range part.Items() {
		path := prefix + "." + field.Key()
		if podspec.CheckOverride(path) == "" && m.chance(0.4) {
			paths.Insert(paths.Len(), jsontree.String(path))
		}
	}
}

// draw joins some of the pieces of these kinds.
func (m *caseMaker) draw(share float64, kinds ...string) *jsontree.Node {
	drawn := jsontree.Object()
	for _, piece := range m.pieces {
		kind, _, _ := strings.Cut(piece, ":")
		if slices.Contains(kinds, kind) && m.chance(share) {
			join(drawn, m.parse(piece))
		}
	}
	return drawn
}

var innermostChoice = regexp.MustCompile(`<[^<>]*>`)

// parse makes a piece's choices and reads it.
func (m *caseMaker) parse(piece string) *jsontree.Node {
	for innermostChoice.MatchString(piece) {
		piece = innermostChoice.ReplaceAllStringFunc(piece, m.choose)
	}
	data, err := yaml.YAMLToJSON([]byte(piece))
	if err != nil {
		m.t.Fatalf("%s: %v", piece, err)
	}
	node, err := jsontree.Parse(data, nil)
	must(m.t, err)
	return node
}

func (m *caseMaker) choose(choice string) string {
	var right, wrong []string
	for answer := range strings.SplitSeq(choice[1:len(choice)-1], "|") {
		answer, isWrong := strings.CutPrefix(answer, "!")
		if isWrong {
			wrong = append(wrong, answer)
		} else {
			right = append(right, answer)
		}
	}
	if len(wrong) > 0 && m.chance(m.mistakes) {
		return wrong[m.random.IntN(len(wrong))]
	}
	return right[m.random.IntN(len(right))]
}

// join adds one object to another, to every depth. Lists grow, and a scalar stays.
func join(into, from *jsontree.Node) {
	for _, member := range from.Items() {
		have := into.Get(member.Key())
		switch {
		case have == nil:
			into.Set(member.Key(), member.Copy())
		case have.Kind() == jsontree.KindObject:
			join(have, member)
		case have.Kind() == jsontree.KindArray:
			for _, item := range member.Items() {
				have.Insert(have.Len(), item.Copy())
			}
		}
	}
}
