//! Tests: webhook_pods.
