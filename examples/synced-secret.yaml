# A tenant shares one key of its own Secret. shop-web consents and gets it; shop-batch does not.
apiVersion: v1
kind: Namespace
metadata: {name: payments}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop-web
  annotations: {killick.dev/accept-from: payments}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop-batch}
---
apiVersion: v1
kind: Secret
metadata: {name: gateway, namespace: payments}
stringData: {client-token: example, admin-token: not-shared}
---
apiVersion: killick.dev/v1alpha1
kind: SyncedSecret
metadata: {name: gateway, namespace: payments}
spec:
  source: {name: gateway, keys: [client-token]}
  target:
    namespaces: {names: ["shop-*"]}
