//! The objects that a bundle's spec asks for.

use std::collections::BTreeSet;
use std::sync::Arc;

use killick_api::ClusterBundleSpec;

use super::composer::Composer;
use super::plan::{self, Composed};
use crate::deliver::{Adoption, Chooser, Content, Order, Output, Rule, Scope};
use crate::model::location::Location;
use crate::model::object::DataKind;
use crate::model::owner::Identity;
use crate::model::problem::Problem;

/// Every output, with no content yet.
pub(super) fn outline(spec: &ClusterBundleSpec, owner: &Identity, composer: &Composer) -> Order {
    let target = &spec.target;
    let name = target.name.as_deref().unwrap_or(&owner.id.name);
    let (rule, sender) =
        (Rule::Selection(target.namespaces.clone().unwrap_or_default()), owner.id.location.namespace());
    let on_request = target.on_request == Some(true);
    let scope =
        Scope::Chosen(Arc::new(Chooser { rule, source: None, sender: sender.filter(|_| !on_request).cloned() }));
    let adoption = Adoption::of(target.adopt_existing, target.adopt_predecessor);
    let mut order = Order::new(owner.clone(), adoption, target.deletion_policy);
    order.offers_adoption &= sender.is_none();
    for (kind, keys) in [(DataKind::ConfigMap, &target.config_map), (DataKind::Secret, &target.secret)] {
        order
            .outputs
            .extend(keys.is_some().then(|| Output { on_request, ..Output::new(kind, name, scope.clone(), None) }));
    }
    if target.cluster_trust_bundle.is_some() {
        let name = plan::trust_bundle_name(signer(spec), name);
        order.outputs.push(Output::new(DataKind::ClusterTrustBundle, &name, Scope::At(Location::Cluster), None));
    }
    order.outputs.extend(composer.record_output(owner));
    order
}

/// The content of the copies of one kind. `refused` has the fingerprints of the certificates that the API server has
/// refused in a ClusterTrustBundle. A ClusterTrustBundle that is left with no certificate gets `None`.
pub(super) fn content(
    spec: &ClusterBundleSpec,
    kind: DataKind,
    composed: &mut Composed,
    refused: &BTreeSet<String>,
) -> Result<Option<Arc<Content>>, Problem> {
    let body = if kind == DataKind::ClusterTrustBundle {
        composed.choose_anchors(refused);
        (!composed.anchors.is_empty()).then(|| plan::trust_bundle_body(signer(spec), &composed.anchors))
    } else {
        composed.keys(kind).map(|keys| plan::body(kind, keys, &composed.bundle)).transpose()?
    };
    let is_for_copies = spec.target.on_request != Some(true) || kind == DataKind::ClusterTrustBundle;
    let metadata = spec.target.metadata.clone().filter(|_| is_for_copies).unwrap_or_default();
    body.map(|body| Content::new(kind, metadata, None, body)).transpose()
}

fn signer(spec: &ClusterBundleSpec) -> &str {
    spec.target.cluster_trust_bundle.as_ref().and_then(|target| target.signer_name.as_deref()).unwrap_or_default()
}
