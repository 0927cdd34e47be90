//! Certificates, CA injection and configuration for Kubernetes webhooks.
