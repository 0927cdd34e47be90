{{- define "killick.rules.leader-election" }}
# RBAC cannot limit `create` to a name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "killick.lease" . }}]
  verbs: [get, update]
{{- end }}

{{- define "killick.rules.events" }}
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end }}

{{- include "killick.grantIn" (list . "leader-election" (include "killick.rules.leader-election" .) .Release.Namespace) }}
{{- include "killick.grant" (list . "events" (include "killick.rules.events" .)) }}
