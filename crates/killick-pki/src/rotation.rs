//! A webhook's certificate authority, and the step that rotates it with no failed request.
//!
//! All state lives in two Secrets, whose contents are an [`Authority`] and a [`Serving`]. [`step`] looks at them, at
//! the [`Target`]s and at the time, and names at most one write. It does no I/O; only new keys and serials are random.
//!
//! The invariant is that every leaf that a pod may still serve verifies under every bundle that an API server may still
//! hold. It is broken only where the step reports an [`Exception`], provided that the caller
//!
//! - reads the targets, then the serving Secret, then the authority, then the clock, so that no decision rests on an
//!   authority older than the object that it overwrites;
//! - makes each write a compare-and-swap on the version that it read;
//! - keeps [`Authority::trust`] in every target, from an authority that is already stored.

mod authority;
mod lifetimes;
mod requests;
mod serving;
#[cfg(test)]
mod simulation;
mod step;
mod trust;

pub use authority::{Authority, Phase, Unreadable};
pub use lifetimes::{Lifetimes, LifetimesError};
pub use serving::Serving;
pub use step::{Change, Exception, Policy, Step, Target, Write, step};
pub use trust::{Injection, Trust};

use crate::Certificate;

/// The certificates in `bytes`; none if it holds anything damaged.
fn certificates<T: FromIterator<Certificate>>(bytes: &[u8]) -> T {
    crate::read(bytes).unwrap_or_default().certificates.into_iter().collect()
}
