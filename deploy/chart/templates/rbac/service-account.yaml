{{- define "killick.rules.service-account" }}
# The policy operator-service-accounts holds `patch` to imagePullSecrets.
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [list, watch, patch]
{{- end }}

{{- if .Values.controllers.serviceAccount }}
{{- include "killick.grant" (list . "service-account" (include "killick.rules.service-account" .)) }}
{{- end }}
