# A webhook's certificate as a kubebuilder project has it after `kustomize build`, for `killick migrate`.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: demo-selfsigned-issuer, namespace: demo-system}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: demo-serving-cert, namespace: demo-system}
spec:
  dnsNames:
    - demo-webhook-service.demo-system.svc
    - demo-webhook-service.demo-system.svc.cluster.local
  issuerRef: {kind: Issuer, name: demo-selfsigned-issuer}
  secretName: webhook-server-cert
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: demo-validating-webhook-configuration
  annotations:
    cert-manager.io/inject-ca-from: demo-system/demo-serving-cert
webhooks:
  - name: vwidget.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: demo-webhook-service, namespace: demo-system, path: /validate}
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [widgets]}
