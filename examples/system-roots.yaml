# One machine's CA roots for every namespace, in three formats, and as a ClusterTrustBundle. First load them:
#   kubectl -n killick create configmap host-roots --from-file=roots.pem=/etc/ssl/certs/ca-certificates.crt
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata:
  name: system-roots
spec:
  sources:
    - configMap: {namespace: killick, name: host-roots, key: roots.pem}
  target:
    configMap:
      - key: bundle.pem
      - {key: bundle.jks, format: jks}
      - {key: bundle.p12, format: pkcs12}
    clusterTrustBundle: {}
