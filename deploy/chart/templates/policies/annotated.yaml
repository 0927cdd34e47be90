{{- /*
Whoever annotates a source for a push has killick write in other namespaces. These policies see every write of a Secret or
ConfigMap, so they let all others go at their first condition.
*/}}
{{- define "killick.policy.annotated" }}
matchConstraints:
  resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [secrets, configmaps]
      operations: [CREATE, UPDATE]
{{- end }}

{{/* Takes (list DOMAIN PUSHES NAMES ROOT): CEL that holds if the object pushes, and the annotations that decide where to. */}}
{{- define "killick.policy.push" }}
{{- include "killick.policy.annotated" . }}
matchConditions:
  - name: starts-or-changes-a-push
    expression: >-
      ({{ index . 1 }}) && (oldObject == null ||
      {{- range index . 2 }}
      {{- $value := printf "metadata.?annotations[?'%s/%s']" (index $ 0) . }}
      object.{{ $value }} != oldObject.{{ $value }} ||
      {{- end }}
      object.metadata.?labels[?'killick.dev/instance'] != oldObject.metadata.?labels[?'killick.dev/instance'])
validations:
  # The operator may create everywhere, and so may the author of a cluster-scoped owner, whose mark has no namespace.
  - message: "killick lends nobody its rights: it starts no push for a tenant's object. Copy its result with a ClusterSecret"
    reason: Forbidden
    expression: >-
      request.userInfo.username != 'system:serviceaccount:{{ (index . 3).Release.Namespace }}:{{ include "killick.name" (index . 3) }}' ||
      object.metadata.annotations[?'killick.dev/owner'].orValue('//').contains('//')
  - message: "killick lends nobody its rights: to start or change a push you must be allowed to create this kind in all namespaces"
    reason: Forbidden
    expression: authorizer.group('').resource(request.resource.resource).check('create').allowed()
{{- end }}

{{- define "killick.policy.pull" }}
{{- $from := "metadata.?annotations[?'replicator.v1.mittwald.de/replicate-from'].orValue('')" }}
{{- include "killick.policy.annotated" . }}
matchConditions:
  - name: starts-or-changes-a-pull
    expression: object.{{ $from }}.contains('/') && (oldObject == null || object.{{ $from }} != oldObject.{{ $from }})
variables:
  - name: source
    expression: object.{{ $from }}.split('/')
validations:
  # It may get every Secret, so a tenant could have a template set the annotation for them.
  - message: with --allow-all, killick does not write replicate-from for anyone
    reason: Forbidden
    expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "killick.name" . }}'
  - message: "killick lends nobody its rights: with --allow-all you must be allowed to get the source that replicate-from names"
    reason: Forbidden
    expression: >-
      authorizer.group('').resource(request.resource.resource).namespace(variables.source[0]).name(variables.source[1]).check('get').allowed()
{{- end }}

{{- if and .Values.policies.dropInAuthors .Values.compat.reflector }}
{{- $domain := "reflector.v1.k8s.emberstack.com" }}
{{- $pushes := printf "object.metadata.?annotations[?'%s/reflection-auto-enabled'].orValue('').lowerAscii().contains('true')" $domain }}
{{- $names := list "reflects" "reflection-allowed" "reflection-auto-enabled" }}
{{- range list "allowed" "auto" }}
{{- $names = concat $names (list (printf "reflection-%s-namespaces" .) (printf "reflection-%s-namespaces-selector" .)) }}
{{- end }}
{{- include "killick.policy" (list . "authors-of-reflector" "Deny" (include "killick.policy.push" (list $domain $pushes $names .))) }}
{{- end }}

{{- if and .Values.policies.dropInAuthors .Values.compat.replicator }}
{{- $domain := "replicator.v1.mittwald.de" }}
{{- $has := printf "object.metadata.?annotations[?'%s/%%s'].hasValue()" $domain }}
{{- $pushes := printf "%s || %s" (printf $has "replicate-to") (printf $has "replicate-to-matching") }}
{{- $names := list "replicate-from" "replicate-to" "replicate-to-matching" "strip-labels" "keep-owner-references" }}
{{- include "killick.policy" (list . "authors-of-replicator" "Deny" (include "killick.policy.push" (list $domain $pushes $names .))) }}
{{- if .Values.compat.allowAll }}
{{- include "killick.policy" (list . "authors-of-pulls" "Deny" (include "killick.policy.pull" .)) }}
{{- end }}
{{- end }}
