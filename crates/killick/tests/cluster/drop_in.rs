//! Tests: drop_in.
