{{/* allowedImages as a JSON list of full prefixes that end in a slash, read as the server reads --allowed-images. */}}
{{- define "injector.imagePrefixes" -}}
{{- $prefixes := list -}}
{{- range .Values.allowedImages -}}
  {{- $segments := trimSuffix "/" . | splitList "/" -}}
  {{- if not (regexMatch `^localhost$|[.:A-Z]` (first $segments)) -}}
    {{- $segments = concat (ternary (list "docker.io" "library") (list "docker.io") (eq (len $segments) 1)) $segments -}}
  {{- else if eq (first $segments) "index.docker.io" -}}
    {{- $segments = prepend (rest $segments) "docker.io" -}}
  {{- end -}}
  {{- $prefixes = append $prefixes (printf "%s/" (join "/" $segments)) -}}
{{- end -}}
{{- toJson $prefixes -}}
{{- end -}}

{{/* Fails, as the server would, on an entry such as redis:7, whose number is more likely a tag than a registry's port. */}}
{{- define "injector.checkImagePrefix" -}}
{{- if and (regexMatch `^[^./:]+:[0-9]+$` .) (not (hasPrefix "localhost:" .)) -}}
  {{- $port := splitList ":" . | last | atoi -}}
  {{- if not (or (eq $port 80 443) (and (ge $port 1024) (le $port 65535))) -}}
    {{- fail (printf "allowedImages: %s looks like an image with a tag; leave out the tag, or write %s/ for a registry" . .) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* A CEL list of [what, image] for each image of the pod in the variable that is given. */}}
{{- define "injector.podImages" -}}
{{ . }}.spec.containers.map(c, ['container "' + string(c.name) + '"', string(c.image)]) +
{{ . }}.spec.?initContainers.orValue([]).map(c, ['init container "' + string(c.name) + '"', string(c.image)]) +
{{ . }}.spec.?ephemeralContainers.orValue([]).map(c, ['ephemeral container "' + string(c.name) + '"', string(c.image)]) +
{{ . }}.spec.?volumes.orValue([]).filter(v, has(v.image)).map(v, ['volume "' + string(v.name) + '"', string(v.image.?reference.orValue(''))])
{{- end -}}

{{/* The grammar of a full image reference, as the distribution/reference library has it. */}}
{{- define "injector.referencePattern" -}}
{{- $word := `[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?` -}}
{{- $host := printf `(%s(\.%s)*|\[[a-fA-F0-9:]+\])(:[0-9]+)?` $word $word -}}
{{- $path := `(/[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*)+` -}}
{{- $tag := `(:\w[\w.-]{0,127})?` -}}
{{- $digest := `(@(sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128}))?` -}}
^{{ $host }}{{ $path }}{{ $tag }}{{ $digest }}$
{{- end -}}
