# A platform team copies a ConfigMap with one key renamed, and a tenant offers one to a namespace that consents.
apiVersion: v1
kind: Namespace
metadata: {name: infra}
---
apiVersion: v1
kind: Namespace
metadata: {name: team-a}
---
apiVersion: v1
kind: Namespace
metadata: {name: payments}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop-web
  annotations: {killick.dev/accept-from: "payments, payments/configmap/endpoints"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: proxy
  namespace: infra
  labels: {example.com/purpose: egress}
data: {url: "http://proxy.example:3128"}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterConfigMap
metadata: {name: proxy}
spec:
  source: {namespace: infra, name: proxy, labels: [example.com/*]}
  target:
    namespaces: {names: ["team-*"]}
    rename: {url: HTTPS_PROXY}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: endpoints, namespace: payments}
data: {gateway: "https://gateway.payments.svc"}
---
apiVersion: killick.dev/v1alpha1
kind: SyncedConfigMap
metadata: {name: endpoints, namespace: payments}
spec:
  source: {name: endpoints}
  target:
    namespaces: {names: ["shop-*"]}
