apiVersion: v1
kind: ConfigMap
metadata: {name: roots, namespace: pki}
data:
  root.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBezCCASGgAwIBAgIUEKzQGKl4pUKGce+/PbfWd1pciKAwCgYIKoZIzj0EAwIw
    EjEQMA4GA1UEAwwHY3VycmVudDAgFw0yNjEyMjkxODI1NDhaGA8yMTI2MTIwNTE4
    MjU0OFowEjEQMA4GA1UEAwwHY3VycmVudDBZMBMGByqGSM49AgEGCCqGSM49AwEH
    A0IABDooA64VrFONeSxovFjGEfo64ph9/dx276Lmj1dmCTlZwHbhb3xxTPYMOuWe
    fPLIINR1huyFDuan/m7C3fMHzS6jUzBRMB0GA1UdDgQWBBRzAEbBKIeLqbdQAFDD
    uqRMbxoosjAfBgNVHSMEGDAWgBRzAEbBKIeLqbdQAFDDuqRMbxoosjAPBgNVHRMB
    Af8EBTADAQH/MAoGCCqGSM49BAMCA0gAMEUCIHkifeLfV4S4n27vpEDSSdZ/iY5s
    suf3IqOvYM07X7UBAiEAos/pQZXXLXCoPRLMrCiMuc/DV/x5GuWnm2/ToxU1cBs=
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
---
apiVersion: killick.dev/v1alpha1
kind: WebhookCertificate
metadata: {name: settling, namespace: hooks, annotations: {killick.dev/rotate: first}}
spec:
  service: {name: settling}
  lifetimes: {certificate: 876000h, authority: 876000h, settle: 250000h}
---
apiVersion: killick.dev/v1alpha1
kind: WebhookCertificate
metadata: {name: draining, namespace: hooks, annotations: {killick.dev/rotate: first}}
spec:
  service: {name: draining}
  deletionPolicy: Delete
  lifetimes: {certificate: 876000h, authority: 876000h, settle: 1s, drain: 250000h}
---
apiVersion: killick.dev/v1alpha1
kind: WebhookCertificate
metadata: {name: renamed, namespace: hooks}
spec:
  service: {name: renamed}
  lifetimes: {certificate: 876000h, authority: 876000h, settle: 1s, drain: 1s}
