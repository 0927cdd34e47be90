# What the real secretgen-controller serves first, in the namespaces team-a and team-b.
apiVersion: secretgen.k14s.io/v1alpha1
kind: Password
metadata: {name: password, namespace: team-a, labels: {team: a}, annotations: {note: b}}
spec: {length: 20, symbols: 2, secretTemplate: {stringData: {username: $$admin, password: $(value)}}}
---
{apiVersion: secretgen.k14s.io/v1alpha1, kind: RSAKey, metadata: {name: rsa, namespace: team-a}, spec: {}}
---
{apiVersion: secretgen.k14s.io/v1alpha1, kind: SSHKey, metadata: {name: ssh, namespace: team-a}, spec: {}}
---
apiVersion: secretgen.k14s.io/v1alpha1
kind: Certificate
metadata: {name: ca, namespace: team-a}
spec: {isCA: true, commonName: ca, duration: 36500}
---
apiVersion: secretgen.k14s.io/v1alpha1
kind: Certificate
metadata: {name: leaf, namespace: team-a}
spec:
  caRef: {name: ca}
  organization: a&b
  alternativeNames: [leaf.example, 10.0.0.1]
  extendedKeyUsage: [server_auth, client_auth]
  duration: 36000
---
apiVersion: secretgen.carvel.dev/v1alpha1
kind: SecretTemplate
metadata: {name: registry, namespace: team-a}
spec:
  inputResources: [{name: login, ref: {apiVersion: v1, kind: Secret, name: password}}]
  template:
    type: kubernetes.io/dockerconfigjson
    stringData:
      .dockerconfigjson: '{"{"}"auths":{"{"}"r.example":{"{"}"username":"<a>","auth":"$(.login.data.password)"}}}'
---
{apiVersion: secretgen.carvel.dev/v1alpha1, kind: SecretExport, metadata: {name: registry, namespace: team-a}, spec: {toNamespace: "*"}}
---
apiVersion: secretgen.carvel.dev/v1alpha1
kind: SecretExport
metadata: {name: password, namespace: team-a}
spec:
  dangerousToNamespacesSelector: [{key: metadata.name, operator: In, values: [team-b]}]
---
{apiVersion: secretgen.carvel.dev/v1alpha1, kind: SecretExport, metadata: {name: ssh, namespace: team-a}, spec: {toNamespaces: [team-b]}}
---
apiVersion: secretgen.carvel.dev/v1alpha1
kind: SecretImport
metadata: {name: password, namespace: team-b, labels: {team: b}}
spec: {fromNamespace: team-a}
---
{apiVersion: secretgen.carvel.dev/v1alpha1, kind: SecretImport, metadata: {name: ssh, namespace: team-b}, spec: {fromNamespace: team-a}}
---
apiVersion: v1
kind: Secret
metadata: {name: pull, namespace: team-b, annotations: {secretgen.carvel.dev/image-pull-secret: ""}}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: "{}"}
