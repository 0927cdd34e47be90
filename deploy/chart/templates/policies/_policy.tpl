{{/* A policy and its binding. Takes (list ROOT NAME ACTION SPEC), where SPEC is YAML text and ACTION is Deny or Warn. */}}
{{- define "killick.policy" -}}
{{- $root := index . 0 }}
{{- $name := printf "%s-%s" (include "killick.prefix" $root) (index . 1) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "killick.labels" $root | nindent 4 }}
spec:
  failurePolicy: {{ ternary "Fail" "Ignore" (eq (index . 2) "Deny") }}
  {{- index . 3 | trim | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "killick.labels" $root | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [{{ index . 2 }}]
{{- end }}

{{- define "killick.policy.byOperator" -}}
- name: by-the-operator
  expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "killick.name" . }}'
{{- end }}

{{/* Updates of the kinds that hold a caBundle. */}}
{{- define "killick.policy.caBundleHolders" -}}
resourceRules:
  - apiGroups: [admissionregistration.k8s.io]
    apiVersions: [v1]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    operations: [UPDATE]
  - apiGroups: [apiextensions.k8s.io]
    apiVersions: [v1]
    resources: [customresourcedefinitions]
    operations: [UPDATE]
  - apiGroups: [apiregistration.k8s.io]
    apiVersions: [v1]
    resources: [apiservices]
    operations: [UPDATE]
{{- end }}
