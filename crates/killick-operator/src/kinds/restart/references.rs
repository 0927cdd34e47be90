//! The Secrets, ConfigMaps and ClusterTrustBundles that a Pod template refers to.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::json::{items, text};
use crate::model::object::DataKind;

/// One mention of an object.
pub(crate) struct Reference<'a> {
    pub(crate) kind: DataKind,
    /// Empty for ClusterTrustBundles that are chosen by their signer.
    pub(crate) name: &'a str,
    /// `None` if it takes them all.
    pub(crate) keys: Option<BTreeSet<String>>,
    pub(crate) site: Site<'a>,
    /// The part of the template that names it.
    pub(crate) source: &'a Value,
}

/// Where it is mentioned, with the name of that volume or container.
#[derive(Clone, Copy)]
pub(crate) enum Site<'a> {
    Volume(&'a str),
    Container(&'a str),
    InitContainer,
}

/// Those of the volumes, then of the containers, then of the init containers. `pod` is the template's `spec`.
pub(crate) fn references(pod: &Value) -> Vec<Reference<'_>> {
    let mut found = Vec::new();
    for volume in items(&pod["volumes"]) {
        let site = Site::Volume(text(&volume["name"]));
        for holder in [volume].into_iter().chain(items(&volume["projected"]["sources"])) {
            let sources = [&holder["configMap"], &holder["secret"], &holder["clusterTrustBundle"]];
            found.extend(DataKind::ALL.into_iter().zip(sources).filter_map(|it| Reference::new(it, site)));
        }
    }
    let containers = items(&pod["containers"]).iter().map(|it| (it, Site::Container(text(&it["name"]))));
    for (container, site) in containers.chain(items(&pod["initContainers"]).iter().map(|it| (it, Site::InitContainer)))
    {
        let single = items(&container["env"]).iter().map(|it| &it["valueFrom"]);
        let single = single.map(|from| [&from["configMapKeyRef"], &from["secretKeyRef"]]);
        for sources in
            single.chain(items(&container["envFrom"]).iter().map(|it| [&it["configMapRef"], &it["secretRef"]]))
        {
            found.extend(DataKind::ALL.into_iter().zip(sources).filter_map(|it| Reference::new(it, site)));
        }
    }
    found
}

impl<'a> Reference<'a> {
    fn new((kind, source): (DataKind, &'a Value), site: Site<'a>) -> Option<Self> {
        let name = source["secretName"].as_str().or(source["name"].as_str()).unwrap_or_default();
        let keys = [source].into_iter().chain(items(&source["items"])).filter_map(|it| it["key"].as_str());
        let keys = Some(keys.map(str::to_owned).collect::<BTreeSet<_>>()).filter(|keys| !keys.is_empty());
        (!name.is_empty() || source["signerName"].is_string()).then_some(Self { kind, name, keys, site, source })
    }

    pub(crate) fn is_optional(&self) -> bool {
        self.source["optional"] == true
    }
}
