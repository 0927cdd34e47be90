//! killick's own kinds. Each folder has a kind's plan and its status, but `restart`, which serves an annotation.

pub(crate) mod bundle;
pub(crate) mod copy;
pub mod generated;
pub(crate) mod restart;
pub mod template;
pub(crate) mod webhook_certificate;
