{{/* Takes (list VERBS HAS_ROLLOUTS). The policy operator-workloads holds `patch` to the marks of a restart. */}}
{{- define "killick.rules.workloads" }}
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [{{ index . 0 }}]
{{- if index . 1 }}
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [{{ index . 0 }}]
{{- end }}
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list, watch]
{{- end }}

{{- define "killick.rules.restart" }}
{{- include "killick.rules.workloads" (list "list, watch, patch" true) }}
{{- if not .Values.namespaces }}
- apiGroups: [certificates.k8s.io]
  resources: [clustertrustbundles]
  verbs: [get, list, watch]
{{- end }}
{{- end }}

{{- define "killick.rules.compat-reloader" }}
{{- include "killick.rules.workloads" (list "get, list, watch, patch" .Values.reloader.isArgoRollouts) }}
{{- if and .Values.reloader.namespaceSelector (not .Values.reloader.namespaces) }}
{{- if .Values.namespaces }}{{ fail "reloader.namespaceSelector cannot go with `namespaces`, under which no Namespace can be read" }}{{ end }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "killick.rules.restart-key" }}
# RBAC cannot limit `create` to a name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "killick.lease" . }}-restart-key]
  verbs: [get]
{{- end }}

{{- if .Values.controllers.restart }}
{{- include "killick.grant" (list . "restart" (include "killick.rules.restart" .)) }}
{{- end }}
{{- if .Values.compat.reloader }}
{{- include "killick.grant" (list . "compat-reloader" (include "killick.rules.compat-reloader" .)) }}
{{- end }}
{{- if or .Values.controllers.restart .Values.compat.reloader }}
{{- include "killick.grantIn" (list . "restart-key" (include "killick.rules.restart-key" .) .Release.Namespace) }}
{{- end }}
