//! The settings that the leader publishes, so that the command line judges as it does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::options::{BundleOptions, Options};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Published {
    /// Each of `--namespaces`, with the senders that `--accept-from` allows it. Empty for the whole cluster.
    pub(crate) namespaces: BTreeMap<String, String>,
    pub(super) concurrency: u16,
    pub(super) orphan_grace: String,
    pub(super) replace_existing: bool,
    #[serde(rename = "trustManager")]
    pub(super) bundles: BundleOptions,
}

impl Published {
    /// Without the default roots, which are in the operator's files.
    pub(crate) fn options(&self) -> Options {
        Options { bundles: self.bundles.clone(), replace_existing: self.replace_existing, ..Options::default() }
    }
}
