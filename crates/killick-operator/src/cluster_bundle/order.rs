//! The objects that a bundle's spec asks for.

use std::sync::Arc;

use killick_api::{ClusterBundleSpec, TargetMetadata};
use killick_pki::Bundle;

use super::plan::{self, Composed};
use super::{record, sources};
use crate::deliver::{Choice, Content, Order, Output, Scope};
use crate::namespaces::Namespace;
use crate::object::Kind;
use crate::owner::Identity;
use crate::problem::Problem;

/// Every output with no content yet, which is all that is known while a source is broken. `home` is the operator's
/// namespace.
pub(super) fn outline(spec: &ClusterBundleSpec, owner: &Identity, home: &str) -> Order {
    let target = &spec.target;
    let name = target.name.as_deref().unwrap_or(&owner.id.name);
    let selection = target.namespaces.clone().unwrap_or_default();
    let scope = Scope::Chosen(Arc::new(move |namespace: &Namespace| Choice::by(&selection, namespace)));

    let mut order = Order::new(owner.clone(), target.adopt_existing, target.deletion_policy);
    order.sources.extend(sources::named(&spec.sources));
    for (kind, keys) in [(Kind::ConfigMap, &target.config_map), (Kind::Secret, &target.secret)] {
        order.outputs.extend(keys.is_some().then(|| Output::new(kind, name, scope.clone(), None)));
    }
    if target.cluster_trust_bundle.is_some() {
        let name = plan::trust_bundle_name(signer(spec), name);
        order.outputs.push(Output::new(Kind::ClusterTrustBundle, &name, Scope::Cluster, None));
    }
    if spec.keep_removed_for.is_some() {
        let output = Output::new(Kind::ConfigMap, &record::name(&owner.id.name), Scope::Namespace(home.into()), None);
        order.outputs.push(Output { bookkeeping: true, ..output });
    }
    order
}

/// Gives every output its content, or none of them. A ClusterTrustBundle gets none if there are no `anchors`.
pub(super) fn fill(
    order: &mut Order,
    spec: &ClusterBundleSpec,
    composed: &Composed,
    anchors: &Bundle,
) -> Result<(), Problem> {
    let content = |output: &Output| {
        let keys = if output.kind == Kind::Secret { &spec.target.secret } else { &spec.target.config_map };
        let metadata = spec.target.metadata.clone().unwrap_or_default();
        let (metadata, body) = match output.kind {
            _ if output.bookkeeping => (TargetMetadata::default(), composed.record.encode()),
            Kind::ClusterTrustBundle if anchors.is_empty() => return Ok(None),
            Kind::ClusterTrustBundle => (metadata, plan::trust_bundle_body(signer(spec), anchors)),
            kind => (metadata, plan::body(kind, keys.as_deref().unwrap_or_default(), &composed.bundle)),
        };
        Content::new(output.kind, metadata, None, body).map(Some)
    };
    let contents = order.outputs.iter().map(content).collect::<Result<Vec<_>, _>>().map_err(|problem| {
        Problem::new(problem.reason, format!("{}. {}", problem.message, composed.largest_source()))
    })?;
    order.outputs.iter_mut().zip(contents).for_each(|(output, content)| output.content = content);
    Ok(())
}

fn signer(spec: &ClusterBundleSpec) -> &str {
    spec.target.cluster_trust_bundle.as_ref().and_then(|target| target.signer_name.as_deref()).unwrap_or_default()
}
