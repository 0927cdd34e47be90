# The receiver makes the Secret and asks for one key. Its Namespace needs no annotation.
apiVersion: v1
kind: Namespace
metadata: {name: payments}
---
apiVersion: v1
kind: Secret
metadata: {name: gateway, namespace: payments}
stringData: {client-token: example, admin-token: not-shared}
---
apiVersion: killick.dev/v1alpha1
kind: SyncedSecret
metadata: {name: gateway-on-request, namespace: payments}
spec:
  source: {name: gateway, keys: [client-token]}
  target:
    onRequest: true
    namespaces: {names: ["shop-*"]}
---
apiVersion: v1
kind: Secret
metadata:
  name: my-gateway
  namespace: shop-web
  annotations: {killick.dev/fill-from: SyncedSecret/payments/gateway-on-request}
stringData: {own: kept}
