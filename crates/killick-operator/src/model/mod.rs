//! Plain data, and small functions on it. Nothing here does I/O.

pub(crate) mod clock;
pub(crate) mod editor;
pub(crate) mod encodings;
pub(crate) mod fingerprint;
pub(crate) mod json;
pub(crate) mod location;
pub(crate) mod locked;
pub(crate) mod mask;
pub(crate) mod namespaces;
pub(crate) mod object;
pub(crate) mod owner;
pub(crate) mod owner_object;
pub(crate) mod pace;
pub(crate) mod party;
pub(crate) mod patterns;
pub(crate) mod problem;
pub(crate) mod protobuf;
pub(crate) mod reach;
pub(crate) mod readiness;
pub(crate) mod request;
pub(crate) mod resource;
pub(crate) mod secret_rules;
pub(crate) mod shared;
pub(crate) mod tracking;
pub(crate) mod uid;
pub(crate) mod workload;
