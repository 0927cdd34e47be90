{{- /*
killick's commands find the operator by the name of its Lease. A tenant's Lease of that name would make them ask everyone
which is the real one.
*/}}
{{- define "killick.policy.lease-name" }}
matchConstraints:
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [{{ .Release.Namespace | quote }}]}
  resourceRules:
    - apiGroups: [coordination.k8s.io]
      apiVersions: [v1]
      resources: [leases]
      resourceNames: [{{ include "killick.lease" . }}]
      operations: [CREATE, UPDATE]
validations:
  - message: this Lease's name is killick's. Give another operator its own instance
    reason: Forbidden
    expression: authorizer.group('').resource('secrets').check('list').allowed()
{{- end }}

{{- /* One that leaves a namespaced kind out most likely shares its instance with a release that has `namespaces`. */}}
{{- if and .Values.policies.leaseName .Values.controllers.syncedSecret .Values.controllers.secretTemplate (not .Values.namespaces) }}
{{- include "killick.policy" (list . "lease-name" "Deny" (include "killick.policy.lease-name" .)) }}
{{- end }}
