package render

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/seeded"
)

// withNote starts a body in which $x is the pod's annotation note.
const withNote = "{{- $x := .Pod.metadata.annotations.note -}}\n"

func sidecar(fields string) string {
	return withNote + "spec:\n  containers:\n  - name: side\n    image: i\n    " + strings.ReplaceAll(fields, "\n", "\n    ")
}

func TestOnlyThePodsDollarsAreDoubled(t *testing.T) {
	for _, c := range []struct{ printed, note, want string }{
		{`{{ $x }}-$(OWN)`, "$(T)", "$$(T)-$(OWN)"},
		{`{{ $x }}-{{ "$(T)" }}`, "$(T)", "$$(T)-$(T)"},
		{`{{ $x | default "$(OWN)" }}`, "", "$(OWN)"},
		{`{{ $x | default "$(OWN)" }}`, "$$", "$$$$"},
		{`{{ printf "%s-$(own)" $x | upper }}`, "$(t)", "$$(T)-$(OWN)"},
		{`{{ printf "%q $(OWN)" $x }}`, "$(T)\n", `"$$(T)\n" $(OWN)`},
		{`{{ cat "$(OWN)" $x | trimSuffix "!" }}`, "$(T)!", "$(OWN) $$(T)"},
		{`{{ list "$(OWN)" $x "$(A)" | sortAlpha | uniq | join "," }}`, "$(T)", "$(A),$(OWN),$$(T)"},
		{`{{ range splitList " " (print "$(T) " $x) }}<{{ . }}>{{ end }}`, "$(T)", "<$(T)><$$(T)>"},
		{`{{ print "$(T)/" $x | base }}`, "$(T)", "$$(T)"},
		{`{{ replace "@" $x "@-$(OWN)" }}`, "$(T)", "$$(T)-$(OWN)"},
		{`{{ $x | replace "{pod}" "$(OWN)" }}`, "{pod}$(T)", "$(OWN)$$(T)"},
		{`{{ $x | replace "x" "$" }}`, "x(T)", "$$(T)"},
		{`{{ regexFind "[$(A-Z)]+" $x }}`, "a$(T)b", "$$(T)"},
		{`{{ regexReplaceAllLiteral "[^$(A-Z)]" $x "" }}`, "$a(T)", "$$(T)"},
		{`{{ regexReplaceAll "(.+)" $x "$1$1" }}`, "$(T)", "$$(T)$$(T)"},
		{`{{ $x | b64dec }}`, base64.StdEncoding.EncodeToString([]byte("$(T)xx")), "$$(T)xx"},
		{`{{ $x | b64enc }}`, "$(T)", "JChUKQ=="},
		{`{{ (fromJson $x).a }}`, `{"a": "\u0024(T)"}`, "$$(T)"},
		{`{{ range $k, $v := fromYaml $x }}{{ $k }}={{ $v }}{{ end }}`, "$(K): $(V)", "$$(K)=$$(V)"},
		{`{{ fromYaml $x | keys | join "," }}`, "$(K): a", "$$(K)"},
		{`{{ range $k, $_ := dict $x 1 }}{{ $k }}{{ end }}`, "$(T)", "$$(T)"},
		{`{{ dict $x "$(OWN)" | toJson }}`, "$(T)", `{"$$(T)":"$(OWN)"}`},
		{`={{ dict "a" $x "b" "$(OWN)" | toYaml }}`, "$(T)", "=a: $$(T)\nb: $(OWN)"},
		{`{{ (merge (dict "a" $x) (dict "b" "$(OWN)")) | values | join " " }}`, "$(T)", "$$(T) $(OWN)"},
		{`echo {{ $x | quote }} {{ $x | squote }} $(OWN)`, "$(T)", `echo "$$(T)" '$$(T)' $(OWN)`},
		{`{{ include "name" $x | trim }}$(OWN)`, " $(T)", "$$(T)-x$(OWN)"},
		{`{{ include "name" (print $x "$(own)") | upper | trim }}`, "$(t)", "$$(T)$(OWN)-X"},
		{`{{ if and (eq $x "$(T)") (contains "$" $x) (has $x (list "$(T)")) (kindIs "string" $x) }}{{ len $x }}{{ end }}`, "$(T)", "4"},
		{`{{ range $key, $text := .Pod.metadata.annotations }}{{ $text }}{{ end }}`, "$(T)", "$$(T)"},
		{`cost=${{ $x }}`, "(T)", "cost=$$(T)"},
		{`cost=${{ $x }}`, "$(T)", "cost=$$$$(T)"},
		{`$({{ $x }})`, "NAME", "$(NAME)"},
		{`{{ printf "%s" $x }}`, "\u4DC0$(T)\u4DC2", "\u4DC0$$(T)\u4DC2"},
	} {
		body, err := compileAndRender(t.Context(), sidecar("args:\n- "+c.printed), c.note)
		if err != nil {
			t.Errorf("%s: %v", c.printed, err)
			continue
		}
		if got := body.Get("spec", "containers").Items()[0].Get("args").Items()[0].Str(); got != c.want {
			t.Errorf("%s with %q gives %q, want %q", c.printed, c.note, got, c.want)
		}
	}
}

