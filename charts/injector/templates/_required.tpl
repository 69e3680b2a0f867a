{{/*
While no template is required, the webhooks let a pod opt out without asking the server. So the chart
must know whether one is, and it errs on the side of enforcement.

Suppose that "required: true" is mistyped as "requierd: true". The server refuses that ConfigMap and
goes on serving the required template. Argo CD runs no hook that would stop the rest of the release,
so the webhooks must stay as they are too.
*/}}

{{/* "true" if the webhooks must allow for a required template. */}}
{{- define "injector.required" -}}
{{- $files := include "injector.files" . | fromJson -}}
{{- if or .Values.webhook.externalRequiredTemplates (include "injector.anyRequired" $files) (include "injector.anyUnclear" $files) }}true{{ end -}}
{{- end -}}

{{/* A file's text without the empty documents before its first key, at which Helm's reader would stop. */}}
{{- define "injector.header" -}}
{{- regexReplaceAll `\A\x{FEFF}?((---)?[ \t]*(#.*)?\r?\n)+` . "" -}}
{{- end -}}

{{/* "true" if one of these files, by name, says plainly that it is required. */}}
{{- define "injector.anyRequired" -}}
{{- $found := false -}}
{{- range omit . "_values.yaml" "_helpers.tpl" -}}
  {{- if has (toString (include "injector.header" . | fromYaml).required | lower) (list "true" "yes" "y" "on") }}{{ $found = true }}{{ end -}}
{{- end -}}
{{- if $found }}true{{ end -}}
{{- end -}}

{{/*
"true" if one of these files, by name, has a header that the chart cannot be sure of. Helm's YAML reader
is not the server's: it reads only the first document, and lets a merge key or a repeated key beat
an earlier key. A text that it cannot read gives a map with the key Error.
*/}}
{{- define "injector.anyUnclear" -}}
{{- $found := false -}}
{{- $known := include "injector.headerKeys" . | fromYamlArray -}}
{{- range omit . "_values.yaml" "_helpers.tpl" -}}
  {{- $header := include "injector.header" . | fromYaml -}}
  {{- if not (hasKey $header "template") }}{{ $found = true }}{{ end -}}
  {{- range keys $header -}}
    {{- if not (has . $known) }}{{ $found = true }}{{ end -}}
  {{- end -}}
  {{- $isWord := has (toString $header.required | lower) (list "<nil>" "true" "yes" "y" "on" "false" "no" "n" "off") -}}
  {{- $isHidden := gt (len (regexFindAll `(?m)^required *:` . 2)) (ternary 1 0 (hasKey $header "required")) -}}
  {{- $isMerged := and (hasKey $header "required") (regexMatch `<< *:` .) -}}
  {{- if or (not $isWord) $isHidden $isMerged }}{{ $found = true }}{{ end -}}
{{- end -}}
{{- if $found }}true{{ end -}}
{{- end -}}
