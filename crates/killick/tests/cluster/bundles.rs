//! Tests: bundles.
