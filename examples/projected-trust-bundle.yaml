# One ClusterTrustBundle in place of a copy in every namespace, and a Pod that mounts it.
# The API server and the kubelet need the feature gates ClusterTrustBundle and ClusterTrustBundleProjection.
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata:
  name: public-roots
spec:
  sources:
    - defaultCAs: {}
  target:
    clusterTrustBundle: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: reader
  namespace: default
spec:
  restartPolicy: Never
  containers:
    - name: reader
      image: busybox:1
      command: [grep, -c, BEGIN CERTIFICATE, /trust/roots.pem]
      volumeMounts:
        - {name: trust, mountPath: /trust}
  volumes:
    - name: trust
      projected:
        sources:
          - clusterTrustBundle: {name: public-roots, path: roots.pem}
