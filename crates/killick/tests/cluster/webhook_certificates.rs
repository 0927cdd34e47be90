//! Tests: webhook_certificates.
