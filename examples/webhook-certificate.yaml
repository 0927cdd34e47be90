# A serving certificate for the Service `greeter`, and a webhook configuration that gets its CA.
# The webhook's pods mount the Secret `greeter-tls`.
apiVersion: v1
kind: Namespace
metadata:
  name: greeter
---
apiVersion: killick.dev/v1alpha1
kind: WebhookCertificate
metadata:
  name: greeter
  namespace: greeter
spec:
  service: {name: greeter}
  secretName: greeter-tls
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: greeter
  annotations:
    killick.dev/inject-ca-from: greeter/greeter
webhooks:
  - name: greeter.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      # No caBundle, and no placeholder for it.
      service: {namespace: greeter, name: greeter, path: /validate}
    objectSelector:
      matchLabels: {example.com/greet: "true"}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [configmaps]
