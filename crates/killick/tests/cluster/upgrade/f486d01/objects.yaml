{apiVersion: v1, kind: Namespace, metadata: {name: pki}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: loose}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: infra}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: hooks}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team-b}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels: {trust: enabled}
  annotations: {killick.dev/accept-from: infra}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: roots, namespace: pki}
data:
  root.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBfTCCASOgAwIBAgIUBfGLvV6Pg9gMOOh9AvpOTTZcOHcwCgYIKoZIzj0EAwIw
    EzERMA8GA1UEAwwIcmV0YWluZWQwIBcNMjYxMjI5MTgyNTQ4WhgPMjEyNjEyMDUx
    ODI1NDhaMBMxETAPBgNVBAMMCHJldGFpbmVkMFkwEwYHKoZIzj0CAQYIKoZIzj0D
    AQcDQgAEXUd7qdvdCFjONiUoabMMuqMRor1LYLhy7+7A5vIE1ksorqkQUyUitMjG
    MayJGwmSfjSXhK0sjyoB2sFezPLzjKNTMFEwHQYDVR0OBBYEFBaaP+uZTqxTavBy
    2yA3H9IUa81rMB8GA1UdIwQYMBaAFBaaP+uZTqxTavBy2yA3H9IUa81rMA8GA1Ud
    EwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIgbkmguJixWOa/AM12Dv1UaLby
    XqdA11grvR/82DWwsTwCIQD3pJ8a+N79Z6zKna+BQiaPg+LEntG7MCBH7ZzeVRkT
    lQ==
    -----END CERTIFICATE-----
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fragile, namespace: pki}
data:
  root.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBgDCCASegAwIBAgIUYtadtyZ+xjmNb9G3SweysYyceJkwCgYIKoZIzj0EAwIw
    FTETMBEGA1UEAwwKdW5yZWFkYWJsZTAgFw0yNjEyMjkxODI1NDhaGA8yMTI2MTIw
    NTE4MjU0OFowFTETMBEGA1UEAwwKdW5yZWFkYWJsZTBZMBMGByqGSM49AgEGCCqG
    SM49AwEHA0IABESgx9fU0/W/wCcMRamIxXKn8ZeGk2KHdFGprhCmlcIc8To1Mmx/
    HCV5+8Fn9M//6HnRmzFMdoXj8ecaybab0dGjUzBRMB0GA1UdDgQWBBRLRBoNdocw
    L1b4oXdBLI7zPmfe7DAfBgNVHSMEGDAWgBRLRBoNdocwL1b4oXdBLI7zPmfe7DAP
    BgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0cAMEQCIDXZsEdkn0f0u8ZlWcVv
    t5oM9dASFRg5x8nAh8Uc78VbAiBUsc1N0xVmxOs6bYvtYBo6TamjtmzZfzprH0mt
    eVdiCQ==
    -----END CERTIFICATE-----
---
apiVersion: v1
kind: ConfigMap
metadata: {name: any, namespace: loose}
data:
  root.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBczCCARmgAwIBAgIUIOj3qyKVKHpobB3npHl2olLYq9MwCgYIKoZIzj0EAwIw
    DjEMMAoGA1UEAwwDYW55MCAXDTI2MTIyOTE4MjU0OFoYDzIxMjYxMjA1MTgyNTQ4
    WjAOMQwwCgYDVQQDDANhbnkwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARRrg1d
    IUsu+WTIkhCgPLICxH9pVFYXdCMxQe76kpz5JTSHbvMpp4wEVBaMArWKdB8M3AfX
    nuILowBnvAHAMJYDo1MwUTAdBgNVHQ4EFgQUQa5OY9/fbAIBM7q1MBZth4POHp0w
    HwYDVR0jBBgwFoAUQa5OY9/fbAIBM7q1MBZth4POHp0wDwYDVR0TAQH/BAUwAwEB
    /zAKBggqhkjOPQQDAgNIADBFAiB8w52k/jrUm1S4GobybAlWX5VRGCAGI78GaPVL
    PeJDRAIhAJE8fLArBdwxnpShF4XdHwKaGqgldITieA60xU1ZrakA
    -----END CERTIFICATE-----
