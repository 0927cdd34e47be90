//! killick's own kinds. Each folder has a kind's plan and its status.

pub(crate) mod bundle;
pub(crate) mod copy;
pub mod template;
pub(crate) mod webhook_certificate;
