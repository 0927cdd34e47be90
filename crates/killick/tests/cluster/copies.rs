//! Tests: copies.
