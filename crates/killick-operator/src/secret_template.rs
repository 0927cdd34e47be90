//! SecretTemplate.

pub(crate) fn entry(_: &crate::Settings) -> Option<crate::controller::Entry> {
    None
}
