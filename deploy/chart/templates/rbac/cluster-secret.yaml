{{- define "killick.rules.cluster-secret" }}
- apiGroups: [killick.dev]
  resources: [clustersecrets]
  verbs: [get, list, watch]
- apiGroups: [killick.dev]
  resources: [clustersecrets/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [killick.dev]
  resources: [clustersecrets/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
{{- end }}

{{- if and .Values.controllers.clusterSecret (not .Values.namespaces) }}
{{- include "killick.grant" (list . "cluster-secret" (include "killick.rules.cluster-secret" .)) }}
{{- end }}
