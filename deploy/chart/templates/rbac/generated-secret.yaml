{{- define "killick.rules.generated-secret" }}
# It patches the annotation that records which keys were generated.
- apiGroups: [killick.dev]
  resources: [generatedsecrets]
  verbs: [get, list, watch, patch]
- apiGroups: [killick.dev]
  resources: [generatedsecrets/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [killick.dev]
  resources: [generatedsecrets/finalizers]
  verbs: [update]
# Kubernetes asks `delete` of whoever changes the owner of an existing Secret.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
{{- end }}

{{- if has "generated-secret" (include "killick.controllers" . | splitList ",") }}
{{- include "killick.grant" (list . "generated-secret" (include "killick.rules.generated-secret" .)) }}
{{- end }}
