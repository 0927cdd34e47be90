//! The metrics that both the operator and the webhook library have, without the prefix `killick_`. The chart's alerts
//! rely on these names.

/// Whether an object is Ready.
pub const READY: &str = "object_ready";
/// How many targets it should have.
pub const DESIRED: &str = "object_desired_targets";
/// How many of them are up to date.
pub const SYNCED: &str = "object_synced_targets";
/// How many of them fail.
pub const FAILING: &str = "object_failing_targets";
/// When its first certificate expires.
pub const EXPIRY: &str = "object_expiry_timestamp_seconds";
/// The phase of its CA's rotation.
pub const PHASE: &str = "rotation_phase";
