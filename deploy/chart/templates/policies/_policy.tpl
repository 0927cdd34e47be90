{{/* A policy and its binding. Takes (list ROOT NAME ACTION SPEC), where SPEC is YAML text and ACTION is Deny or Warn. */}}
{{- define "killick.policy" -}}
{{- include "killick.policy.objects" (append . (dict "labels" (include "killick.labels" (index . 0) | fromYaml))) }}
{{- end }}

{{/*
A policy that guards killick's own kinds. Takes (list ROOT NAME SPEC). It outlasts an uninstall, as the CRDs do: what
is written while no operator runs is served by the next one.
*/}}
{{- define "killick.policy.lasting" -}}
{{- $root := index . 0 }}
{{- $name := printf "%s-%s" (include "killick.prefix" $root) (index . 1) }}
{{- if $root.Values.policies.authors }}
{{- /* Without app.kubernetes.io/name, by which an uninstall with kubectl selects. */}}
{{- $labels := set (omit (include "killick.labels" $root | fromYaml) "app.kubernetes.io/name") "killick.dev/policy" "authors" }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false" "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{- include "killick.policy.objects" (list $root (index . 1) "Deny" (index . 2) (dict "labels" $labels "annotations" $keep)) }}
{{- else if and $root.Release.IsUpgrade (not $root.Values.namespaces) }}
{{- /* Helm would keep it in force after it is switched off, so it gives way to one that matches nothing. A release with
`namespaces` may be a tenant's, who may not look. */}}
{{- if lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" $name }}
{{- $spec := set (index . 2 | fromYaml) "matchConditions" (list (dict "name" "switched-off" "expression" "false")) }}
{{- include "killick.policy" (list $root (index . 1) "Deny" (toYaml $spec)) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list ROOT NAME ACTION SPEC METADATA). */}}
{{- define "killick.policy.objects" -}}
{{- $name := printf "%s-%s" (include "killick.prefix" (index . 0)) (index . 1) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  {{- toYaml (index . 4) | nindent 2 }}
spec:
  failurePolicy: {{ ternary "Fail" "Ignore" (eq (index . 2) "Deny") }}
  {{- index . 3 | trim | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  {{- toYaml (index . 4) | nindent 2 }}
spec:
  policyName: {{ $name }}
  validationActions: [{{ index . 2 }}]
{{- end }}

{{/*
Takes (list ROOT GROUP RESOURCE OPERATIONS), and keeps to the release's namespaces if it names any. The server's
defaults are spelt out, or applying a policy that outlasted another installer would be a conflict.
*/}}
{{- define "killick.policy.match" -}}
matchConstraints:
  matchPolicy: Equivalent
  objectSelector: {}
  {{- with (index . 0).Values.namespaces }}
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
  {{- else }}
  namespaceSelector: {}
  {{- end }}
  resourceRules:
    - apiGroups: [{{ index . 1 }}]
      apiVersions: ["*"]
      resources: [{{ index . 2 }}]
      operations: [{{ index . 3 }}]
      scope: "*"
{{- end }}

{{/* The resources of killick's own kinds that the release can serve. */}}
{{- define "killick.policy.kinds" -}}
generatedsecrets, secrettemplates, syncedsecrets, syncedconfigmaps{{ if not .Values.namespaces }}, syncedbundles, clusterbundles, clustersecrets, clusterconfigmaps, webhookcertificates{{ end }}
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

{{/*
CEL: a condition holds for each position `i` of a list of at most 1,000. Takes (list LIST CONDITION), and needs the
variable below. Searching one long list for each item of another would pass the cost limit, and the CEL of Kubernetes 1.30
cannot count, so the position is made of digits.
*/}}
{{- define "killick.policy.eachPosition" -}}
{{- $size := printf "size(%s)" (index . 0) -}}
{{ $size }} <= 1000 && variables.digits.all(h, h * 100 >= {{ $size }} || variables.digits.all(t, variables.digits.all(u, [h * 100 + t * 10 + u].all(i, i >= {{ $size }} || {{ index . 1 }}))))
{{- end }}

{{- define "killick.policy.digits" -}}
- name: digits
  expression: "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
{{- end }}

{{/*
CEL: two maps are equal but for some keys. Takes (list NEW OLD KEYS). It walks the keys, so fields that a later
Kubernetes adds are guarded too.
*/}}
{{- define "killick.policy.sameBut" -}}
{{- $new := index . 0 }}{{ $old := index . 1 }}{{ $keys := index . 2 -}}
{{ $new }}.all(k, k in {{ $keys }} || (k in {{ $old }} && {{ $old }}[k] == {{ $new }}[k])) && {{ $old }}.all(k, k in {{ $keys }} || k in {{ $new }})
{{- end }}

{{/* Takes a CEL expression for an object, and gives one that says whether it asks killick for a CA. */}}
{{- define "killick.policy.asksForCa" -}}
({{ . }}.metadata.?annotations[?'killick.dev/inject-ca-from'].hasValue() || {{ . }}.metadata.?annotations[?'killick.dev/inject-ca-from-secret'].hasValue())
{{- end }}