---
apiVersion: v1
kind: Secret
metadata: {name: root, namespace: pki, labels: {root: "true"}}
stringData:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBgzCCASmgAwIBAgIUGqRvSt0ag/O2LAGqXktD8yaENNwwCgYIKoZIzj0EAwIw
    FjEUMBIGA1UEAwwLZnJvbSBzZWNyZXQwIBcNMjYxMjI5MTgyNTQ4WhgPMjEyNjEy
    MDUxODI1NDhaMBYxFDASBgNVBAMMC2Zyb20gc2VjcmV0MFkwEwYHKoZIzj0CAQYI
    KoZIzj0DAQcDQgAEnnwk79lJ1AG5KUwM4OEh+GVKCTNjClQWEhDabAiQkZuAuAZQ
    16eP2lAVWSfcC2ohHIyJJzQTqXCzhr9M66tb0KNTMFEwHQYDVR0OBBYEFKCW+k+0
    Iun1/deiapp/frVf+eIbMB8GA1UdIwQYMBaAFKCW+k+0Iun1/deiapp/frVf+eIb
    MA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIgSWqXugBW7ClMLEIh
    kI5ghOutQsgR30wEseW5RVHDtQUCIQD7v22u0ZTSgNNyyPAL6U4QLm9ppWclW9Wd
    JTd9WaVChw==
    -----END CERTIFICATE-----
---
{apiVersion: v1, kind: Secret, metadata: {name: source, namespace: infra}, stringData: {token: one}}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata: {name: roots}
spec:
  sources:
    - defaultCAs: {}
    - configMap: {namespace: pki, name: roots, key: "*.crt"}
    - {secret: {namespace: pki, selector: {matchLabels: {root: "true"}}, key: ca.crt}, optional: true}
    - inline: |
        -----BEGIN CERTIFICATE-----
        MIIBeTCCAR+gAwIBAgIUX5tHRyormjnZk1LTeKVPl0qnLm0wCgYIKoZIzj0EAwIw
        ETEPMA0GA1UEAwwGaW5saW5lMCAXDTI2MTIyOTE4MjU0OFoYDzIxMjYxMjA1MTgy
        NTQ4WjARMQ8wDQYDVQQDDAZpbmxpbmUwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNC
        AASj7HF8jESCJKxtzbImf8l76jF/vO2Pi2O2RlHelZD8MIcTuJ1lro2OGXIDuKsx
        1evXG8lo241Du5AGTbyid+jPo1MwUTAdBgNVHQ4EFgQU1ZApflIlNg0Fp4E0sVA1
        erqry38wHwYDVR0jBBgwFoAU1ZApflIlNg0Fp4E0sVA1erqry38wDwYDVR0TAQH/
        BAUwAwEB/zAKBggqhkjOPQQDAgNIADBFAiBOXzLcwxIUFU1YG1ZUzo44S7DF2USW
        nLvAXG+nsNrLLAIhAPzfPC1YrZJCpcCP088u5W9Fmtypr/esNVpYeBycPGtY
        -----END CERTIFICATE-----
  drop: {expired: true}
  keepRemovedFor: 876000h
  target:
    namespaces: {names: ["team-*"]}
    metadata: {labels: {tier: platform}, annotations: {example.com/note: kept}}
    configMap:
      - key: ca.pem
      - {key: ca.jks, format: jks}
      - {key: ca.p12, format: pkcs12, password: changeit}
    secret: [{key: ca.pem}]
    clusterTrustBundle: {signerName: example.com/pki}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata: {name: plain}
spec:
  sources: [{defaultCAs: {}}]
  target: {namespaces: {names: ["team-*"]}, configMap: [{key: ca.pem}], deletionPolicy: Retain}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata: {name: broken}
spec:
  sources: [{defaultCAs: {}}, {configMap: {namespace: pki, name: fragile}}]
  keepRemovedFor: 24h
  target: {namespaces: {names: ["team-*"]}, configMap: [{key: ca.pem}]}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata: {name: any-source}
spec:
  sources: [{configMap: {namespace: loose, selector: {}}}]
  target: {namespaces: {names: ["team-*"]}, configMap: [{key: ca.pem}]}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterBundle
