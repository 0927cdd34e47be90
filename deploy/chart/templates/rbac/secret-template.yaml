{{- define "killick.rules.secret-template" }}
- apiGroups: [killick.dev]
  resources: [secrettemplates]
  verbs: [get, list, watch]
- apiGroups: [killick.dev]
  resources: [secrettemplates/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [killick.dev]
  resources: [secrettemplates/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
# A change to a ConfigMap that is an input triggers a render.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
# Inputs are read with the rights of the template's ServiceAccount.
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
{{- end }}

{{- if .Values.controllers.secretTemplate }}
{{- include "killick.grant" (list . "secret-template" (include "killick.rules.secret-template" .)) }}
{{- end }}
