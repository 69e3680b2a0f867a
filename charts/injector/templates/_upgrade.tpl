{{/*
An upgrade whose templates are refused must not relax the webhooks, since the old templates are
still served. upgrade-check.yaml sees to that, and this file to the case that it cannot judge:
replicas that are older than the templates.
*/}}

{{/* What tells one build of the server from another. Replicas get it as --release. */}}
{{- define "injector.release" -}}
{{- with .Values.image }}{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}{{ end -}}
{{- end -}}

{{/*
The release that the templates are for. Replicas of another admit them even if they cannot load them,
or no upgrade could bring a new feature and its first use together. That would also admit
"requierd: true", so an upgrade that ends the last required template names no release and gets no such trust.
*/}}
{{- define "injector.templatesRelease" -}}
{{- $stored := lookup "v1" "ConfigMap" .Release.Namespace (printf "%s-templates" (include "injector.name" .)) -}}
{{- $wasRequired := include "injector.anyRequired" ($stored.data | default dict) -}}
{{- $isRequired := or .Values.webhook.externalRequiredTemplates (include "injector.anyRequired" (include "injector.files" . | fromJson)) -}}
{{- if or $isRequired (not $wasRequired) }}{{ include "injector.release" . }}{{ end -}}
{{- end -}}

{{/*
An entry for the ConfigMap's data, beside the recipes. A replica that is older than the recipes goes on with
the versions that it has loaded. But if it restarts during the upgrade it has none, and would turn ready
and deny each pod that asks for one. To such a replica this file is an error that keeps it unready.
This version passes over the file by its name, templates.VersionGuard: change both when recipes need more.
*/}}
{{- define "injector.versionGuard" -}}
_needs-injector-0.2.yaml: "# The recipes here need injector 0.2. This file keeps an older server from starting with them.\n"
{{- end -}}
