//! Other tools' kinds.

/// Which other tools' objects are served, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {}

pub(crate) fn entries(_: &crate::Settings) -> Vec<crate::controller::Entry> {
    Vec::new()
}

/// The other tool's object whose copies a native owner's `adoptExisting` may take.
pub(crate) fn predecessor(_: &crate::owner::Identity) -> Option<crate::owner::OwnerId> {
    None
}
