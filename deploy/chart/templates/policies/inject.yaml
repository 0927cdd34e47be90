{{/*
MutatingAdmissionPolicies that give new Pods trust and pull secrets. They use JSON patches: an apply configuration fails on
a container that lists a variable or a port twice, and may not touch imagePullSecrets. Their values are
plain maps: a typed Object within a list makes the API server of Kubernetes 1.34 drop the request, whatever failurePolicy says.
*/}}

{{/* Takes (list ROOT NAME ENTRY SPEC), where SPEC is the YAML text of the variables and the mutations. */}}
{{- define "killick.inject" -}}
{{- $root := index . 0 }}
{{- $name := printf "%s-inject-%s" (include "killick.prefix" $root) (index . 1) }}
{{- $selector := (index . 2).namespaceSelector }}
{{- if not (or $selector.matchLabels $selector.matchExpressions) }}
{{- fail (printf "inject: the namespaceSelector of %s has no term, so it would match every namespace" (index . 1)) }}
{{- end }}
{{- $version := "" }}
{{- range list "admissionregistration.k8s.io/v1beta1" "admissionregistration.k8s.io/v1" }}
{{- if $root.Capabilities.APIVersions.Has (print . "/MutatingAdmissionPolicy") }}{{ $version = . }}{{ end }}
{{- end }}
{{- if not $version }}
{{- fail "`inject` needs MutatingAdmissionPolicy, which this cluster does not serve. Before Kubernetes 1.36, start the API server with --feature-gates=MutatingAdmissionPolicy=true and --runtime-config=admissionregistration.k8s.io/v1beta1=true. Give `helm template` --api-versions admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}
{{- end }}
{{- $terms := list (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list "kube-system" $root.Release.Namespace | uniq)) }}
{{- with $root.Values.namespaces }}
{{- $terms = append $terms (dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" .) }}
{{- end }}
---
apiVersion: {{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "killick.labels" $root | nindent 4 }}
spec:
  failurePolicy: Ignore
  # A webhook may add a container afterwards.
  reinvocationPolicy: IfNeeded
  matchConstraints:
    namespaceSelector: {{ set (deepCopy $selector) "matchExpressions" (concat (default list $selector.matchExpressions) $terms) | toJson }}
    objectSelector:
      matchExpressions: [{key: killick.dev/inject, operator: NotIn, values: ["false"]}]
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  matchConditions:
    # The API server refuses a static Pod's mirror that refers to a ConfigMap or a Secret.
    - name: no-mirror
      expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
  {{- index . 3 | trim | nindent 2 }}
---
apiVersion: {{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "killick.labels" $root | nindent 4 }}
spec:
  policyName: {{ $name }}
{{- end }}

{{/* CEL: patches that add an item to a list of the Pod's spec, unless it has one of that name. Takes (list FIELD NAME ITEM). */}}
{{- define "killick.inject.append" -}}
{{- $field := index . 0 -}}
(object.spec.?{{ $field }}.orValue([]).exists(it, it.?name.orValue('') == {{ index . 1 | toJson }}) ? []
: has(object.spec.{{ $field }}) ? [JSONPatch{op: 'add', path: '/spec/{{ $field }}/-', value: {{ index . 2 }}}]
: [JSONPatch{op: 'add', path: '/spec/{{ $field }}', value: [{{ index . 2 }}]}])
{{- end }}

{{/*
CEL: patches that add an item to a list of each container `c` for which a condition holds. Takes (list FIELD CONDITION
ITEM). The list must exist.
*/}}
{{- define "killick.inject.toContainers" -}}
{{- range list "initContainers" "containers" }}
+ object.spec.?{{ . }}.orValue([]).transformList(i, c, {{ index $ 1 }}, JSONPatch{op: 'add', path: '/spec/{{ . }}/' + string(i) + '/{{ index $ 0 }}', value: {{ index $ 2 }}})
{{- end }}
{{- end }}

{{- define "killick.inject.trust" }}
{{- $volume := printf "killick-%s-%s" (.configMap | replace "." "-" | trunc 46 | trimAll "-") (sha256sum .configMap | trunc 8) }}
{{- $folder := print "/etc/killick/" .configMap }}
{{- $variables := dict }}
{{- range ternary .env (list "SSL_CERT_FILE" "NODE_EXTRA_CA_CERTS" "REQUESTS_CA_BUNDLE" "CURL_CA_BUNDLE" "GIT_SSL_CAINFO" "AWS_CA_BUNDLE") (hasKey . "env") }}
{{- $_ := set $variables . (ternary $folder (print $folder "/" $.key) (eq . "SSL_CERT_DIR")) }}
{{- if not (or $.key (eq . "SSL_CERT_DIR")) }}{{ fail (printf "inject.trust: %s needs a key, for %s to point at" $.configMap .) }}{{ end }}
{{- end }}
{{- $java := printf "-Djavax.net.ssl.trustStore=%s/%s" $folder .javaKey }}
{{- if .javaKey }}{{ $_ := set $variables "JAVA_TOOL_OPTIONS" $java }}{{ end }}
mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |
        {{- $source := printf "{'name': dyn('%s'), 'configMap': dyn({'name': '%s'})}" $volume .configMap }}
        {{- include "killick.inject.append" (list "volumes" $volume $source) | nindent 8 }}
        {{- include "killick.inject.toContainers" (list "volumeMounts" "!has(c.volumeMounts)" "[]") | indent 8 }}
        {{- $mount := printf "{'name': dyn('%s'), 'mountPath': dyn('%s'), 'readOnly': dyn(true)}" $volume $folder }}
        {{- include "killick.inject.toContainers" (list "volumeMounts/-" (printf "!c.?volumeMounts.orValue([]).exists(m, m.mountPath == '%s')" $folder) $mount) | indent 8 }}
        {{- if $variables }}
        {{- include "killick.inject.toContainers" (list "env" "!has(c.env)" "[]") | indent 8 }}
        {{- end }}
        {{- if .javaKey }}
        {{- /* Many containers set it already, for the heap's size. */}}
        {{- $last := "c.env.map(e, e.name).lastIndexOf('JAVA_TOOL_OPTIONS')" }}
        {{- $own := printf "c.env[%s].?value.orValue('')" $last }}
        {{- $lacks := printf "c.?env.orValue([]).exists(e, e.name == 'JAVA_TOOL_OPTIONS') && !has(c.env[%s].valueFrom) && !%s.contains('javax.net.ssl.trustStore')" $last $own }}
        {{- include "killick.inject.toContainers" (list (printf "env/' + string(%s) + '/value" $last) $lacks (printf "%s + ' %s'" $own $java)) | indent 8 }}
        {{- end }}
        {{- range $name, $value := $variables }}
        {{- include "killick.inject.toContainers" (list "env/-" (printf "!c.?env.orValue([]).exists(e, e.name == '%s')" $name) (printf "{'name': '%s', 'value': '%s'}" $name $value)) | indent 8 }}
        {{- end }}
{{- end }}

{{- define "killick.inject.pullSecret" }}
mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |
        {{- include "killick.inject.append" (list "imagePullSecrets" .name (printf "{'name': '%s'}" .name)) | nindent 8 }}
{{- end }}

{{- range $index, $entry := .Values.inject.trust }}
{{- include "killick.inject" (list $ (print "trust-" $index) $entry (include "killick.inject.trust" $entry)) }}
{{- end }}
{{- range $index, $entry := .Values.inject.pullSecrets }}
{{- include "killick.inject" (list $ (print "pull-secret-" $index) $entry (include "killick.inject.pullSecret" $entry)) }}
{{- end }}
