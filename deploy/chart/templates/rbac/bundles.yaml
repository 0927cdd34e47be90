{{- define "killick.rules.cluster-bundle" }}
{{- include "killick.rules.delivery" (list . "clusterbundles" "configmaps, secrets") }}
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

{{- define "killick.rules.synced-bundle" }}
{{- include "killick.rules.delivery" (list . "syncedbundles" "configmaps, secrets") }}
- apiGroups: [certificates.k8s.io]
  resources: [clustertrustbundles]
  verbs: [get, list, watch]
{{- end }}

{{- if has "synced-bundle" (include "killick.controllers" . | splitList ",") }}
{{- include "killick.grant" (list . "synced-bundle" (include "killick.rules.synced-bundle" .)) }}
{{- end }}
