{{- /* Whoever may patch a workload can run any image with its Secrets and its ServiceAccount. */}}
{{- define "killick.policy.operator-workloads" }}
{{- $reloader := .Values.reloader }}
{{- $keys := $reloader.annotations }}
{{- $marksEnv := and .Values.compat.reloader (eq $reloader.reloadStrategy "env-vars") }}
matchConstraints:
  resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], operations: [UPDATE]}
    - {apiGroups: [argoproj.io], apiVersions: ["*"], resources: [rollouts], operations: [UPDATE]}
matchConditions: {{- include "killick.policy.byOperator" . | nindent 2 }}
variables:
  {{- range $age, $object := dict "new" "dyn(object)" "old" "dyn(oldObject)" }}
  - name: {{ $age }}
    expression: {{ $object }}
  - name: {{ $age }}Annotations
    expression: variables.{{ $age }}.metadata.?annotations.orValue({})
  - name: {{ $age }}Template
    expression: variables.{{ $age }}.spec.?template.orValue({})
  - name: {{ $age }}PodMetadata
    expression: variables.{{ $age }}Template.?metadata.orValue({})
  - name: {{ $age }}PodAnnotations
    expression: variables.{{ $age }}PodMetadata.?annotations.orValue({})
  - name: {{ $age }}Pod
    expression: variables.{{ $age }}Template.?spec.orValue({})
  {{- end }}
  - name: isNative
    expression: "{{ .Values.controllers.restart }} && 'killick.dev/restart-on' in variables.oldAnnotations"
  - name: isDropIn
    {{- if .Values.compat.reloader }}
    expression: >-
      !variables.isNative &&
      {{- with $reloader.namespaces }} request.namespace in {{ toJson . }} &&
      {{- else }} !(request.namespace in {{ toJson $reloader.namespacesToIgnore }}) &&
      {{- end }}
      ({{ $reloader.autoReloadAll }} || '{{ $keys.pauseDeploymentTime }}' in variables.oldAnnotations ||
      [variables.oldAnnotations, variables.oldPodAnnotations].exists(a,
      {{ list $keys.auto $keys.configmapAuto $keys.secretAuto $keys.autoSearch | toJson }}.exists(k, a[?k].orValue('') in ['1', 't', 'T', 'true', 'True', 'TRUE']) ||
      {{ list $keys.configmap $keys.secret | toJson }}.exists(k, a[?k].orValue('') != '')))
    {{- else }}
    expression: "false"
    {{- end }}
  - name: mayPause
    expression: >-
      variables.isDropIn && request.kind.kind == 'Deployment' &&
      {{ list $keys.pauseDeployment $keys.pauseDeploymentTime | toJson }}.exists(k, k in variables.oldAnnotations)
  {{- /* The API server counts a DaemonSet's templates in an annotation. */}}
  - name: annotations
    expression: >-
      ['killick.dev/restart-record', 'deprecated.daemonset.template.generation'] +
      (variables.mayPause ? ['{{ $keys.pauseDeploymentTime }}'] : [])
  - name: fields
    expression: >-
      ['template'] + (variables.mayPause ? ['paused'] : []) +
      (variables.isDropIn && variables.oldAnnotations[?'reloader.stakater.com/rollout-strategy'].orValue('') == 'restart' ? ['restartAt'] : [])
  - name: podAnnotations
    expression: "variables.isNative ? ['killick.dev/restarted-at'] : [{{ ternary "" "'reloader.stakater.com/last-reloaded-from'" $marksEnv }}]"
  - name: podFields
    expression: "variables.isDropIn && {{ $marksEnv }} ? ['containers'] : []"
validations:
  - message: killick may change only workloads that have opted in to restarts
    reason: Forbidden
    expression: variables.isNative || variables.isDropIn
  {{- range list
    (list ".metadata" "['managedFields', 'resourceVersion', 'generation', 'annotations']")
    (list "Annotations" "variables.annotations")
    (list ".spec" "variables.fields")
    (list "Template" "['metadata', 'spec']")
    (list "PodMetadata" "['annotations']")
    (list "PodAnnotations" "variables.podAnnotations")
    (list "Pod" "variables.podFields") }}
  - message: killick may change only the marks of a restart on a workload
    reason: Forbidden
    expression: >-
      {{ include "killick.policy.sameBut" (list (print "variables.new" (index . 0)) (print "variables.old" (index . 0)) (index . 1)) }}
  {{- end }}
  {{- if $marksEnv }}
  {{- $mark := "e.name.matches('^STAKATER_[A-Z0-9_]+_(SECRET|CONFIGMAP)$')" }}
  - message: killick may change only Reloader's variables in a container
    reason: Forbidden
    expression: >-
      !variables.isDropIn || (
      variables.newPod.containers.map(c, c.name) == variables.oldPod.containers.map(c, c.name) &&
      variables.newPod.containers.all(n, variables.oldPod.containers.all(o, n.name != o.name || (
      {{ include "killick.policy.sameBut" (list "n" "o" "['env']") }} &&
      n.?env.orValue([]).filter(e, !{{ $mark }}) == o.?env.orValue([]).filter(e, !{{ $mark }}) &&
      n.?env.orValue([]).all(e, !{{ $mark }} || e.?value.orValue('').matches('^[0-9a-f]+$') || e in o.?env.orValue([]))))))
  {{- end }}
{{- end }}

{{- if and .Values.policies.operatorWorkloads (or .Values.controllers.restart .Values.compat.reloader) }}
{{- include "killick.policy" (list . "operator-workloads" "Deny" (include "killick.policy.operator-workloads" .)) }}
{{- end }}
