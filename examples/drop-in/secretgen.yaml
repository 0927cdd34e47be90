# A secretgen-controller SecretTemplate, which killick serves with compat.secretgen=true.
apiVersion: secretgen.carvel.dev/v1alpha1
kind: SecretTemplate
metadata:
  name: example-database
  namespace: team-a
spec:
  inputResources:
    - name: creds
      ref: {apiVersion: v1, kind: Secret, name: postgres}
  template:
    data:
      password: $(.creds.data.password)
    stringData:
      host: "{.creds.metadata.name}.$(.creds.metadata.namespace).svc"
