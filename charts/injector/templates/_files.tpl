{{/*
Every file of the template set, as a JSON object of file name to text. The ConfigMap and
_required.tpl both read it, so a new source of templates is added here and nowhere else.
*/}}
{{- define "injector.files" -}}
{{- $files := include "injector.recipes" . | fromJson -}}
{{- range $name, $template := .Values.templates -}}
  {{- if not (kindIs "invalid" $template) -}}
    {{- $file := printf "%s.yaml" $name -}}
    {{- if hasKey $files $file -}}
      {{- fail (printf "templates.%s has the name of a recipe that is switched on; rename the template" $name) -}}
    {{- end -}}
    {{- $_ := set $files $file (include "injector.template" (list $name $template (get ($.Values.templateValues | default dict) $name))) -}}
  {{- end -}}
{{- end -}}
{{- range $name, $values := .Values.templateValues -}}
  {{- if and $values (not (hasKey ($.Values.templates | default dict) $name)) (not (hasKey ($.Values.recipes | default dict) $name)) -}}
    {{- fail (printf "templateValues.%s: neither templates nor recipes has that name" $name) -}}
  {{- end -}}
{{- end -}}
{{- with .Values.sharedValues -}}
  {{- $_ := set $files "_values.yaml" (include "injector.text" (list "sharedValues" .)) -}}
{{- end -}}
{{- with .Values.helpers -}}
  {{- $_ := set $files "_helpers.tpl" (include "injector.text" (list "helpers" .)) -}}
{{- end -}}
{{- toJson $files -}}
{{- end -}}

{{/*
The text of a template, from (list NAME TEMPLATE VALUES), where VALUES is its entry of templateValues. A file's text is not
taken apart, since Helm would change its values, as from 1.10 to 1.1. So a template gets a second document, which the server lays over the first.
*/}}
{{- define "injector.template" -}}
{{- $path := printf "templates.%s" (first .) -}}
{{- $text := include "injector.text" (list $path (index . 1)) -}}
{{- with last . -}}
  {{- trimSuffix "\n" $text -}}
  {{- "\n---\n" -}}
  {{- include "injector.text" (list (printf "templateValues.%s" (first $)) (dict "values" .)) -}}
{{- else -}}
  {{- $text -}}
{{- end -}}
{{- end -}}

{{/* From (list BASE OVER), edits BASE as Helm does for a later values file: maps merge, and anything else, null too, replaces. */}}
{{- define "injector.layer" -}}
{{- $base := first . -}}
{{- range $key, $over := last . -}}
  {{- if and (kindIs "map" (get $base $key)) (kindIs "map" $over) -}}
    {{- include "injector.layer" (list (get $base $key) $over) -}}
  {{- else -}}
    {{- $_ := set $base $key $over -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* The text of a file, from (list PATH VALUE): a string as it is, a map as YAML. PATH is for messages. */}}
{{- define "injector.text" -}}
{{- $path := first . -}}
{{- $value := last . -}}
{{- if kindIs "string" $value -}}
  {{- if or (contains "\x00" $value) (ne $value (first (list $value | toJson | fromJsonArray))) -}}
    {{- fail (printf "%s is not UTF-8 text; save the file as UTF-8" $path) -}}
  {{- end -}}
  {{- $value -}}
{{- else -}}
  {{- include "injector.checkNumbers" . -}}
  {{- toYaml $value | required (printf "%s holds a control character that Helm cannot write as YAML; pass it with --set-file" $path) -}}
  {{- "\n" -}}
{{- end -}}
{{- end -}}

{{/* Helm reads the numbers of a values file as float64, which from 2^53 on has already lost digits. */}}
{{- define "injector.checkNumbers" -}}
{{- $path := first . -}}
{{- $value := last . -}}
{{- if or (kindIs "map" $value) (kindIs "slice" $value) -}}
  {{- range $key, $item := $value -}}
    {{- include "injector.checkNumbers" (list (printf "%s.%v" $path $key) $item) -}}
  {{- end -}}
{{- else if kindIs "float64" $value -}}
  {{- if or (ge $value 9007199254740992.0) (le $value -9007199254740992.0) -}}
    {{- fail (printf "%s is too large for Helm to keep its digits; put it in quotes" $path) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/*
A text as a YAML scalar that reads back byte for byte: a block where one can hold it, else quoted.
Helm deletes "<no value>" from its output, so that is escaped.
*/}}
{{- define "injector.scalar" -}}
{{- if and (regexMatch `^[\t\n -~\pL\pN\pP]*[!-~] *\n$` .) (not (contains "<no value>" .)) -}}
|2
{{ trimSuffix "\n" . | indent 4 }}
{{- else -}}
{{ printf "%q" . | replace "<no value>" `\x3cno value>` }}
{{- end -}}
{{- end -}}

{{/* The data of a ConfigMap of the templates. It goes first: Helm trims the end of a document, which would cut into the last text. */}}
{{- define "injector.data" -}}
{{- with include "injector.files" . | fromJson -}}
data:
  {{- if include "injector.recipes" $ | fromJson }}
  {{- /* See _upgrade.tpl. */}}
  {{ include "injector.versionGuard" $ }}
  {{- end }}
  {{- range $file, $text := . }}
  {{ $file }}: {{ include "injector.scalar" $text }}
  {{- end }}
{{- end -}}
{{- end -}}
