//! Tests: ratchet.
