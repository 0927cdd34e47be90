# A JSON configuration file, made with ytt from a ConfigMap, a Secret, and a second Secret that may be absent.
apiVersion: v1
kind: Namespace
metadata: {name: mailer}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: mailer}
data: {relays: "smtp-1.example.com,smtp-2.example.com", port: "587"}
---
apiVersion: v1
kind: Secret
metadata: {name: smtp, namespace: mailer}
stringData: {password: 'a "quoted" word'}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: config-reader, namespace: mailer}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: config-reader, namespace: mailer}
rules:
  - {apiGroups: [""], resources: [configmaps, secrets], resourceNames: [settings, smtp, dkim], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: config-reader, namespace: mailer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: config-reader}
subjects:
  - {kind: ServiceAccount, name: config-reader, namespace: mailer}
---
apiVersion: killick.dev/v1alpha1
kind: SecretTemplate
metadata: {name: config, namespace: mailer}
spec:
  serviceAccountName: config-reader
  inputResources:
    - name: settings
      ref: {apiVersion: v1, kind: ConfigMap, name: settings}
    - name: smtp
      ref: {apiVersion: v1, kind: Secret, name: smtp}
    - name: dkim
      optional: true
      ref: {apiVersion: v1, kind: Secret, name: dkim}
  ytt: |
    #@ load("@ytt:data", "data")
    #@ load("@ytt:json", "json")
    #@ settings = data.values.settings.data

    #@ def config():
    relays:
    #@ for/end host in settings.relays.split(","):
    - host: #@ host
      port: #@ int(settings.port)
    password: #@ data.values.smtp.stringData.password
    #@ if/end data.values.dkim:
    dkimKey: #@ data.values.dkim.stringData["tls.key"]
    #@ end

    stringData:
      config.json: #@ json.encode(config(), indent=2)
