{{/* Takes (list ROOT RESOURCE WRITTEN): the rules of a kind that delivers to namespaces. */}}
{{- define "killick.rules.delivery" }}
{{- $resource := index . 1 }}
- apiGroups: [killick.dev]
  resources: [{{ $resource }}]
  verbs: [get, list, watch]
- apiGroups: [killick.dev]
  resources: [{{ $resource }}/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [killick.dev]
  resources: [{{ $resource }}/finalizers]
  verbs: [update]
{{- if not (index . 0).Values.namespaces }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
{{- end }}
- apiGroups: [""]
  resources: [{{ index . 2 }}]
  verbs: [get, list, watch, create, update, delete]
{{- end }}

{{- range $name, $written := dict "clusterSecret" "secrets" "syncedSecret" "secrets" "clusterConfigMap" "configmaps" "syncedConfigMap" "configmaps" }}
{{- if has (kebabcase $name) (include "killick.controllers" $ | splitList ",") }}
{{- include "killick.grant" (list $ (kebabcase $name) (include "killick.rules.delivery" (list $ (print (lower $name) "s") $written))) }}
{{- end }}
{{- end }}
