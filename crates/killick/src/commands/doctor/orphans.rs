//! Copies whose owner is gone. They look like any other, and nothing keeps them current.

use std::collections::{BTreeMap, BTreeSet};

use killick_api::kinds::OwnerKind;
use killick_api::syntax::is_object_name;
use killick_api::{labels, reasons};
use killick_operator::DataKind;
use killick_operator::preview::explain::{Marked, Target};
use serde_json::Value;

use super::report::Report;
use crate::cluster::inventory::{Inventory, Owner, title};
use crate::cluster::reader::{Answer, Cluster, Collection};
use crate::output::{Finding, Severity, count, first_few};

/// A user who may not list Secrets or ConfigMaps gets no finding for them.
pub(super) fn examine(
    cluster: &Cluster,
    inventory: &Inventory,
    namespace: Option<&str>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let mut copies = BTreeMap::<Marked, Vec<String>>::new();
    for kind in [DataKind::ConfigMap, DataKind::Secret] {
        for selector in killick_operator::copy_selectors() {
            let shrink = |object: &mut Value| drop(object.pointer_mut("/metadata/managedFields").map(Value::take));
            let listed = cluster.list_metadata(&Collection::new("v1", kind.plural(), namespace), &selector, &shrink)?;
            for object in listed.found().into_iter().flatten() {
                let [namespace, name] =
                    ["namespace", "name"].map(|field| object["metadata"][field].as_str().unwrap_or_default());
                let target = Target::new(kind, namespace, name, Some(object), None)?;
                // killick removes a record by itself.
                if let Some(marked) = target.marked_owner().filter(|_| !target.is_record()) {
                    copies.entry(marked).or_default().push(title(kind.name(), namespace, name));
                }
            }
        }
    }
    let known: BTreeSet<_> = inventory.owners.iter().map(Owner::title).collect();
    for (marked, copies) in copies {
        let owner = title(&marked.kind, marked.namespace.as_deref().unwrap_or_default(), &marked.name);
        if !known.contains(&owner) && is_gone(cluster, &marked)? {
            let message = format!(
                "it is gone, and has left {} that nothing keeps current: {}",
                count(copies.len(), "object"),
                first_few(&copies)
            );
            let remedy = format!(
                "create it again, delete them, or make them yours by removing the labels {} and {}",
                labels::MANAGED,
                labels::MANAGED_BY
            );
            report
                .add(&owner, [Finding::new(Severity::Warning, reasons::ORPHANED_COPIES, message).with_remedy(remedy)]);
        }
    }
    Ok(())
}

/// Asks the API server, because `-n` or RBAC may have kept the owner out of the inventory. Anyone can write a mark, so it
/// may name nothing that could exist.
fn is_gone(cluster: &Cluster, Marked { kind, namespace, name }: &Marked) -> anyhow::Result<bool> {
    let Some(row) = OwnerKind::of_marked(kind).map(OwnerKind::row) else { return Ok(false) };
    let owners = Collection::new(row.api_version, row.plural, namespace.as_deref());
    let could_exist =
        row.namespaced == namespace.is_some() && namespace.iter().chain([name]).all(|it| is_object_name(it));
    Ok(could_exist && matches!(cluster.metadata(&owners, name)?, Answer::Absent))
}
