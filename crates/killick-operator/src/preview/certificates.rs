//! For `killick certificates`: each certificate that killick has delivered.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::sync::Arc;

use killick_pki::{Bundle, Certificate};
use serde_json::Value;

use super::forecast::access::{Access, PreviewError};
use super::forecast::operators::{Assumed, Operators};
use super::forecast::overlay;
use super::forecast::snapshot::Snapshot;
use crate::deliver::marks;
use crate::kinds::bundle::record::stored;
use crate::model::location::Location;
use crate::model::object::{DataKind, Key};
use crate::model::owner::OwnerId;

/// The keys of a Secret that hold certificates, by Kubernetes' convention.
const KEYS: [&str; 2] = ["tls.crt", "ca.crt"];

/// The answer.
#[derive(Default)]
pub struct Certificates {
    /// Each certificate once.
    pub all: BTreeMap<Certificate, Delivery>,
    /// What the caller may not read.
    pub not_checked: Vec<String>,
}

/// How a certificate is delivered.
#[derive(Default)]
pub struct Delivery {
    /// Where it comes from.
    pub sources: BTreeSet<String>,
    /// Who delivers it.
    pub owners: BTreeSet<String>,
}

/// `live` are the owners to cover. `namespace` is where to look for Secrets if the caller may not look everywhere.
pub async fn certificates(access: &Access, live: &[Value], namespace: &str) -> Result<Certificates, PreviewError> {
    let (snapshot, owners, mut found) = (Snapshot::new(access), overlay::owners(live), Certificates::default());
    let instances = owners.values().map(|it| it.owner.instance.clone()).collect();
    let operators = Operators::read(&snapshot, instances, &Assumed::default()).await?;
    // For the owners that are no bundles, the Secret that they copy, if they copy one.
    let mut others = HashMap::<&OwnerId, Option<Key>>::new();
    for (id, object) in &owners {
        let Some(operator) = operators.of(&object.owner)? else { continue };
        let outline = operator.controller(object.owner.kind).outline(object).ok();
        if !object.owner.kind.is_bundle() {
            let source = outline.and_then(|mut order| order.sources.pop_first());
            others
                .insert(id, source.filter(|key| object.owner.kind.row().fans_out && key.location != Location::Cluster));
        } else if let Some(output) = outline.iter().flat_map(|order| &order.outputs).find(|output| output.bookkeeping) {
            found.add_record(&snapshot, id, &output.key(output.fixed_location().unwrap_or(&id.location))).await;
        }
    }

    if !others.is_empty() && !snapshot.list_copies(DataKind::Secret, &Location::Cluster.extent()).await? {
        snapshot.list_copies(DataKind::Secret, &Location::within(namespace).extent()).await?;
    }
    let mut seen = BTreeSet::new();
    snapshot.for_each(|key, copy| {
        let owner = marks::owner_of(key, copy.metadata()).and_then(|owner| others.get_key_value(&owner));
        // Copies with equal data share it, so each is parsed once.
        let Some((owner, source)) = owner.filter(|(owner, _)| seen.insert((*owner, Arc::as_ptr(&copy.body)))) else {
            return;
        };
        found.add_secret(source.as_ref().unwrap_or(key), owner, |name| copy.body.binary.get(name));
    });
    found.not_checked.extend(snapshot.forbidden());
    Ok(found)
}

impl Certificates {
    /// Adds the certificates of a Secret, whose values `get` gives by key.
    pub fn add_secret<B: AsRef<[u8]>>(
        &mut self,
        secret: &dyn Display,
        owner: &dyn Display,
        get: impl Fn(&str) -> Option<B>,
    ) {
        for key in KEYS {
            let certificates: Bundle = get(key).map(|it| killick_pki::salvage(it.as_ref())).unwrap_or_default();
            certificates.iter().for_each(|it| self.add(it, format!("{secret}, key {key}"), owner));
        }
    }

    fn add(&mut self, certificate: &Certificate, source: String, owner: &dyn Display) {
        let delivery = self.all.entry(certificate.clone()).or_default();
        delivery.sources.insert(source);
        delivery.owners.insert(owner.to_string());
    }

    /// A bundle's record says what it delivers, also while its sources are broken.
    async fn add_record(&mut self, snapshot: &Snapshot, owner: &OwnerId, key: &Key) {
        let found = snapshot.get(key).await.map_err(|error| error.message);
        match found.and_then(|found| found.map(|it| stored::decode(&it.body)).transpose()) {
            Ok(record) => {
                record.iter().flat_map(|it| it.with_origins()).for_each(|(it, source)| self.add(it, source, owner));
            }
            Err(why) => self.not_checked.push(format!("{owner}: its record, {key}: {why}")),
        }
    }
}
