{{- define "killick.rules.webhook-certificate" }}
- apiGroups: [killick.dev]
  resources: [webhookcertificates]
  verbs: [get, list, watch]
- apiGroups: [killick.dev]
  resources: [webhookcertificates/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [killick.dev]
  resources: [webhookcertificates/finalizers]
  verbs: [update]
# Kubernetes asks `delete` of whoever changes the owner of an existing Secret.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
# The policy operator-webhooks holds `patch` to caBundle, on objects that ask for it.
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [get, list, watch, patch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch, patch]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [get, list, watch, patch]
{{- end }}

{{- if and .Values.controllers.webhookCertificate (not .Values.namespaces) }}
{{- include "killick.grant" (list . "webhook-certificate" (include "killick.rules.webhook-certificate" .)) }}
{{- end }}
