{{- /*
Kubernetes bounds annotations, but not these parts of metadata. An object that fills etcd's limit leaves no room for its
status, which then stays as it was. What is already stored may stay, so that it can still be edited and deleted.
*/}}
{{- define "killick.policy.metadataSize" }}
{{ include "killick.policy.match" (list . "killick.dev" (include "killick.policy.kinds" .) "CREATE, UPDATE") }}
validations:
  - message: metadata.ownerReferences may have 100 entries, each with 1024 characters in its apiVersion, kind, name and uid
    expression: >-
      !has(object.metadata.ownerReferences) || (size(object.metadata.ownerReferences) <= 100 &&
      object.metadata.ownerReferences.all(r, size(r.apiVersion) + size(r.kind) + size(r.name) + size(r.uid) <= 1024)) ||
      (oldObject != null && oldObject.metadata.?ownerReferences.orValue([]) == object.metadata.ownerReferences)
  {{- range list "finalizers" "labels" }}
  - message: metadata.{{ . }} may have 500 entries
    expression: >-
      !has(object.metadata.{{ . }}) || size(object.metadata.{{ . }}) <= 500 ||
      (oldObject != null && has(oldObject.metadata.{{ . }}) && size(object.metadata.{{ . }}) <= size(oldObject.metadata.{{ . }}))
  {{- end }}
{{- end }}

{{- include "killick.policy.lasting" (list . "metadata-size" (include "killick.policy.metadataSize" .)) }}
