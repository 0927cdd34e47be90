{{- define "killick.rules.synced-secret" }}
- apiGroups: [killick.dev]
  resources: [syncedsecrets]
  verbs: [get, list, watch]
- apiGroups: [killick.dev]
  resources: [syncedsecrets/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [killick.dev]
  resources: [syncedsecrets/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
{{- if not .Values.namespaces }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
{{- end }}
{{- end }}

{{- if .Values.controllers.syncedSecret }}
{{- include "killick.grant" (list . "synced-secret" (include "killick.rules.synced-secret" .)) }}
{{- end }}
