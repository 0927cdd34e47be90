{{- /* The Lease says what the leader serves, which `killick status` and `killick why` need for any user. */}}
{{- if and .Values.publicLease (not .Values.namespaces) }}
{{- $name := printf "%s-lease-readers" (include "killick.prefix" .) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "killick.labels" . | nindent 4 }}
rules:
  # A list by name, since the command line does not know the operator's namespace.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "killick.lease" . }}]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "killick.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: system:authenticated}
{{- end }}
