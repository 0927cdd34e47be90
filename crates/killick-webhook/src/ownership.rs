//! Which Secrets and configurations are this webhook's to write.

use k8s_openapi::api::core::v1::Secret;
use killick_api::annotations::{OWNER, ROTATE};
use killick_api::{WebhookStatus, reasons};
use killick_keeper::{Claimed, Owner, Problem, Writer};
use kube::api::ObjectMeta;

use crate::plan::Plan;

/// Adds the annotation `killick.dev/owner` for a webhook in `namespace`. Fails if the object is someone else's, or if
/// it is unmarked and `may_take` is false.
///
/// The mark does not name the Service, so that a webhook keeps its CA and its configurations when its Service is
/// renamed.
pub(crate) fn mark(metadata: &mut ObjectMeta, object: &str, namespace: &str, may_take: bool) -> Result<(), Problem> {
    let name = metadata.name.as_deref().unwrap_or_default();
    let ours = WebhookStatus::mark(namespace, name);
    let controller = metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
    let obstacle = match (metadata.annotations.as_ref().and_then(|marks| marks.get(OWNER)), controller) {
        (_, Some(owner)) => format!("{} {} controls it: remove that ownerReference", owner.kind, owner.name),
        (Some(mark), _) if *mark == ours => return Ok(()),
        (Some(mark), _) => format!("it belongs to {mark:?}: remove its annotation {OWNER}"),
        (None, None) if !may_take => "killick did not make it: delete it, or adopt it if it is this webhook's".into(),
        (None, None) => {
            metadata.annotations.get_or_insert_default().insert(OWNER.into(), ours);
            return Ok(());
        }
    };
    Err(Problem::lasting(reasons::TARGET_CONFLICT, format!("{object} is left alone, since {obstacle}")))
}

impl Owner for Plan {
    fn claim<'a>(&'a self, name: &'a str, existing: Option<&'a Secret>, may_adopt: bool) -> Claimed<'a> {
        let mut metadata = existing.map(|secret| secret.metadata.clone()).unwrap_or_default();
        metadata.name = Some(name.into());
        // Helm charts often create an empty Secret for the Pod to fill. Taking it over destroys nothing, so it needs no
        // `adopt_existing`.
        let empty = existing
            .and_then(|secret| secret.data.as_ref())
            .is_none_or(|data| data.values().all(|value| value.0.is_empty()));
        let namespace = &self.job.namespace;
        let may_take = empty || (may_adopt && self.settings.adopt);
        let marked = mark(&mut metadata, &format!("Secret {namespace}/{name}"), namespace, may_take);
        Box::pin(std::future::ready(marked.map(|()| metadata)))
    }

    fn rotate(&self, serving: &ObjectMeta) -> Option<String> {
        serving.annotations.as_ref()?.get(ROTATE).cloned()
    }
}

impl Writer for Plan {
    fn may_write(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_mark_keeps_its_meaning_and_does_not_pass_to_a_clone() {
        let marked = |name: &str| ObjectMeta {
            name: Some(name.into()),
            annotations: Some([("killick.dev/owner".into(), "Webhook/team/hook-tls/hook-tls".into())].into()),
            ..ObjectMeta::default()
        };
        assert_eq!(mark(&mut marked("hook-tls"), "Secret", "team", false), Ok(()));
        assert!(mark(&mut marked("clone"), "Secret", "team", true).is_err());
    }
}
