# A clustersecret.io ClusterSecret, which killick serves with compat.clusterSecret=true.
apiVersion: clustersecret.io/v1
kind: ClusterSecret
metadata:
  name: example-token
matchNamespace: ["team-.*"]
avoidNamespaces: [".*-sandbox$"]
data:
  token: bm90LWEtcmVhbC10b2tlbg==
