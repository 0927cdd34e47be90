//! The encodings of a bundle that one of its copies holds.

use std::borrow::Cow;

use killick_pki::{Bundle, is_capath_name};

use super::object::Body;

/// Each key with its value. The keys of `capath` have one certificate each, so they come as one PEM, named `HASH.N`.
pub(crate) fn encodings(copy: &Body) -> impl Iterator<Item = (&str, Cow<'_, [u8]>)> {
    let (files, others): (Vec<_>, Vec<_>) = copy.entries().partition(|(key, _)| is_capath_name(key));
    let folder: Bundle = files.iter().flat_map(|(_, bytes)| killick_pki::salvage(bytes)).collect();
    let folder = (!files.is_empty()).then(|| ("HASH.N", folder.pem().into_bytes().into()));
    others.into_iter().map(|(key, bytes)| (key, bytes.into())).chain(folder)
}
