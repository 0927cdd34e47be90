//! The operator's rules of ownership, applied to a certificate's two Secrets.

use k8s_openapi::api::core::v1::Secret;
use killick_api::{WebhookCertificateSpec, annotations, labels, reasons};
use killick_keeper::{Claimed, Owner, Problem, Writer, Written};
use kube::api::ObjectMeta;
use serde_json::json;

use super::spec::{self, KIND};
use crate::deliver::journal::{Action, Line};
use crate::deliver::{Adoption, Claim, Deliverer, Order, Readers, claim, marks, read_by};
use crate::engine::deletion_policy;
use crate::engine::replica::Replica;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::resource::Resource;

pub(super) struct Claims<'a> {
    replica: &'a Replica,
    object: &'a OwnerObject,
    order: Order,
    /// `None` on a replica that stands by.
    deliverer: Option<&'a Deliverer>,
}

impl<'a> Claims<'a> {
    pub(super) fn new(
        replica: &'a Replica,
        object: &'a OwnerObject,
        spec: &WebhookCertificateSpec,
        deliverer: Option<&'a Deliverer>,
    ) -> Self {
        let mut order = spec::order(object, spec);
        order.retain |= deletion_policy::is_promised(object);
        Self { replica, object, order, deliverer }
    }

    async fn metadata(&self, name: &str, existing: Option<&Secret>, may_adopt: bool) -> Result<ObjectMeta, Problem> {
        let owner = &self.object.owner;
        let key = Key::new(DataKind::Secret, &owner.id.location, name);
        // Retry a conflict on a timer: deleting the Secret's other owner can end it, and causes no watch event for the
        // Secret.
        let conflict = |message| Problem::transient(reasons::TARGET_CONFLICT, message);
        let mut metadata = existing.map(|secret| secret.metadata.clone()).unwrap_or_default();
        let before = Object::from_metadata(&json!(metadata).to_string())
            .map_err(|error| conflict(format!("{key}: {error}")))?
            .metadata;
        let order =
            Order { adoption: if may_adopt { self.order.adoption } else { Adoption::Never }, ..self.order.clone() };
        match existing.map(|_| claim(&key, &before, &order)) {
            Some(Claim::Foreign(_)) if !may_adopt => {
                return Err(conflict(format!(
                    "{key} is not this certificate's authority, and is never adopted. Set another secretName"
                )));
            }
            Some(Claim::Foreign(problem)) => return Err(conflict(problem.message)),
            Some(Claim::AdoptIfGone(other)) if other.kind != KIND.row().name || self.read(&other).await?.is_some() => {
                let remedy = format!("Once that has stopped using it, remove its annotation {}", annotations::OWNER);
                return Err(conflict(format!("{key} belongs to {other}. {remedy}")));
            }
            Some(Claim::Adopt | Claim::AdoptIfGone(_)) => {
                let others = self.deliverer.map(|it| it.others(&owner.id, &key)).unwrap_or_default();
                if let Some(reader) = &others.reader {
                    return Err(conflict(read_by(&key, reader).message));
                } else if others.readers != Readers::Known {
                    return Err(Problem::transient(reasons::DELIVERING, format!("{key} is about to be adopted")));
                }
            }
            _ => {}
        }
        let after = marks::wanted(&before, &key, &order, None);
        if after == before {
            return Ok(metadata);
        }
        // Read the owner from the API server before marking a Secret. After `kubectl delete --cascade=orphan`, or a
        // handover to another instance, the Secret's watch event can arrive before the owner's, and this write would
        // put the old marks back.
        let serves = |live: Object| {
            live.uid == owner.uid
                && !live.deleting
                && live.metadata.label(labels::INSTANCE) == owner.instance.as_deref()
        };
        if !self.read(&owner.id).await?.is_some_and(serves) {
            return Err(Problem::transient(
                reasons::DELIVERING,
                format!("{} is being deleted or handed over", owner.id),
            ));
        }
        metadata.labels = Some(after.labels);
        metadata.annotations = Some(after.annotations);
        metadata.owner_references =
            serde_json::from_value(json!(after.owners)).expect("both types have the same fields");
        Ok(metadata)
    }

    async fn read(&self, id: &OwnerId) -> Result<Option<Object>, Problem> {
        let read = self.replica.api.get(Resource::of(KIND).object(&id.location, &id.name)).await;
        read.map_err(|error| Problem::transient(reasons::REQUEST_FAILED, format!("cannot read {id}: {error}")))
    }
}

impl Owner for Claims<'_> {
    fn claim<'a>(&'a self, name: &'a str, existing: Option<&'a Secret>, may_adopt: bool) -> Claimed<'a> {
        Box::pin(self.metadata(name, existing, may_adopt))
    }

    fn rotate(&self, _: &ObjectMeta) -> Option<String> {
        self.object.header.metadata.annotation(annotations::ROTATE).map(str::to_owned)
    }
}

impl Writer for Claims<'_> {
    fn wrote(&self, Written { name, keys, is_adopted }: Written) {
        let line = Line { keys, ..Line::new(if is_adopted { Action::Adopted } else { Action::Delivered }, name) };
        if let Some(deliverer) = self.deliverer {
            deliverer.record(&self.object.owner.id, &self.object.owner.uid, line);
        }
    }

    fn may_write(&self) -> bool {
        self.deliverer.is_some() && self.replica.leadership.is_leader()
    }
}
