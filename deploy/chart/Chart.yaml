apiVersion: v2
name: killick
description: Keeps the trust material and Secrets of a Kubernetes cluster correct
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