func TestDollarsAreDoubledOnlyWhereTheKubeletExpands(t *testing.T) {
	const fields = `{command: [{{ $x }}], args: {{ list $x | toJson }}, workingDir: {{ $x }},
      env: [{name: A, value: {{ $x }} }], volumeMounts: [{name: v, mountPath: {{ $x }}, subPathExpr: {{ $x }} }],
      livenessProbe: {exec: {command: [{{ $x }}]}}, lifecycle: {preStop: {exec: {command: [{{ $x }}]}}}, wrapCommand: [{{ $x }}]}`
	const want = `{"metadata":{"annotations":{"a":"$"}},"appContainers":[{"command":["$$"],"args":["$$"],"workingDir":"$",` +
		`"env":[{"name":"A","value":"$$"}],"volumeMounts":[{"name":"v","mountPath":"$","subPathExpr":"$$"}],` +
		`"livenessProbe":{"exec":{"command":["$$"]}},"lifecycle":{"preStop":{"exec":{"command":["$"]}}},"wrapCommand":["$$"]}]}`
	text := withNote + "metadata: {annotations: {a: {{ $x }} }}\nappContainers:\n- " + fields
	for accepted, want := range map[string]string{"": want, ruleKubeletExpansion: strings.ReplaceAll(want, "$$", "$")} {
		engine, failure := engineFor(Options{Lint: Lint{Accept: []string{accepted}}}, text)
		if failure != nil {
			t.Fatal(failure)
		}
		body, err := bodyOf(t.Context(), engine, podWith("$"))
		if diff := cmp.Diff(want, string(body.JSON())); diff != "" {
			t.Errorf("accepting %q: %v\n%s", accepted, err, diff)
		}
	}
}

func TestEverySourceIsTracked(t *testing.T) {
	engine := mustCompile(t, sidecar(`args: [{{ .Namespace.annotations.a }}, {{ .ServiceAccount.annotations.a }}, {{ .Params.free }}, {{ first .Params.list }}, {{ .Params.own }}]`))
	in := podWith("")
	in.Namespace.Annotations, in.ServiceAccount.Annotations = map[string]string{"a": "$(N)"}, map[string]string{"a": "$(S)"}
	in.Params, in.FreeParams = map[string]any{"free": "$(P)", "list": []any{"$(L)"}, "own": "$(P)"}, []string{"free", "list"}
	body, err := bodyOf(t.Context(), engine, in)
	if got := string(body.JSON()); !strings.Contains(got, `["$$(N)","$$(S)","$$(P)","$$(L)","$(P)"]`) || in.Params["free"] != "$(P)" {
		t.Errorf("got %s, %v, and the parameters are now %v", got, err, in.Params)
	}
}

