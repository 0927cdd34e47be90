# reflector's annotations: a Secret that is pushed and pulled, and a ConfigMap that may be pulled.
apiVersion: v1
kind: Namespace
metadata: {name: team-a}
---
apiVersion: v1
kind: Namespace
metadata: {name: team-b}
---
apiVersion: v1
kind: Secret
metadata:
  name: wildcard
  namespace: infra
  annotations:
    reflector.v1.k8s.emberstack.com/reflection-allowed: "true"
    reflector.v1.k8s.emberstack.com/reflection-auto-enabled: "true"
    reflector.v1.k8s.emberstack.com/reflection-auto-namespaces: team-.*
stringData: {token: not-a-real-token}
---
apiVersion: v1
kind: Secret
metadata:
  name: my-wildcard
  namespace: shop-web
  annotations: {reflector.v1.k8s.emberstack.com/reflects: infra/wildcard}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: notice
  namespace: infra
  annotations: {reflector.v1.k8s.emberstack.com/reflection-allowed: "true"}
data: {text: example}
