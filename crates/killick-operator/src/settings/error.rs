//! A setting that cannot be used.

/// Names the flag and says what it takes.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub(crate) String);

/// A parser that takes only the values that leave the flag off.
pub(super) fn refuse(why: &'static str) -> impl Fn(&str) -> Result<String, SettingsError> + Clone {
    move |text| if matches!(text, "" | "false") { Ok(String::new()) } else { Err(SettingsError(why.to_owned())) }
}
