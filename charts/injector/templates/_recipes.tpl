{{/* The recipes that are switched on, as a JSON object of file name to text. */}}
{{- define "injector.recipes" -}}
{}
{{- end -}}
