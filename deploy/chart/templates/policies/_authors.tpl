{{/*
The policy for the authors of one kind. Takes (list ROOT GROUP RESOURCE FIELDS RULES): a change to one of FIELDS is
checked, and RULES is the name of a template that lists {when, allowed, must}. `allowed` may ask the authorizer twice
at most: a third time exceeds the cost limit of an expression.

It covers the objects of every instance, so that none can be written unchecked for an instance that is installed later.
*/}}
{{- define "killick.authors" -}}
{{- $name := printf "authors-of-%s.%s" (index . 2) (index . 1) }}
{{- $values := (index . 0).Values }}
{{- if eq (index . 1) "killick.dev" }}
{{- include "killick.policy.lasting" (list (index . 0) $name (include "killick.authors.spec" .)) }}
{{- else if and $values.policies.dropInAuthors (or $values.policies.authors $values.policies.operatorIdentity (not $values.namespaces)) }}
{{- /* A second release leaves `authors` to the first, which need not have the same drop-ins on. One with `namespaces`
and neither of those policies is a tenant's, who can make none. */}}
{{- include "killick.policy" (list (index . 0) $name "Deny" (include "killick.authors.spec" .)) }}
{{- end }}
{{- end }}

{{- define "killick.authors.spec" -}}
{{- $root := index . 0 }}
{{- $isNative := eq (index . 1) "killick.dev" }}
{{- $approval := "metadata.?annotations[?'killick.dev/approve-removal']" }}
{{ include "killick.policy.match" (list $root (index . 1) (index . 2) "CREATE, UPDATE") }}
matchConditions:
  - name: new-or-changed
    expression: >-
      request.operation == 'CREATE' ||
      {{- range index . 3 }}
      dyn(object).?{{ . }} != dyn(oldObject).?{{ . }} ||
      {{- end }}
      object.{{ $approval }} != oldObject.{{ $approval }} ||
      object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
variables:
  - name: spec
    expression: dyn(object).?spec.orValue({})
  {{- if $isNative }}
  - name: faults
    expression: >-
      {{ include "killick.fields.ofKind" (list $root (index . 2)) }}
  {{- end }}
validations:
  - message: the annotation killick.dev/approve-removal must be the token of a hold, 16 hex digits. killick approve sets it
    expression: object.{{ $approval }}.orValue('0000000000000000').matches('^[0-9a-f]{16}$')
  {{- if $isNative }}
  - message: this object has a field that is unknown or has no value
    messageExpression: variables.faults + 'killick lint says more'
    expression: variables.faults == ''
  {{- end }}
  {{- range include (index . 4) $root | fromYamlArray }}
  - message: {{ print "killick lends nobody its rights: to write this object you must be allowed to " .must | quote }}
    reason: Forbidden
    expression: >-
      {{ with .when }}!({{ . }}) || {{ end }}{{ .allowed }}
  {{- end }}
{{- end }}