metadata: {name: java}
spec:
  sources: [{defaultCAs: {}}]
  target: {namespaces: {names: [team-a]}, configMap: [{key: truststore.jks}]}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterSecret
metadata: {name: registry}
spec:
  source: {namespace: infra, name: source, keys: [token]}
  target: {namespaces: {names: ["team-*"]}, metadata: {labels: {tier: platform}}}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterSecret
metadata: {name: migrated}
spec:
  source: {namespace: infra, name: source}
  target: {namespaces: {names: ["team-*"]}, adoptExisting: true}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterSecret
metadata: {name: any-namespace}
spec:
  source: {namespace: infra, name: source}
  target: {namespaces: {names: ["team-*"], selector: {matchLabels: {}}}}
---
apiVersion: killick.dev/v1alpha1
kind: ClusterSecret
metadata: {name: blue, labels: {killick.dev/instance: blue}}
spec:
  source: {namespace: infra, name: source}
  target: {namespaces: {names: ["team-*"]}}
---
apiVersion: killick.dev/v1alpha1
kind: SyncedSecret
metadata: {name: shared, namespace: infra}
spec:
  source: {name: source}
  target: {namespaces: {names: ["team-*"]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader, namespace: infra}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: infra}
rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: infra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: reader, namespace: infra}]
---
apiVersion: killick.dev/v1alpha1
kind: SecretTemplate
metadata: {name: jsonpath, namespace: infra}
spec:
  serviceAccountName: reader
  inputResources: [{name: source, ref: {apiVersion: v1, kind: Secret, name: source}}]
  template: {stringData: {token: $(.source.stringData.token)}}
---
apiVersion: killick.dev/v1alpha1
kind: SecretTemplate
metadata: {name: ytt, namespace: infra}
spec:
  inputResources: [{name: source, ref: {apiVersion: v1, kind: Secret, name: source}}]
  ytt: |
    #@ load("@ytt:data", "data")
    immutable: true
    stringData:
      token: #@ data.values.source.stringData.token
---
apiVersion: killick.dev/v1alpha1
kind: WebhookCertificate
metadata: {name: settling, namespace: hooks}
spec:
  service: {name: settling}
  lifetimes: {certificate: 876000h, authority: 876000h, settle: 250000h}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: settling
  annotations: {killick.dev/inject-ca-from: hooks/settling}
webhooks:
  - name: settling.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: hooks, name: settling}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
---
apiVersion: killick.dev/v1alpha1
kind: WebhookCertificate
metadata: {name: draining, namespace: hooks}
spec:
  service: {name: draining}
  deletionPolicy: Delete
  lifetimes: {certificate: 876000h, authority: 876000h, settle: 1s, drain: 250000h}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: draining
  annotations: {killick.dev/inject-ca-from: hooks/draining}
webhooks:
  - name: draining.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: hooks, name: draining}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
---
apiVersion: killick.dev/v1alpha1
kind: WebhookCertificate
metadata: {name: renamed, namespace: hooks}
spec:
  service: {name: renamed}
  secretName: earlier
  lifetimes: {certificate: 876000h, authority: 876000h, settle: 1s, drain: 1s}
---
{apiVersion: v1, kind: Service, metadata: {name: sidecar, namespace: hooks}, spec: {type: ExternalName, externalName: localhost}}
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: drop-in}
spec:
  sources: [{secret: {name: root, key: ca.crt}}]
  target:
    configMap: {key: ca.crt}
    additionalFormats: {jks: {key: ca.jks}}
    namespaceSelector: {matchLabels: {trust: enabled}}
---
apiVersion: secretgen.carvel.dev/v1alpha1
kind: SecretTemplate
metadata: {name: secretgen, namespace: infra}
spec:
  inputResources: [{name: source, ref: {apiVersion: v1, kind: Secret, name: source}}]
  template: {data: {token: $(.source.data.token)}}
---
apiVersion: clustersecret.io/v1
kind: ClusterSecret
metadata: {name: drop-in}
matchNamespace: [team-]
data: {valueFrom: {secretKeyRef: {namespace: infra, name: source}}}
