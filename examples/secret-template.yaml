# A database URL, from a Service in another namespace and the Secret that this Service names.
apiVersion: v1
kind: Namespace
metadata: {name: databases}
---
apiVersion: v1
kind: Namespace
metadata: {name: orders}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres-7f3a
  namespace: databases
  labels: {app: postgres, role: primary}
  annotations: {example.com/credentials: postgres-app}
spec:
  ports:
    - {name: metrics, port: 9187}
    - {name: sql, port: 5432}
---
apiVersion: v1
kind: Secret
metadata: {name: postgres-app, namespace: databases}
stringData: {username: app, password: "p@ss/w0rd"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: database-reader, namespace: orders}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: database-reader, namespace: databases}
rules:
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [postgres-app], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: database-reader, namespace: databases}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: database-reader}
subjects:
  - {kind: ServiceAccount, name: database-reader, namespace: orders}
---
apiVersion: killick.dev/v1alpha1
kind: SecretTemplate
metadata: {name: database, namespace: orders}
spec:
  serviceAccountName: database-reader
  inputResources:
    - name: db
      ref:
        apiVersion: v1
        kind: Service
        namespace: databases
        selector: {matchLabels: {app: postgres, role: primary}}
    - name: creds
      ref:
        apiVersion: v1
        kind: Secret
        namespace: databases
        name: $(.db.metadata.annotations['example.com/credentials'])
  template:
    stringData:
      url: "postgres://$(.creds.stringData.username | url):$(.creds.stringData.password | url)\
        @$(.db.metadata.name).databases.svc:$(.db.spec.ports[?(@.name=='sql')].port)/orders"
    data:
      password: $(.creds.data.password)
