//! From a WebhookCertificate's spec to the keeper's job.

use killick_api::kinds::OwnerKind;
use killick_api::{DeletionPolicy, WebhookCertificateSpec, reasons};
use killick_keeper::Job;
use killick_pki::rotation::Lifetimes;

use crate::deliver::{Adoption, Order};
use crate::model::object::{DataKind, Key};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

pub(super) const KIND: OwnerKind = OwnerKind::WebhookCertificate;

/// Parses the spec, and builds the keeper's job from it. The caller fills in the job's `targets`.
pub(super) fn read(object: &OwnerObject) -> Result<(WebhookCertificateSpec, Job), Problem> {
    let (spec, _) = object.spec::<WebhookCertificateSpec>()?;
    let invalid = |message: String| Problem::new(reasons::INVALID_SPEC, message);
    let times = spec.lifetimes.clone().unwrap_or_default();
    let lifetimes = Lifetimes::new(times.certificate(), times.authority(), times.settle(), times.drain())
        .map_err(|error| invalid(format!("spec.lifetimes: {error}")))?;
    let id = &object.owner.id;
    let of_service = spec.service.iter().flat_map(|service| Job::service_names(id.location.stored(), &service.name));
    let job = Job {
        namespace: id.location.stored().to_owned(),
        secret: serving_name(object, &spec).to_owned(),
        names: of_service.chain(spec.dns_names.iter().chain(&spec.ip_addresses).cloned()).collect(),
        shared: false,
        lifetimes,
        targets: Vec::new(),
    };
    if !killick_api::syntax::is_object_name(&job.authority_secret()) {
        return Err(invalid(
            "the name leaves no room for the authority Secret's -ca: set a shorter spec.secretName".into(),
        ));
    }
    Ok((spec, job))
}

/// The rules of ownership for the two Secrets. It has no outputs, since the keeper writes them.
pub(super) fn order(object: &OwnerObject, spec: &WebhookCertificateSpec) -> Order {
    // Default to `Retain`, because a CA's key cannot be recreated. With an ownerReference, the garbage collector would
    // also delete the Secret after a restore from backup, which gives the owner a new UID.
    let policy = spec.deletion_policy.unwrap_or(DeletionPolicy::Retain);
    Order::new(object.owner.clone(), Adoption::of(spec.adopt_existing, None), Some(policy))
}

/// The serving Secret and the authority Secret.
pub(super) fn secrets(object: &OwnerObject, spec: &WebhookCertificateSpec) -> [Key; 2] {
    let serving = serving_name(object, spec);
    [serving, &Job::authority_of(serving)].map(|name| Key::new(DataKind::Secret, &object.owner.id.location, name))
}

fn serving_name<'a>(object: &'a OwnerObject, spec: &'a WebhookCertificateSpec) -> &'a str {
    spec.secret_name.as_deref().unwrap_or(&object.owner.id.name)
}
