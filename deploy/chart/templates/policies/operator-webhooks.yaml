{{- define "killick.policy.operator-webhooks" }}
matchConstraints: {{- include "killick.policy.caBundleHolders" . | nindent 2 }}
matchConditions: {{- include "killick.policy.byOperator" . | nindent 2 }}
variables:
  {{- include "killick.policy.digits" . | nindent 2 }}
  {{- range $age, $object := dict "new" "dyn(object)" "old" "dyn(oldObject)" }}
  - name: {{ $age }}
    expression: {{ $object }}
  - name: {{ $age }}Webhooks
    expression: {{ $object }}.?webhooks.orValue([])
  - name: {{ $age }}Conversion
    expression: {{ $object }}.spec.?conversion.orValue({})
  - name: {{ $age }}Converter
    expression: variables.{{ $age }}Conversion.?webhook.orValue({})
  - name: {{ $age }}Client
    expression: variables.{{ $age }}Converter.?clientConfig.orValue({})
  {{- end }}
validations:
  - message: killick may change only objects that carry the annotation killick.dev/inject-ca-from or inject-ca-from-secret
    reason: Forbidden
    expression: {{ include "killick.policy.asksForCa" "variables.old" | quote }}
  - message: killick may change only caBundle, not metadata
    reason: Forbidden
    expression: >-
      {{ include "killick.policy.sameBut" (list "variables.new.metadata" "variables.old.metadata" "['managedFields', 'resourceVersion', 'generation']") }}
  - message: killick may change only a configuration with at most 1,000 webhooks. Split it
    reason: Forbidden
    expression: size(variables.oldWebhooks) <= 1000
  {{- range list (list "n" "o" "['clientConfig']") (list "n.clientConfig" "o.clientConfig" "['caBundle']") }}
  - message: killick may change only caBundle in a webhook configuration
    reason: Forbidden
    expression: >-
      size(variables.newWebhooks) == size(variables.oldWebhooks) &&
      {{- $same := printf "[variables.newWebhooks[i]].all(n, [variables.oldWebhooks[i]].all(o, %s))" (include "killick.policy.sameBut" .) }}
      {{ include "killick.policy.eachPosition" (list "variables.newWebhooks" $same) }}
  {{- end }}
  - message: killick may change only caBundle in a CustomResourceDefinition
    reason: Forbidden
    expression: >-
      request.kind.kind != 'CustomResourceDefinition' || (
      {{ include "killick.policy.sameBut" (list "variables.new.spec" "variables.old.spec" "['conversion']") }} &&
      {{ include "killick.policy.sameBut" (list "variables.newConversion" "variables.oldConversion" "['webhook']") }} &&
      {{ include "killick.policy.sameBut" (list "variables.newConverter" "variables.oldConverter" "['clientConfig']") }} &&
      {{ include "killick.policy.sameBut" (list "variables.newClient" "variables.oldClient" "['caBundle']") }})
  - message: killick may change only caBundle in an APIService
    reason: Forbidden
    expression: >-
      request.kind.kind != 'APIService' || (
      {{ include "killick.policy.sameBut" (list "variables.new.spec" "variables.old.spec" "['caBundle']") }})
{{- end }}

{{- if and .Values.policies.operatorWebhooks .Values.controllers.webhookCertificate (not .Values.namespaces) }}
{{- include "killick.policy" (list . "operator-webhooks" "Deny" (include "killick.policy.operator-webhooks" .)) }}
{{- end }}
