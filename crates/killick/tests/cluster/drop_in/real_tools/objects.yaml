# What the real tools serve first. tests/real_tools.rs adds the namespaces and the sources.
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: roots}
spec:
  sources:
    - configMap: {name: source, key: ca.crt}
    - configMap: {name: source, key: empty.crt}
    - configMap: {name: source, key: binary.crt}
  target:
    configMap: {key: ca.crt, metadata: {labels: {team: a}, annotations: {note: b}}}
    secret: {key: ca.pem}
    additionalFormats:
      jks: {key: ca.jks}
      pkcs12: {key: ca.p12, password: open-sesame, profile: Modern2023}
    namespaceSelector: {matchLabels: {trust: enabled}}
---
apiVersion: secretgen.carvel.dev/v1alpha1
kind: SecretTemplate
metadata: {name: built, namespace: team-a}
spec:
  inputResources:
    - {name: login, ref: {apiVersion: v1, kind: Secret, name: login}}
  template:
    metadata: {labels: {team: a}}
    data: {password: $(.login.data.password)}
    stringData: {url: "https://{.login.metadata.name}.$(.login.metadata.namespace).svc"}
---
apiVersion: clustersecret.io/v1
kind: ClusterSecret
metadata:
  name: token
  labels: {team: a, app.kubernetes.io/name: token}
matchNamespace: [team-.*]
data: {token: b25l}
---
apiVersion: clustersecret.io/v1
kind: ClusterSecret
metadata: {name: retired}
matchNamespace: [team-.*]
data: {token: dHdv}
