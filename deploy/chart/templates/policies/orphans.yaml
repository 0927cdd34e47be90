{{- /*
Placeholders, and a tenant's copies in other namespaces, can have no ownerReference, so only a running operator could see that a
deletion was meant to leave them. The next one would take them for lost, and remove them.
*/}}
{{- define "killick.policy.orphans" }}
{{ include "killick.policy.match" (list . "killick.dev" (include "killick.policy.kinds" .) "DELETE") }}
matchConditions:
  - name: writes-with-no-owner-reference
    expression: >-
      dyn(oldObject).?spec.?target.?onRequest.orValue(false) == true ||
      (request.resource.resource.startsWith('synced') && dyn(oldObject).?spec.?target.?namespaces.hasValue())
  # A deletion that names no propagation follows the finalizer. That of a namespace always names one.
  - name: orphans
    expression: >-
      dyn(request.options).?propagationPolicy.hasValue() ? dyn(request.options).propagationPolicy == 'Orphan' :
      dyn(request.options).?orphanDependents.orValue('orphan' in oldObject.metadata.?finalizers.orValue([])) == true
  - name: was-served
    expression: dyn(oldObject).?status.?observedGeneration.orValue(-1) >= 0 && !has(oldObject.metadata.deletionTimestamp)
validations:
  - message: >-
      --cascade=orphan cannot keep what has no ownerReference. Set spec.target.deletionPolicy to Retain, wait for
      Ready, and then delete it
    expression: >-
      dyn(oldObject).spec.target.?deletionPolicy.orValue('') == 'Retain' &&
      dyn(oldObject).status.?conditions.orValue([]).exists(c,
      c.type == 'Ready' && c.status == 'True' && c.?observedGeneration.orValue(0) == oldObject.metadata.generation)
{{- end }}

{{- include "killick.policy.lasting" (list . "orphans-of-syncedsecrets" (include "killick.policy.orphans" .)) }}
