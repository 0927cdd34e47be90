# A tenant adds a partner's CA, once its ConfigMap exists, to the public roots.
apiVersion: v1
kind: Namespace
metadata: {name: payments}
---
apiVersion: killick.dev/v1alpha1
kind: SyncedBundle
metadata: {name: partner-roots, namespace: payments}
spec:
  sources:
    - defaultCAs: {}
    - configMap: {name: partner-ca}
      optional: true
  target:
    configMap:
      - key: ca.crt
