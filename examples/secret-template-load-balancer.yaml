# A LoadBalancer's IP address or host name, whichever the cloud assigns, and the Service's own name until then.
apiVersion: v1
kind: Namespace
metadata: {name: edge}
---
apiVersion: v1
kind: Service
metadata: {name: gateway, namespace: edge}
spec:
  type: LoadBalancer
  ports:
    - {name: https, port: 443}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gateway-reader, namespace: edge}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gateway-reader, namespace: edge}
rules:
  - {apiGroups: [""], resources: [services], resourceNames: [gateway], verbs: [get, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gateway-reader, namespace: edge}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gateway-reader}
subjects:
  - {kind: ServiceAccount, name: gateway-reader, namespace: edge}
---
apiVersion: killick.dev/v1alpha1
kind: SecretTemplate
metadata: {name: gateway-address, namespace: edge}
spec:
  serviceAccountName: gateway-reader
  inputResources:
    - name: lb
      ref: {apiVersion: v1, kind: Service, name: gateway}
  template:
    stringData:
      host: $(.lb.status.loadBalancer.ingress[0].ip | default .lb.status.loadBalancer.ingress[0].hostname | default "gateway.edge.svc")
      port: $(.lb.spec.ports[0].port)
