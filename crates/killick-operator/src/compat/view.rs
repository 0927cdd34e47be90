//! What the command line is told of another tool's object.

use std::collections::BTreeMap;

/// Where an object of another tool puts its copies, which always have its name.
pub struct View {
    /// Whether it writes Secrets.
    pub secret: bool,
    /// Whether it writes ConfigMaps.
    pub config_map: bool,
    pub(super) selects: Box<Selects>,
}

type Selects = dyn Fn(&str, &BTreeMap<String, String>) -> bool + Send + Sync;

impl View {
    /// Whether the namespace with this name and these labels gets a copy.
    pub fn selects(&self, namespace: &str, labels: &BTreeMap<String, String>) -> bool {
        (self.selects)(namespace, labels)
    }
}
