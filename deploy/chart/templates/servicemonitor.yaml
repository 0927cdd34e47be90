{{- if .Values.serviceMonitor.enabled }}
{{- /* Unlike a release's name, a Service's has no dot and starts with a letter. */}}
{{- $name := regexReplaceAll "^([0-9])" (include "killick.name" . | replace "." "-") "k${1}" }}
apiVersion: v1
kind: Service
metadata: {{- set (include "killick.metadata" . | fromYaml) "name" $name | toYaml | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "killick.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.port }}, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- merge (include "killick.metadata" . | fromYaml) (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "killick.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      # A metric's `namespace` is that of the object it describes, not of the Pod.
      honorLabels: true
      # The alerts tell releases apart by it.
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "killick.prefix" . }}}
{{- end }}
