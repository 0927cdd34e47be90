# secretgen-controller's other kinds, which killick serves with compat.secretgen=true.
apiVersion: secretgen.k14s.io/v1alpha1
kind: Password
metadata: {name: admin, namespace: team-a}
spec:
  length: 24
  symbols: 2
  secretTemplate:
    stringData: {username: admin, password: $(value)}
---
apiVersion: secretgen.k14s.io/v1alpha1
kind: RSAKey
metadata: {name: signing, namespace: team-a}
spec: {}
---
apiVersion: secretgen.k14s.io/v1alpha1
kind: SSHKey
metadata: {name: deploy, namespace: team-a}
spec: {}
---
apiVersion: secretgen.k14s.io/v1alpha1
kind: Certificate
metadata: {name: root, namespace: team-a}
spec: {isCA: true, commonName: root}
---
apiVersion: secretgen.carvel.dev/v1alpha1
kind: SecretExport
metadata: {name: admin, namespace: team-a}
spec: {toNamespace: team-b}
---
apiVersion: secretgen.carvel.dev/v1alpha1
kind: SecretImport
metadata: {name: admin, namespace: team-b}
spec: {fromNamespace: team-a}
