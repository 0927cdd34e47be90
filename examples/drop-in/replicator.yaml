# replicator's annotations: a ConfigMap that is pushed and pulled, and a Secret that may be pulled.
apiVersion: v1
kind: Namespace
metadata: {name: team-a}
---
apiVersion: v1
kind: Namespace
metadata: {name: team-b}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: infra
  annotations:
    replicator.v1.mittwald.de/replicate-to: team-.*
    replicator.v1.mittwald.de/replication-allowed: "true"
    replicator.v1.mittwald.de/replication-allowed-namespaces: shop-web
data: {region: north}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: my-settings
  namespace: shop-web
  annotations: {replicator.v1.mittwald.de/replicate-from: infra/settings}
---
apiVersion: v1
kind: Secret
metadata:
  name: token
  namespace: infra
  annotations:
    replicator.v1.mittwald.de/replication-allowed: "true"
    replicator.v1.mittwald.de/replication-allowed-namespaces: shop-.*
stringData: {token: not-a-real-token}
