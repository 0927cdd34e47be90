//! What an object of secretgen's passes on to its Secret.

use killick_api::TargetMetadata;

use crate::model::object::{LAST_APPLIED, Metadata, Strings};

/// Its labels and annotations, but for killick's and kubectl's own.
pub(in crate::compat) fn inherited(metadata: &Metadata) -> TargetMetadata {
    let passed = |all: &Strings| {
        all.clone().into_iter().filter(|(key, _)| !key.starts_with("killick.dev/") && key != LAST_APPLIED).collect()
    };
    TargetMetadata { labels: passed(&metadata.labels), annotations: passed(&metadata.annotations) }
}
