//! The checks that `lint`, `doctor` and `render` share.

pub(crate) mod ca_bundles;
pub(crate) mod marks;
pub(crate) mod objects;
