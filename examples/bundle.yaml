# Mozilla's roots and a company's own, in every namespace but Kubernetes'.
apiVersion: v1
kind: Namespace
metadata: {name: pki}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: roots, namespace: pki}
data:
  example.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBhDCCASugAwIBAgIUYfpeoXtSvgbQ/0+JIYGI7u0YFeAwCgYIKoZIzj0EAwIw
    FzEVMBMGA1UEAwwMRXhhbXBsZSBSb290MCAXDTI2MTIyNTEzMDU1MFoYDzIxMjYx
    MjAxMTMwNTUwWjAXMRUwEwYDVQQDDAxFeGFtcGxlIFJvb3QwWTATBgcqhkjOPQIB
    BggqhkjOPQMBBwNCAARwzwXEMmCANjIPVmP5U2ONNdKSVlNKkamGIw+sm7V0b7Lk
    d/PGuunkpTTQec1XXb8LT/PQ3FCtWqVyKuv5TXjio1MwUTAdBgNVHQ4EFgQU/wyN
    HF1VioPjyh2qc0lQWJOeP/4wHwYDVR0jBBgwFoAU/wyNHF1VioPjyh2qc0lQWJOe
    P/4wDwYDVR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNHADBEAiB/cVbCDO2FKXQy
    wbGldgLzU1n12mLIHhcG89MF8Qf3eAIgJ4mo4Stnnc5w+UHP+FxekzBDJF5yJVpQ
    5ckVSpbWuG4=
    -----END CERTIFICATE-----
---
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata: {name: company-roots}
spec:
  sources:
    - defaultCAs: {}
    - configMap: {namespace: pki, name: roots, key: "*.crt"}
    - secret: {namespace: pki, selector: {matchLabels: {root: "true"}}, key: ca.crt}
      optional: true
  drop: {expired: true}
  keepRemovedFor: 24h
  target:
    namespaces: {exclude: ["kube-*"]}
    configMap:
      - key: bundle.pem
      - {key: bundle.p12, format: pkcs12}
