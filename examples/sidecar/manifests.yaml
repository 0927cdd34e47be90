# As controller-gen writes config/webhook/manifests.yaml, with names of their own.
# The sidecar replaces the Service, so `webhook-service` and `system` may stay.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: guestbook-mutating-webhook-configuration
webhooks:
  - name: mguestbook-v1.kb.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: webhook-service
        namespace: system
        path: /mutate-webapp-example-com-v1-guestbook
    failurePolicy: Fail
    rules:
      - apiGroups: [webapp.example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [guestbooks]
    sideEffects: None
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: guestbook-validating-webhook-configuration
webhooks:
  - name: vguestbook-v1.kb.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: webhook-service
        namespace: system
        path: /validate-webapp-example-com-v1-guestbook
    failurePolicy: Fail
    rules:
      - apiGroups: [webapp.example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [guestbooks]
    sideEffects: None
