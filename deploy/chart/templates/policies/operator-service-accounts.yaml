{{- define "killick.policy.operator-service-accounts" }}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts], operations: [UPDATE]}
matchConditions: {{- include "killick.policy.byOperator" . | nindent 2 }}
variables:
  {{- range $age, $object := dict "new" "dyn(object)" "old" "dyn(oldObject)" }}
  - name: {{ $age }}
    expression: {{ $object }}
  - name: {{ $age }}Annotations
    expression: variables.{{ $age }}.metadata.?annotations.orValue({})
  - name: {{ $age }}Added
    expression: variables.{{ $age }}Annotations[?'killick.dev/pull-secrets'].orValue('').split(',')
  - name: {{ $age }}Listed
    expression: variables.{{ $age }}.?imagePullSecrets.orValue([]).map(it, it.?name.orValue(''))
  {{- end }}
validations:
  {{- range list
    (list "" "['metadata', 'imagePullSecrets']")
    (list ".metadata" "['managedFields', 'resourceVersion', 'annotations']")
    (list "Annotations" "['killick.dev/pull-secrets']") }}
  - message: killick may change only imagePullSecrets and the annotation killick.dev/pull-secrets on a ServiceAccount
    reason: Forbidden
    expression: >-
      {{ include "killick.policy.sameBut" (list (print "variables.new" (index . 0)) (print "variables.old" (index . 0)) (index . 1)) }}
  {{- end }}
  - message: killick may add only the pull secrets that it records in killick.dev/pull-secrets, and remove only those
    reason: Forbidden
    expression: >-
      variables.newListed.all(name, name in variables.oldListed || name in variables.newAdded) &&
      variables.oldListed.all(name, name in variables.newListed || name in variables.oldAdded) &&
      variables.newAdded.all(name, name == '' || name in variables.oldAdded || !(name in variables.oldListed))
{{- end }}

{{- if and .Values.policies.operatorServiceAccounts .Values.controllers.serviceAccount }}
{{- include "killick.policy" (list . "operator-service-accounts" "Deny" (include "killick.policy.operator-service-accounts" .)) }}
{{- end }}
