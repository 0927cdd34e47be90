{{- /*
Kubernetes deletes the copies that still have an ownerReference, so Retain protects a copy only once the operator has
written it. The operator says in status.deletionPolicy when that is done. An object that was never served has none.
*/}}
{{- define "killick.policy.retain" }}
{{ include "killick.policy.match" (list . "killick.dev" (include "killick.policy.kinds" .) "DELETE") }}
matchConditions:
  - name: was-delete
    expression: dyn(oldObject).?status.?deletionPolicy.orValue('') == 'Delete' && !has(oldObject.metadata.deletionTimestamp)
  - name: says-retain
    expression: >-
      dyn(oldObject).?spec.?target.?deletionPolicy.orValue(dyn(oldObject).?spec.?deletionPolicy.orValue(
      request.resource.resource in ['webhookcertificates', 'generatedsecrets'] ? 'Retain' : 'Delete')) == 'Retain'
  - name: cascades
    expression: >-
      dyn(request.options).?propagationPolicy.orValue('') != 'Orphan' &&
      dyn(request.options).?orphanDependents.orValue(false) != true
validations:
  # Only a namespace's own deletion gets past. namespaceObject cannot be read in matchConditions.
  - expression: namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp)
    messageExpression: >-
      'deletionPolicy: Retain has not taken effect yet, so copies would be deleted too. First run: kubectl wait ' +
      request.resource.resource + '.killick.dev/' + oldObject.metadata.name +
      (namespaceObject == null ? '' : ' -n ' + oldObject.metadata.namespace) +
      ' --for=jsonpath={.status.deletionPolicy}=Retain. If no operator runs, ' +
      (request.resource.resource.startsWith('synced') ? 'start it' : 'delete with --cascade=orphan') +
      ', or set deletionPolicy: Delete to let the copies go'
{{- end }}

{{- include "killick.policy.lasting" (list . "retain" (include "killick.policy.retain" .)) }}
