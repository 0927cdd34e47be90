apiVersion: v1
kind: ServiceAccount
metadata: {{- include "killick.metadata" . | nindent 2 }}
