{{- define "killick.rules.compat-trust-manager" }}
- apiGroups: [trust.cert-manager.io]
  resources: [bundles]
  verbs: [get, list, watch]
- apiGroups: [trust.cert-manager.io]
  resources: [bundles/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [trust.cert-manager.io]
  resources: [bundles/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
# Copies are server-side applied, as trust-manager does it.
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list, watch, create, update, patch, delete]
{{- end }}

{{- if .Values.compat.trustManager }}
{{- include "killick.grant" (list . "compat-trust-manager" (include "killick.rules.compat-trust-manager" .)) }}
{{- end }}

{{- define "killick.rules.compat-secretgen" }}
- apiGroups: [secretgen.carvel.dev]
  resources: [secrettemplates, secretexports, secretimports]
  verbs: [get, list, watch]
- apiGroups: [secretgen.k14s.io]
  resources: [passwords, rsakeys, sshkeys, certificates]
  verbs: [get, list, watch]
- apiGroups: [secretgen.carvel.dev]
  resources: [secrettemplates/status, secretexports/status, secretimports/status]
  verbs: [update]
- apiGroups: [secretgen.k14s.io]
  resources: [passwords/status, rsakeys/status, sshkeys/status, certificates/status]
  verbs: [update]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [secretgen.carvel.dev]
  resources: [secrettemplates/finalizers, secretimports/finalizers]
  verbs: [update]
- apiGroups: [secretgen.k14s.io]
  resources: [passwords/finalizers, rsakeys/finalizers, sshkeys/finalizers, certificates/finalizers]
  verbs: [update]
{{- if not .Values.namespaces }}
# An export chooses namespaces by their annotations and labels.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
{{- end }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
# A change to a ConfigMap that is an input triggers a render.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
# Inputs are read with the rights of the template's ServiceAccount.
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
{{- end }}

{{- if .Values.compat.secretgen }}
{{- include "killick.grant" (list . "compat-secretgen" (include "killick.rules.compat-secretgen" .)) }}
{{- end }}

{{- define "killick.rules.compat-cluster-secret" }}
# The kind has no status subresource, and its old controller leaves a finalizer.
- apiGroups: [clustersecret.io]
  resources: [clustersecrets]
  verbs: [get, list, watch, patch]
# An ownerReference with blockOwnerDeletion needs this.
- apiGroups: [clustersecret.io]
  resources: [clustersecrets/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
{{- end }}

{{- define "killick.rules.compat-removals" }}
# The kind's status has no room for what the removal limit must remember.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, create, update]
{{- end }}

{{- if .Values.compat.clusterSecret }}
{{- include "killick.grantIn" (list . "compat-removals" (include "killick.rules.compat-removals" .) .Release.Namespace) }}
{{- include "killick.grant" (list . "compat-cluster-secret" (include "killick.rules.compat-cluster-secret" .)) }}
{{- end }}

{{- define "killick.rules.compat-annotated" }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list, watch, create, update, delete]
{{- end }}

{{- define "killick.rules.compat-status" }}
# An annotated source has no status of its own.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [patch]
{{- end }}

{{- if or .Values.compat.reflector .Values.compat.replicator }}
{{- include "killick.grantIn" (list . "compat-status" (include "killick.rules.compat-status" .) .Release.Namespace) }}
{{- include "killick.grant" (list . "compat-annotated" (include "killick.rules.compat-annotated" .)) }}
{{- end }}
