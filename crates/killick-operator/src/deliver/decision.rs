//! The write that has been decided on for one object, if any.

use std::borrow::Cow;

use crate::model::object::{Body, Metadata, Object};

/// What a write does to a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Create,
    Update,
    /// The server would refuse an update, so the object is deleted and made anew.
    Replace,
    /// An update of an object that was not the owner's before.
    Adopt,
    /// The object is deleted, or keeps only what others have put in it.
    Remove,
}

pub(crate) enum Decision<'a> {
    /// The owner's successor holds the copy.
    Yield,
    /// The object, or its absence, stays as it is.
    Keep,
    /// It would be adopted, but it is not yet known whether another owner reads it.
    Wait,
    Write(Write<'a>),
}

/// A change, and what the object holds after it.
pub(crate) struct Write<'a> {
    pub(crate) change: Change,
    pub(crate) metadata: Metadata,
    pub(crate) body: Cow<'a, Body>,
    pub(crate) immutable: bool,
}

/// Updates the metadata if it differs, and leaves the data as it is.
pub(super) fn remark(object: &Object, metadata: Metadata) -> Decision<'_> {
    if metadata == object.metadata {
        return Decision::Keep;
    }
    let body = Cow::Borrowed(&object.body);
    Decision::Write(Write { change: Change::Update, metadata, body, immutable: object.immutable })
}
