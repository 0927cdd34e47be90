# An image pull Secret, from a user name and a token. Secrets of its own namespace need no ServiceAccount.
apiVersion: v1
kind: Namespace
metadata: {name: builds}
---
apiVersion: v1
kind: Secret
metadata: {name: robot, namespace: builds}
stringData: {username: robot, token: t0ken}
---
apiVersion: killick.dev/v1alpha1
kind: SecretTemplate
metadata: {name: pull, namespace: builds}
spec:
  inputResources:
    - name: robot
      ref: {apiVersion: v1, kind: Secret, name: robot}
  template:
    type: kubernetes.io/dockerconfigjson
    stringData:
      .dockerconfigjson: |
        {"auths": {"registry.example.com": {
          "username": $(.robot.stringData.username | json),
          "password": $(.robot.stringData.token | json)
        }}}
