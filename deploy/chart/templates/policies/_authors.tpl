{{/*
The policy for the authors of one kind. Takes (list ROOT GROUP RESOURCE FIELDS RULES): a change to one of FIELDS is
checked, and RULES is the name of a template that lists {when, allowed, must}. `allowed` may ask the authorizer twice
at most: a third time exceeds the cost limit of an expression.

It covers the objects of every instance, so that none can be written unchecked for an instance that is installed later.
*/}}
{{- define "killick.authors" -}}
{{- $name := printf "authors-of-%s.%s" (index . 2) (index . 1) }}
{{- include "killick.policy" (list (index . 0) $name "Deny" (include "killick.authors.spec" .)) }}
{{- end }}

{{- define "killick.authors.spec" -}}
{{- $root := index . 0 }}
matchConstraints:
  resourceRules:
    - apiGroups: [{{ index . 1 }}]
      apiVersions: ["*"]
      resources: [{{ index . 2 }}]
      operations: [CREATE, UPDATE]
  {{- with $root.Values.namespaces }}
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
  {{- end }}
matchConditions:
  - name: new-or-changed
    expression: >-
      request.operation == 'CREATE' ||
      {{- range index . 3 }}
      dyn(object).?{{ . }} != dyn(oldObject).?{{ . }} ||
      {{- end }}
      object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance']
variables:
  - name: spec
    expression: dyn(object).?spec.orValue({})
validations:
  {{- range include (index . 4) $root | fromYamlArray }}
  - message: {{ print "killick lends nobody its rights: to write this object you must be allowed to " .must | quote }}
    reason: Forbidden
    expression: >-
      {{ with .when }}!({{ . }}) || {{ end }}{{ .allowed }}
  {{- end }}
{{- end }}
