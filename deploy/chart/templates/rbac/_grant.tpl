{{/*
Grants rules to the operator wherever it works: a ClusterRole or, under `namespaces`, a Role in each of them.
Takes (list ROOT NAME RULES), where RULES is YAML text.
*/}}
{{- define "killick.grant" -}}
{{- range (index . 0).Values.namespaces | default (list "") }}
{{- include "killick.grantIn" (append $ .) }}
{{- end }}
{{- end }}

{{/* Grants rules in one namespace, or with "" in the cluster. Takes (list ROOT NAME RULES NAMESPACE). */}}
{{- define "killick.grantIn" -}}
{{- $root := index . 0 }}
{{- $name := printf "%s-%s" (include "killick.prefix" $root) (index . 1) }}
{{- $namespace := index . 3 }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := dict "name" $name "labels" (include "killick.labels" $root | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- index . 2 | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "killick.name" $root }}, namespace: {{ $root.Release.Namespace | quote }}}
{{- end }}
