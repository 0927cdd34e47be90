# A password that is made once, in the cluster, and two other forms of it.
apiVersion: killick.dev/v1alpha1
kind: GeneratedSecret
metadata: {name: shop-login, namespace: default}
spec:
  values:
    - {key: username, literal: shop}
    - {key: password, password: {symbols: 2}}
---
apiVersion: killick.dev/v1alpha1
kind: SecretTemplate
metadata: {name: shop-access, namespace: default}
spec:
  inputResources:
    - {name: login, ref: {apiVersion: v1, kind: Secret, name: shop-login}}
  template:
    stringData:
      url: postgres://$(.login.stringData.username | url):$(.login.stringData.password | url)@db/shop
      auth: $(.login.stringData.password | htpasswd .login.stringData.username)
