# One pull secret, in every namespace whose name starts with team-.
apiVersion: v1
kind: Namespace
metadata: {name: infra}
---
apiVersion: v1
kind: Namespace
metadata: {name: team-red}
---
apiVersion: v1
kind: Namespace
metadata: {name: team-blue}
---
apiVersion: v1
kind: Secret
metadata: {name: registry, namespace: infra}
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: '{"auths": {"registry.example": {"username": "pull", "password": "example"}}}'
---
apiVersion: killick.dev/v1alpha1
kind: ClusterSecret
metadata: {name: registry}
spec:
  source: {namespace: infra, name: registry}
  target:
    namespaces: {names: ["team-*"]}
