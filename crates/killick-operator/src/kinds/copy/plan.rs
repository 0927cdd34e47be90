//! From a source Secret to the order for its copies.

use std::sync::Arc;

use killick_api::{ClusterSecretTarget, reasons};

use super::contents::{default_type, refuse_empty};
use crate::deliver::{Adoption, Chooser, Content, Order, Output, Rule, Scope, marks, refuse_token_type};
use crate::engine::controller::Plan;
use crate::model::object::{Body, DataKind, Key, Object};
use crate::model::owner::Identity;
use crate::model::problem::Problem;

/// The spec of a ClusterSecret or a SyncedSecret, in one form.
pub(crate) struct Copying {
    pub(crate) source: Key,
    pub(crate) keys: Option<Vec<String>>,
    pub(crate) target: ClusterSecretTarget,
    pub(crate) needs_consent: bool,
}

impl Copying {
    /// The order with no content. `rule` chooses the namespaces, and `target.namespaces` is not read.
    pub(crate) fn outline(&self, owner: &Identity, rule: Rule) -> Order {
        let name = self.target.name.as_deref().unwrap_or(&owner.id.name);
        let home = self.source.location.namespace();
        let source = home.filter(|_| *self.source.name == *name).cloned();
        let chooser = Chooser { rule, source, sender: home.filter(|_| self.needs_consent).cloned() };
        let adoption = Adoption::of(self.target.adopt_existing, self.target.adopt_predecessor);
        let mut order = Order::new(owner.clone(), adoption, self.target.deletion_policy);
        order.offers_adoption &= !self.needs_consent;
        order.outputs.push(Output::new(DataKind::Secret, name, Scope::Chosen(Arc::new(chooser)), None));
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
        let basis = format!("{} {:?}", self.source, self.keys);
        let inherits = content.as_ref().is_err_and(|problem| problem.reason == reasons::SOURCE_UNREADABLE);
        Plan { order: Some(order), inherits, basis, problem: content.err(), ..Plan::default() }
    }

    fn content(&self, owner: &Identity, source: Option<Object>) -> Result<Arc<Content>, Problem> {
        let key = &self.source;
        let Some(Object { body: Body { type_or_signer, mut binary, .. }, metadata, name, .. }) = source else {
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
        refuse_token_type(&type_or_signer)
            .map_err(|problem| Problem::new(problem.reason, format!("{key}: {}", problem.message)))?;
        if let Some(keys) = &self.keys {
            let missing: Vec<_> = keys.iter().map(String::as_str).filter(|key| !binary.contains_key(*key)).collect();
            if !missing.is_empty() {
                let message = format!("{key} has no key {}. Add it, or correct spec.source.keys", missing.join(", "));
                return Err(Problem::new(reasons::SOURCE_KEY_NOT_FOUND, message));
            }
            binary.retain(|key, _| keys.contains(key));
        }
        let chosen = self.target.type_.as_deref().filter(|chosen| !chosen.is_empty());
        let copy_type = chosen.unwrap_or_else(|| default_type(&type_or_signer, &binary));
        refuse_empty(&binary, &[&type_or_signer, copy_type]).map_err(|what| {
            Problem::new(reasons::SOURCE_EMPTY, format!("{key}: {what}. Fill it in. Existing copies stay as they are"))
        })?;
        let body = Body { type_or_signer: copy_type.to_owned(), binary, ..Body::default() };
        Content::new(DataKind::Secret, self.target.metadata.clone().unwrap_or_default(), None, body)
    }
}
