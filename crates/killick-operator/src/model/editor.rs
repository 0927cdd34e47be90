//! Who else has written an object, as its `managedFields` tell.

use serde::Deserialize;
use serde::de::IgnoredAny;

/// killick's own field manager.
pub(crate) const KILLICK: &str = "killick";

/// The field manager that has written an object last, if that was no earlier than killick.
#[derive(Clone)]
pub(crate) struct Editor {
    pub(crate) manager: String,
    /// Whether it set any of the data, and not only metadata.
    pub(crate) wrote_data: bool,
}

/// As much of an entry of `managedFields` as that takes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) manager: String,
    /// In RFC 3339 and UTC, so its order as text is its order in time.
    pub(super) time: Option<String>,
    pub(super) fields_v1: Option<Fields>,
}

#[derive(Deserialize)]
pub(super) struct Fields {
    #[serde(rename = "f:data")]
    data: Option<IgnoredAny>,
    #[serde(rename = "f:binaryData")]
    binary_data: Option<IgnoredAny>,
    #[serde(rename = "f:spec")]
    spec: Option<IgnoredAny>,
    #[serde(rename = "f:metadata", default)]
    metadata: MetadataFields,
}

#[derive(Default, Deserialize)]
struct MetadataFields {
    #[serde(rename = "f:annotations", default)]
    annotations: AnnotationFields,
}

#[derive(Default, Deserialize)]
struct AnnotationFields {
    #[serde(rename = "f:killick.dev/owner")]
    owner: Option<IgnoredAny>,
}

impl Entry {
    /// killick writes a Bundle's copies under trust-manager's name, and only killick's writes have its mark.
    fn is_killicks(&self) -> bool {
        let has_mark = self.fields_v1.as_ref().is_some_and(|it| it.metadata.annotations.owner.is_some());
        self.manager == KILLICK || (self.manager == "trust-manager" && has_mark)
    }
}

impl Editor {
    /// Whoever only removes a key or a label leaves no entry, and so is never found.
    pub(super) fn among(entries: Vec<Entry>) -> Option<Self> {
        let (own, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(Entry::is_killicks);
        let written_at = own.into_iter().map(|entry| entry.time).max().flatten();
        let wrote_data =
            |entry: &Entry| entry.fields_v1.as_ref().is_some_and(|it| it.data.or(it.binary_data).or(it.spec).is_some());
        let later = others.into_iter().filter(|entry| entry.time >= written_at);
        let last = later.max_by_key(|entry| (wrote_data(entry), entry.time.clone()))?;
        Some(Self { wrote_data: wrote_data(&last), manager: last.manager })
    }
}
