{{/*
CEL that finds unknown fields, and those that need a value and have none. It gives a text that names them, which is
empty if there are none. The CRDs keep both, because the server would otherwise drop them in silence, and a CRD's own
rules can see neither.

Takes (list ROOT RESOURCE).
*/}}
{{- define "killick.fields.ofKind" -}}
{{- $plural := index . 1 }}
{{- range splitList "\n---\n" ((index . 0).Files.Get "generated/crds.yaml") }}
{{- if contains (printf "name: %s.killick.dev\n" $plural) . }}
{{- $spec := (first (fromYaml .).spec.versions).schema.openAPIV3Schema.properties.spec }}
{{- $fields := dict "apiVersion" dict "kind" dict "metadata" dict "status" dict "spec" $spec }}
{{- include "killick.fields" (list "dyn(object)" "" (dict "x-kubernetes-preserve-unknown-fields" true "properties" $fields)) }}
{{- with include "killick.fields.blank" $spec | trimPrefix "|" }} + {{ include "killick.fields.applied" . }}{{ end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list VALUE PATH SCHEMA), where VALUE is CEL. It is empty for a schema with nothing to check. */}}
{{- define "killick.fields" -}}
{{- $value := index . 0 }}
{{- $path := index . 1 }}
{{- $schema := index . 2 }}
{{- $prefix := ternary "" (print $path ".") (empty $path) }}
{{- $parts := list }}
{{- if get $schema "x-kubernetes-preserve-unknown-fields" }}
  {{- $known := keys (default dict $schema.properties) | sortAlpha | toJson }}
  {{- $parts = append $parts (printf "%s.map(k, !(k in %s), '%s' + k + ': unknown field; ').join('')" $value $known $prefix) }}
{{- end }}
{{- if and $schema.additionalProperties $schema.additionalProperties.nullable }}
  {{- $parts = append $parts (printf "%s.map(k, %s[k] == null, '%s' + k + ': has no value; ').join('')" $value $value $prefix) }}
{{- end }}
{{- with $schema.items }}
  {{- $item := printf "item%d" (len (splitList "[]" $path)) }}
  {{- with include "killick.fields" (list $item (print $path "[]") .) }}
    {{- $parts = append $parts (printf "%s.map(%s, %s).join('')" $value $item .) }}
  {{- end }}
{{- end }}
{{- range $name, $field := $schema.properties }}
  {{- $inner := printf "%s.%s" $value $name }}
  {{- $check := include "killick.fields" (list $inner (print $prefix $name) $field) }}
  {{- if $field.nullable }}
    {{- $check = printf "%s == null ? '%s%s: has no value; ' : %s" $inner $prefix $name (default "''" $check) }}
  {{- end }}
  {{- with $check }}
    {{- $parts = append $parts (printf "(!('%s' in %s) ? '' : %s)" $name $value .) }}
  {{- end }}
{{- end }}
{{- join " + " $parts }}
{{- end }}

{{/*
`kubectl apply` takes the nulls out of what it sends, but not out of its copy of the manifest. Takes a regular
expression for them. A copy that has not changed is of an earlier apply, and says nothing of this request.
*/}}
{{- define "killick.fields.applied" -}}
{{- $copy := "metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')" -}}
(request.operation == 'UPDATE' && object.{{ $copy }} == oldObject.{{ $copy }} ? '' : {{/*
*/}}object.{{ $copy }}.findAll('{{ . }}').map(found, found + ' has no value; ').join(''))
{{- end }}

{{/* Takes a schema. Gives a pattern, after a |, for the JSON of each field that needs a value and has none. */}}
{{- define "killick.fields.blank" -}}
{{- with .items }}{{ include "killick.fields.blank" . }}{{ end }}
{{- range $name, $field := .properties }}
  {{- if $field.nullable }}|"{{ $name }}":null{{ end }}
  {{- if and $field.additionalProperties $field.additionalProperties.nullable }}|"{{ $name }}":[{][^{}]*:null{{ end }}
  {{- include "killick.fields.blank" $field }}
{{- end }}
{{- end }}