func TestAnOwnersNameIsThePodsText(t *testing.T) {
	engine := mustCompile(t, sidecar(`args: [{{ .Workload.kind }}, {{ .Workload.name }}, {{ (first .Pod.metadata.ownerReferences).name }}]`))
	in := podWith("")
	in.Workload = Workload{Kind: "$(K)", Name: "$(N)"}
	owner := jsontree.Object(jsontree.String("$(O)").As("name"))
	in.Object = in.Object.With("metadata", in.Object.Get("metadata").With("ownerReferences", jsontree.Array(owner)))
	body, err := bodyOf(t.Context(), engine, in)
	if got := string(body.JSON()); !strings.Contains(got, `["$$(K)","$$(N)","$$(O)"]`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAPodsTextAddsNoCommandAndNoPair(t *testing.T) {
	const script, pair = "a shell's script", "would add an item to ATTRS"
	pairs := func(text string) string {
		return withNote + "appContainers: [{env: [{name: ATTRS, mode: pairs, value: " + text + "}]}]"
	}
	for _, c := range []struct{ body, note, want string }{
		{sidecar(`command: [sh, -c, "ship {{ $x }}"]`), "a; rm -r /", script},
		{sidecar(`command: [sh, -c, "ship {{ $x }} > $HOME/out"]`), "a-b_c./:=,@%+9", ""},
		{sidecar(`command: [sh, -c, {{ printf "ship %s; sleep 1" $x }}]`), "a:b", ""},
		{sidecar(`command: [sh, -c, "ship {{ $x | quote }}"]`), "`id`", script},
		{sidecar(`command: [sh, -c, "ship {{ $x | b64enc }}"]`), "a; b", ""},
		{sidecar(`command: [sh, -c, "ship {{ $x | replace "," " " }}"]`), "a,b", ""},
		{sidecar(`command: [sh, -c, {{ $x }}, name]`), "-x;id", script},
		{sidecar("command: [/tini, --, /bin/bash, -euo, pipefail, -c]\nargs: [\"ship {{ $x }}\"]"), "a b", script},
		{sidecar(`args: [-ec, "ship {{ $x }}"]`), "a b", script},
		{sidecar(`args: [-c, "ship\n{{ $x }}"]`), "a b", script},
		{sidecar(`args: [-c, "/etc/{{ $x }}"]`), "a b", ""},
		{sidecar(`command: [su, app, -c, "ship {{ $x }}"]`), "a b", script},
		{sidecar(`command: [flock, /lock, -c, ship, {{ $x }}]`), "a b", ""},
		{sidecar(`command: [flock, /lock, sh, -ec, "ship {{ $x }}"]`), "a b", script},
		{sidecar(`command: [pwsh, -NoLogo, -Command, ship, {{ $x }}]`), "a b", script},
		{sidecar(`command: [pwsh, -File, ship.ps1, {{ $x }}]`), "a b", ""},
		{sidecar(`command: ['C:\Windows\CMD.exe', /S, /C, ship, {{ $x }}]`), "a&b", script},
		{sidecar(`command: [ship, -c, "a {{ $x }}"]`), "a b", ""},
		{sidecar(`command: [sh, -c, 'ship "$1"', name, {{ $x }}]`), "a b", ""},
		{sidecar(`lifecycle: {preStop: {exec: {command: [sh, -c, "stop {{ $x }}"]}}}`), "a\nb", script},
		{sidecar(`readinessProbe: {exec: {command: [ash, -c, "test {{ $x }}"]}}`), "é", script},
		{sidecar("env: [{name: A, value: {{ $x }} }]\ncommand: [sh, -c, 'ship \"$A\" $$(A)']"), "a; b", ""},
		{sidecar("env: [{name: A, value: {{ $x }} }, {name: B, value: $(A)}]\ncommand: [sh, -c, 'ship $(B)']"), "a; b", script},
		{withNote + `appContainers: [{wrapCommand: [sh, -c, "{{ $x }} $@", name]}]`, "a b", script},
		{sidecar(`command: [sh, -c, '. /env; exec "$@"', --, sh, -c, "ship {{ $x }}"]`), "a; b", script},
		{sidecar(`command: [flock, /lock, -c, ship, sh, {{ $x }}]`), "a b", ""},
		{withNote + `appContainers: [{wrapCommand: [sh, -c, 'exec "$@"', sh], command: [bash, -c, "ship {{ $x }}"]}]`, "a; b", script},
		{withNote + `appContainers: [{wrapCommand: [sh, -c, 'exec "$@"', sh], command: [ship, -c, {{ $x }}]}]`, "a; b", ""},
		{withNote + `appContainers: [{env: [{name: A, value: {{ $x }} }]}, {names: [app], wrapCommand: [sh, -c, 'ship $(A)']}]`, "a; b", script},
		{withNote + `appContainers: [{env: [{name: B, value: $(A)}], command: [sh, -c, 'ship $(B)']}, {env: [{name: A, value: {{ $x }} }]}]`, "a; b", script},
		{sidecar(`files: [{path: /run.sh, content: "ship {{ $x }}"}]`), "a b", script},
		{sidecar(`files: [{path: /run, content: "#!/usr/bin/env bash\nship {{ $x }}"}]`), "a b", script},
		{sidecar(`files: [{path: /app.conf, content: "name {{ $x }}"}]`), "a b", ""},

		{pairs(`"team={{ $x }},tier=web"`), "a,tier=gold", pair},
		{pairs(`"{{ $x }}=a"`), "tier=gold,b", pair},
		{pairs(`"team={{ $x }},tier=web"`), "a=b c", ""},
		{pairs(`{{ printf "team=%s,tier=web" $x }} `), "a b", ""},
		{pairs(`"{{ $x }},tier=web"`), "a=b,c=d", ""},
		{pairs(`"tier=web, {{ $x }} , zone=a"`), "a=b,c=d", ""},
		{pairs(`"team= {{ $x }}"`), "a,tier=gold", pair},
		{pairs(`"team=$(T)"}]}, {env: [{name: T, value: "{{ $x }}"`), "a,tier=gold", pair},
		{pairs(`"team={{ $x }}", separator: ;`), "a,b", ""},
		{pairs(`"team={{ $x }}", separator: /`), "a/b", pair},
		{pairs(`"team=$(T)"}, {name: T, value: "{{ $x }}"`), "a,tier=gold", pair},
		{pairs(`"$(T),tier=web"}, {name: T, value: "{{ $x }}"`), "a=b,c=d", ""},
		{pairs(`"{{ $x }}"}, {name: T, value: "{{ $x }}"`), "a=$(T),c=d", ""},
	} {
		_, err := bodyOf(t.Context(), mustCompile(t, c.body), podWith(c.note))
		isRefused := err != nil && strings.Contains(err.Error(), c.want) && strings.Contains(err.Error(), `the pod's annotation "note"`)
		if (c.want == "" && err != nil) || (c.want != "" && !isRefused) {
			t.Errorf("%s\nwith %q gives %v, want %q", c.body, c.note, err, c.want)
		}
	}
}

// expand does what the kubelet does to a container's arguments, where every variable is set.
func expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		return "SECRET"
	})
}

