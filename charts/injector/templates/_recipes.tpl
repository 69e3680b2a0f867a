{{/* The recipes that are switched on, as a JSON object of file name to text. internal/source/recipes.go must give the same bytes. */}}
{{- define "injector.recipes" -}}
{{- $files := dict -}}
{{- range $name, $given := .Values.recipes -}}
  {{- $text := $.Files.Get (printf "recipes/%s.yaml" $name) -}}
  {{- if not $text -}}
    {{- $names := list -}}
    {{- range $path, $_ := $.Files.Glob "recipes/*.yaml" }}{{ $names = append $names (base $path | trimSuffix ".yaml") }}{{ end -}}
    {{- fail (printf "recipes: no recipe is named %q (there are: %s)" $name (join ", " $names)) -}}
  {{- end -}}
  {{- $changes := ternary $given (dict "enabled" (not (not $given))) (kindIs "map" $given) | deepCopy -}}
  {{- if ne (toString $changes.enabled) "false" -}}
    {{- with get ($.Values.templateValues | default dict) $name -}}
      {{- include "injector.layer" (list $changes (dict "values" (deepCopy .))) -}}
    {{- end -}}
    {{- /* An entry of unset, such as securityContext.runAsUser, stands for a null there. */ -}}
    {{- range $changes.unset -}}
      {{- $null := first (list nil) -}}
      {{- range splitList "." . | reverse }}{{ $null = dict . $null }}{{ end -}}
      {{- include "injector.layer" (list $changes (dict "values" $null)) -}}
    {{- end -}}
    {{- $changes = omit $changes "enabled" "unset" -}}
    {{- include "injector.fitRecipe" (list $ $name $changes) -}}
    {{- $recipe := fromYaml $text -}}
    {{- include "injector.adjustRecipe" (list $name $recipe $changes) -}}
    {{- $_ := set $files (printf "%s.yaml" $name) (include "injector.text" (list (printf "recipes.%s" $name) (ternary $text $recipe (empty $changes)))) -}}
  {{- end -}}
{{- end -}}
{{- toJson $files -}}
{{- end -}}

{{/*
From (list ROOT NAME CHANGES), edits CHANGES to suit the cluster. Kubernetes 1.29 drops a hook's sleep
and then refuses the pod for its empty hook. This is the one step that the command line cannot repeat.
*/}}
{{- define "injector.fitRecipe" -}}
{{- $name := index . 1 -}}
{{- $changes := index . 2 -}}
{{- if semverCompare "<1.30.0-0" (first .).Capabilities.KubeVersion.Version -}}
  {{- if eq $name "graceful-shutdown" -}}
    {{- fail "recipes.graceful-shutdown needs Kubernetes 1.30 or later, where a preStop hook can sleep" -}}
  {{- else if eq $name "fluent-bit" -}}
    {{- $_ := set $changes "values" (set ($changes.values | default dict) "stopDelaySeconds" 0) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* Lays changes over a recipe, from (list NAME RECIPE CHANGES). A bare value under params is a new default. */}}
{{- define "injector.adjustRecipe" -}}
{{- $name := index . 0 -}}
{{- $recipe := index . 1 -}}
{{- $changes := index . 2 -}}
{{- range $section := list "params" "values" -}}
  {{- $known := get $recipe $section | default dict -}}
  {{- $given := get $changes $section | default dict -}}
  {{- range $key, $value := $given -}}
    {{- if not (hasKey $known $key) -}}
      {{- $otherSection := ternary "values" "params" (eq $section "params") -}}
      {{- $hint := printf "there are: %s" (keys $known | sortAlpha | join ", " | default "none") -}}
      {{- if hasKey (get $recipe $otherSection | default dict) $key -}}
        {{- $hint = printf "set it under the recipe's %s" $otherSection -}}
      {{- end -}}
      {{- fail (printf "recipes.%s.%s.%s is unknown; %s" $name $section $key $hint) -}}
    {{- end -}}
    {{- if and (eq $section "params") (not (kindIs "map" $value)) -}}
      {{- $_ := set $given $key (dict "default" $value) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- include "injector.overlay" (list $recipe $changes) -}}
{{- include "injector.removeValues" (list $recipe.values $changes.values true) -}}
{{- range $key, $param := $recipe.params -}}
  {{- if and (ne (toString $recipe.apply) "onRequest") $param.required (kindIs "invalid" $param.default) -}}
    {{- fail (printf "recipes.%s applies to every pod, so it needs params.%s" $name $key) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* From (list BASE CHANGES), edits BASE: maps merge, anything else is replaced, and null is passed over. */}}
{{- define "injector.overlay" -}}
{{- $base := first . -}}
{{- range $key, $change := last . -}}
  {{- if and (kindIs "map" (get $base $key)) (kindIs "map" $change) -}}
    {{- include "injector.overlay" (list (get $base $key) $change) -}}
  {{- else if not (kindIs "invalid" $change) -}}
    {{- $_ := set $base $key $change -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/*
From (list VALUES CHANGES IS-TOP), takes out of VALUES what is null in CHANGES. At the top a map or a
list is emptied instead, since a recipe prints those whole and a missing value cannot be printed.
*/}}
{{- define "injector.removeValues" -}}
{{- $values := first . -}}
{{- $isTop := last . -}}
{{- range $key, $change := index . 1 -}}
  {{- $value := get $values $key -}}
  {{- if kindIs "map" $change -}}
    {{- include "injector.removeValues" (list $value $change false) -}}
  {{- else if kindIs "invalid" $change -}}
    {{- if and $isTop (kindIs "map" $value) -}}
      {{- $_ := set $values $key dict -}}
    {{- else if and $isTop (kindIs "slice" $value) -}}
      {{- $_ := set $values $key list -}}
    {{- else -}}
      {{- $_ := unset $values $key -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end -}}
