{{- define "killick.rules.cluster-bundle" }}
- apiGroups: [killick.dev]
  resources: [clusterbundles]
  verbs: [get, list, watch]
- apiGroups: [killick.dev]
  resources: [clusterbundles/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [killick.dev]
  resources: [clusterbundles/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [certificates.k8s.io]
  resources: [clustertrustbundles]
  verbs: [get, list, watch, create, update, delete]
{{- with .Values.signers }}
- apiGroups: [certificates.k8s.io]
  resources: [signers]
  resourceNames: {{ toJson . }}
  verbs: [attest]
{{- end }}
{{- end }}

{{- if and .Values.controllers.clusterBundle (not .Values.namespaces) }}
{{- include "killick.grant" (list . "cluster-bundle" (include "killick.rules.cluster-bundle" .)) }}
{{- end }}
