//! From a source to the order for its copies.

use std::sync::Arc;

use killick_api::dialect::Dialect;
use killick_api::kinds::OwnerKind;
use killick_api::{ClusterSecretTarget, SourceParts, reasons};

use super::contents::{default_type, refuse_empty};
use super::shape;
use crate::deliver::{Adoption, Chooser, Content, ForeignCopies, Order, Output, Rule, Scope, marks, refuse_token_type};
use crate::engine::controller::Plan;
use crate::model::object::{Key, Object};
use crate::model::owner::Identity;
use crate::model::problem::Problem;

/// The spec of any kind that copies, in one form.
pub(crate) struct Copying {
    pub(crate) source: Key,
    pub(crate) parts: SourceParts,
    pub(crate) target: ClusterSecretTarget,
    pub(crate) needs_consent: bool,
}

impl Copying {
    /// The order with no content. `rule` chooses the namespaces, and `target.namespaces` is not read.
    pub(crate) fn outline(&self, owner: &Identity, rule: Rule) -> Order {
        let name = self.target.name.as_deref().unwrap_or(&owner.id.name);
        let home = self.source.location.namespace();
        let on_request = self.target.on_request == Some(true);
        let source = home.filter(|_| *self.source.name == *name && !on_request).cloned();
        let chooser = Chooser { rule, source, sender: home.filter(|_| self.needs_consent && !on_request).cloned() };
        let adoption = Adoption::of(self.target.adopt_existing, self.target.adopt_predecessor);
        let mut order = Order::new(owner.clone(), adoption, self.target.deletion_policy);
        order.offers_adoption &= !self.needs_consent;
        let output = Output::new(self.source.kind, name, Scope::Chosen(Arc::new(chooser)), None);
        order.outputs.push(Output { on_request, ..output });
        if adoption != Adoption::Never {
            let kinds = Dialect::ALL.into_iter().filter_map(|it| OwnerKind::annotated(it, self.source.kind.name()));
            order
                .predecessors
                .extend(kinds.filter_map(|kind| ForeignCopies::of(kind, &self.source.location, &self.source.name)));
        }
        order.sources.insert(self.source.clone());
        order
    }

    /// Fills the outline with what was read of the source.
    pub(crate) fn plan(&self, mut order: Order, source: Result<Option<Object>, Problem>) -> Plan {
        let content = source.and_then(|source| self.content(&order.owner, source));
        order.outputs.iter_mut().for_each(|output| output.content = content.as_ref().ok().cloned());
        order.split_by_consent();
        // The last content is reused only for the same source and keys. Otherwise an author could point the spec at a
        // source that cannot be read, and get copies of the previous source, which they may have no right to.
        let basis = format!("{} {:?}", self.source, self.parts);
        let inherits = content.as_ref().is_err_and(|problem| problem.reason == reasons::SOURCE_UNREADABLE);
        Plan { order: Some(order), inherits, basis, problem: content.err(), ..Plan::default() }
    }

    fn content(&self, owner: &Identity, source: Option<Object>) -> Result<Arc<Content>, Problem> {
        let key = &self.source;
        let Some(Object { mut body, metadata, name, .. }) = source else {
            let message = format!("{key} does not exist. Create it, or correct spec.source. Existing copies stay");
            return Err(Problem::new(reasons::SOURCE_NOT_FOUND, message));
        };
        if marks::named_owner(&name, &metadata).as_ref() == Some(&owner.id) {
            let message = format!(
                "{key} is one of this object's own copies. To make it the source, remove its ownerReference and its \
                 annotations under killick.dev/"
            );
            return Err(Problem::new(reasons::SOURCE_IS_COPY, message));
        }
        refuse_token_type(&body.type_or_signer)
            .map_err(|problem| Problem::new(problem.reason, format!("{key}: {}", problem.message)))?;
        if let Some(keys) = &self.parts.keys {
            shape::select(key, &mut body, keys)?;
        }
        let empty = |what| {
            Problem::new(reasons::SOURCE_EMPTY, format!("{key}: {what}. Fill it in. Existing copies stay as they are"))
        };
        refuse_empty(&body).map_err(empty)?;
        let mut body = shape::rename(key, body, &self.target.rename)?;
        let chosen = self.target.type_.as_deref().filter(|chosen| !chosen.is_empty());
        body.type_or_signer = chosen.unwrap_or_else(|| default_type(&body)).to_owned();
        refuse_empty(&body).map_err(empty)?;
        let metadata = shape::metadata(&metadata, &self.parts, self.target.metadata.clone().unwrap_or_default());
        let is_for_copies = self.target.on_request != Some(true);
        Content::new(key.kind, if is_for_copies { metadata } else { Default::default() }, None, body)
    }
}
