# A trust-manager Bundle, which killick serves with compat.trustManager=true.
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata:
  name: example-roots
spec:
  sources:
    - configMap: {name: company-roots, key: ca.crt}
  target:
    configMap: {key: ca.crt}
    additionalFormats:
      jks: {key: ca.jks}
    namespaceSelector:
      matchLabels: {trust: enabled}
