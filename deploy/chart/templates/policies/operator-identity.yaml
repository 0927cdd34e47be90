{{- define "killick.policy.operator-identity" }}
matchConstraints:
  resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [secrets, serviceaccounts/token]
      operations: [CREATE, UPDATE, DELETE]
matchConditions: {{- include "killick.policy.byOperator" . | nindent 2 }}
  # The server converts the whole object anew for each later stage, so an ordinary copy is let go here.
  - name: about-a-token
    expression: >-
      request.resource.resource == 'serviceaccounts' ||
      dyn(request.operation == 'DELETE' ? oldObject : object).?type.orValue('') in
      ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token']
validations:
  - message: killick may not write ServiceAccount or bootstrap token Secrets
    reason: Forbidden
    expression: request.resource.resource != 'secrets'
  - message: killick may not request tokens in kube-system
    reason: Forbidden
    expression: request.resource.resource != 'serviceaccounts' || request.namespace != 'kube-system'
  - message: killick may not request a token for more than an hour
    reason: Forbidden
    expression: request.resource.resource != 'serviceaccounts' || dyn(object).spec.?expirationSeconds.orValue(0) <= 3600
  {{- with .Values.policies.tokenAudiences }}
  - message: killick may request tokens only for the audiences of the chart value policies.tokenAudiences
    reason: Forbidden
    expression: >-
      request.resource.resource != 'serviceaccounts' ||
      dyn(object).spec.?audiences.orValue([]).all(audience, audience in {{ toJson . }})
  {{- end }}
{{- end }}

{{- if .Values.policies.operatorIdentity }}
{{- include "killick.policy" (list . "operator-identity" "Deny" (include "killick.policy.operator-identity" .)) }}
{{- end }}
