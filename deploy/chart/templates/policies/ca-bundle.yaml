{{- /* Takes a CEL condition for the objects that it applies to. */}}
{{- define "killick.policy.ca-bundle" }}
matchConstraints: {{- include "killick.policy.caBundleHolders" . | nindent 2 }}
matchConditions:
  - name: in-scope
    expression: {{ quote . }}
  - name: established
    expression: >-
      request.kind.kind != 'CustomResourceDefinition' ||
      (dyn(oldObject).status.conditions != null &&
      dyn(oldObject).status.conditions.exists(c, c.type == 'Established' && c.status == 'True'))
variables:
  {{- include "killick.policy.digits" . | nindent 2 }}
  # CEL cannot parse X.509. These are -----BEGIN CERTIFICATE----- in base64, at each of its three alignments.
  - name: marks
    expression: "['LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t', 'LS0tQkVHSU4gQ0VSVElGSUNBVEUtLS0t', 'LS0tLUJFR0lOIENFUlRJRklDQVRFLS0t']"
  {{- range $age, $object := dict "new" "dyn(object)" "old" "dyn(oldObject)" }}
  # Pairs of a place and its caBundle.
  - name: {{ $age }}
    expression: >-
      request.kind.kind == 'APIService' ? [['spec', string({{ $object }}.spec.?caBundle.orValue(''))]] :
      request.kind.kind == 'CustomResourceDefinition' ?
      [['spec.conversion', string({{ $object }}.spec.?conversion.?webhook.?clientConfig.?caBundle.orValue(''))]] :
      {{ $object }}.?webhooks.orValue([]).map(w, [string(w.name), string(w.clientConfig.?caBundle.orValue(''))])
  # The places whose caBundle holds no certificate. A search costs by the length, so the usual start is tried first.
  - name: {{ $age }}Bad
    expression: >-
      variables.{{ $age }}.filter(p, p[1] != '' && !p[1].startsWith(variables.marks[0]) &&
      !variables.marks.exists(m, p[1].contains(m))).map(p, p[0])
  {{- end }}
  - name: onlyInjects
    expression: >-
      size(variables.new) == size(variables.old) &&
      {{ include "killick.policy.eachPosition" (list "variables.new" "variables.new[i] == variables.old[i] || variables.new[i][1].startsWith(variables.marks[0])") }}
  - name: refused
    expression: >-
      variables.onlyInjects ? [] : variables.newBad.filter(place, !(place in variables.oldBad))
validations:
  - expression: size(variables.refused) == 0
    messageExpression: >-
      'the caBundle of ' + variables.refused.join(', ') + ' holds no certificate, so every call would fail. ' +
      'If it is injected, omit the field from the manifest or chart in place of a placeholder'
{{- end }}

{{- if and .Values.policies.caBundle (not .Values.namespaces) }}
{{- $injected := include "killick.policy.asksForCa" "object" }}
{{- $everywhere := .Values.policies.caBundleDenyEverywhere }}
{{- include "killick.policy" (list . "ca-bundle" "Deny" (include "killick.policy.ca-bundle" (ternary "true" $injected $everywhere))) }}
{{- if not $everywhere }}
{{- include "killick.policy" (list . "ca-bundle-warning" "Warn" (include "killick.policy.ca-bundle" (print "!" $injected))) }}
{{- end }}
{{- end }}
