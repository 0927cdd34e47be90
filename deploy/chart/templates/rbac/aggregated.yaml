{{- if .Values.aggregatedRoles }}
{{- $roles := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
{{- range $role, $verbs := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "killick.prefix" $ }}-{{ $role }}
  labels: {{- include "killick.labels" $ | nindent 4 }}
    # Kubernetes passes the rules of view on to edit, and those of edit to admin.
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [killick.dev]
    resources: [generatedsecrets, secrettemplates, syncedbundles, syncedconfigmaps, syncedsecrets, webhookcertificates]
    verbs: [{{ join ", " $verbs }}]
{{- end }}
{{- end }}
