{{- if .Values.prometheusRule.enabled }}
{{- $job := printf "job=%q" (include "killick.prefix" .) }}
{{- $object := "{{ $labels.kind }} {{ $labels.name }}" }}
{{- /* Sidecars and the library are scraped under their webhooks' own jobs. */}}
{{- $anyJob := `kind="Webhook"` }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- merge (include "killick.metadata" . | fromYaml) (dict "labels" .Values.prometheusRule.labels) | toYaml | nindent 2 }}
spec:
  groups:
    - name: killick
      rules:
        - alert: KillickNoLeader
          expr: absent(killick_leader{ {{- $job }}} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of killick leads, so nothing is kept current. Look at its Pods.
        - alert: KillickObjectNotReady
          expr: max by (job, kind, namespace, name) (killick_object_ready{ {{- $job }}} or killick_object_ready{ {{- $anyJob }}}) == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $object }} is not Ready. Run killick doctor."
        - alert: KillickRemovalHeld
          expr: max by (job, kind, namespace, name) (killick_object_held_targets{ {{- $job }}}) > 0
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: "{{ $object }} would remove more copies than its limit allows. Undo the change, or run killick approve."
        - alert: KillickRestartsHalted
          expr: max by (job, kind, namespace, name) (killick_restarts_halted{ {{- $job }}}) > 0
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: "A change to {{ $object }} has made rollouts fail, so the other workloads keep the old data. Run killick doctor."
        - alert: KillickCopiedCertificateExpiring
          expr: min by (job, kind, namespace, name) (killick_object_expiry_timestamp_seconds{ {{- $job }}, kind=~"(Cluster|Synced)Secret.*"}) - time() < 14 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $object }} copies a certificate that expires within 14 days. Renew its source."
        - alert: KillickWebhookCertificateExpiring
          expr: >-
            min by (job, kind, namespace, name) (killick_object_expiry_timestamp_seconds{ {{- $job }}, kind=~"WebhookCertificate|InjectedSecret"}
            or killick_object_expiry_timestamp_seconds{ {{- $anyJob }}}) - time() < 7 * 86400
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: "{{ $object }} expires within a week and has not been renewed. Run killick doctor."
        - alert: KillickBundleCertificateExpiring
          expr: min by (job, kind, namespace, name) (killick_object_own_expiry_timestamp_seconds{ {{- $job }}}) - time() < 30 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $object }} holds a certificate of yours that expires within 30 days. Run killick doctor."
        - alert: KillickRotationStuck
          expr: max by (job, kind, namespace, name) (killick_rotation_phase{ {{- $job }}, phase="Staged"} or killick_rotation_phase{ {{- $anyJob }}, phase="Staged"}) == 1
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "{{ $object }} cannot put its next CA in every caBundle. killick status names the target."
        - alert: KillickApiErrors
          expr: >-
            sum by (job) (rate(killick_api_requests_total{ {{- $job }}, code=~"none|401|429|5.."}[5m]))
            / sum by (job) (rate(killick_api_requests_total{ {{- $job }}}[5m])) > 0.1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Over a tenth of killick's requests to the API server fail.
{{- end }}
