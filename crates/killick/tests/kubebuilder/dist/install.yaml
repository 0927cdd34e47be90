# What `make build-installer` gives for such a project, less the Deployment and its rights. The test fills in $ID and $PORT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: guestbooks.webapp.example.com
  annotations:
    cert-manager.io/inject-ca-from: $ID/guestbook-serving-cert
spec:
  group: webapp.example.com
  names: {kind: Guestbook, plural: guestbooks}
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {name: guestbook-webhook-service, namespace: $ID, path: /convert, port: $PORT}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {pages: {type: integer}}}}}
    - name: v2
      served: true
      storage: false
      schema:
        openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {length: {type: integer}}}}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: guestbook-serving-cert, namespace: $ID}
spec:
  dnsNames:
    - guestbook-webhook-service.$ID.svc
    - guestbook-webhook-service.$ID.svc.cluster.local
  issuerRef: {kind: Issuer, name: guestbook-selfsigned-issuer}
  secretName: webhook-server-cert
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: guestbook-selfsigned-issuer, namespace: $ID}
spec:
  selfSigned: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: guestbook-validating-webhook-configuration
  annotations:
    cert-manager.io/inject-ca-from: $ID/guestbook-serving-cert
webhooks:
  - name: vguestbook-v1.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {name: guestbook-webhook-service, namespace: $ID, path: /validate-webapp-example-com-v1-guestbook, port: $PORT}
    rules:
      - {apiGroups: [webapp.example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [guestbooks]}