func TestNoChainOfFunctionsLetsTheKubeletExpandAPodsText(t *testing.T) {
	steps := rapid.SampledFrom([]string{
		`upper`, `trim`, `quote`, `toJson`, `toYaml`, `nospace`, `snakecase`, `base`, `b64enc | b64dec`, `trunc 9`, `repeat 2`, `indent 1`,
		`printf "a%sb"`, `printf "%8s"`, `cat "c"`, `replace "a" ""`, `trimAll "a"`, `splitList "a" | join ""`, `list | toJson | fromJson | first`,
		`include "name"`, `default "d"`, `dict "k" | toYaml | fromYaml | values | first`, `toString`, `wrap 3`,
	})
	pieces := rapid.SampledFrom([]string{"$", "$", "(", ")", "$(T)", "a", " ", "\u4DC0", "\u4DC2"})
	seeded.Check(t, func(t *rapid.T) {
		action := "{{ $x | " + strings.Join(rapid.SliceOfN(steps, 1, 4).Draw(t, "functions"), " | ") + " }}"
		note := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "note"), "")
		body, err := compileAndRender(t.Context(), sidecar("workingDir: ="+action+"\nargs: [="+action+"]"), note)
		if err != nil {
			t.Fatal(err)
		}
		side := body.Get("spec", "containers").Items()[0]
		if got, want := expand(side.Get("args").Items()[0].Str()), side.StrAt("workingDir"); got != want {
			t.Fatalf("the program gets %q, want %q", got, want)
		}
	})
}
