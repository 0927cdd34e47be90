{{/* The name of the Deployment and the ServiceAccount. */}}
{{- define "killick.name" -}}
{{- ternary .Release.Name (printf "%s-killick" .Release.Name) (contains "killick" .Release.Name) -}}
{{- end }}

{{/* The start of names outside the release's namespace, where two releases of one name must not collide. */}}
{{- define "killick.prefix" -}}
{{- $name := include "killick.name" . -}}
{{- ternary $name (printf "%s.%s" .Release.Namespace $name) (eq $name .Release.Namespace) -}}
{{- end }}

{{- define "killick.selector" -}}
app.kubernetes.io/name: killick
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "killick.labels" -}}
{{ include "killick.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The metadata of the release's one object of a namespaced kind. */}}
{{- define "killick.metadata" -}}
name: {{ include "killick.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "killick.labels" . | nindent 2 }}
{{- end }}

{{/* The controllers that run, as --controllers takes them. */}}
{{- define "killick.controllers" -}}
{{- $on := list -}}
{{- $all := deepCopy .Values.controllers -}}
{{- range $name, $like := dict "clusterConfigMap" "clusterSecret" "syncedConfigMap" "syncedSecret" "syncedBundle" "syncedSecret" "generatedSecret" "secretTemplate" -}}
{{- if not (kindIs "bool" (get $all $name)) }}{{ $_ := set $all $name (get $all $like) }}{{ end -}}
{{- end -}}
{{- range $name, $enabled := $all -}}
{{- if and $enabled (or (not $.Values.namespaces) (has $name (list "syncedSecret" "syncedConfigMap" "secretTemplate" "generatedSecret" "restart"))) -}}
{{- $on = append $on (kebabcase $name) -}}
{{- end -}}
{{- end -}}
{{- join "," $on -}}
{{- end }}

{{/* The tools that are served in place, as --compat takes them. */}}
{{- define "killick.compat" -}}
{{- if and .Values.namespaces (or .Values.compat.trustManager .Values.compat.clusterSecret) -}}
{{- fail "compat.trustManager and compat.clusterSecret need cluster-wide rights, so they cannot go with `namespaces`" -}}
{{- end -}}
{{- if or .Values.compat.reflector .Values.compat.replicator -}}
{{- if .Values.namespaces -}}
{{- fail "compat.reflector and compat.replicator need cluster-wide rights, so they cannot go with `namespaces`" -}}
{{- else if kindIs "invalid" .Values.compat.pushFrom -}}
{{- fail "compat.reflector and compat.replicator need compat.pushFrom. killick doctor prints the namespaces that push today" -}}
{{- else if and .Values.compat.replicator .Values.compat.allowAll (not .Values.policies.dropInAuthors) -}}
{{- fail "compat.allowAll needs policies.dropInAuthors, or every tenant could read every Secret" -}}
{{- end -}}
{{- end -}}
{{- $on := list -}}
{{- range list "trustManager" "secretgen" "clusterSecret" "reloader" "reflector" "replicator" -}}
{{- if get $.Values.compat . }}{{ $on = append $on (kebabcase .) }}{{ end -}}
{{- end -}}
{{- join "," $on -}}
{{- end }}

{{- define "killick.lease" -}}
{{ list "killick" .Values.instance | compact | join "-" }}
{{- end }}
