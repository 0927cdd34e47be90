//! The object that the user asks about, and what can be said from it and its Namespace alone.

use killick_api::annotations::ACCEPT_FROM;
use killick_api::{labels, reasons};
use killick_operator::DataKind;
use killick_operator::preview::explain::{Exclusion, Relation, Target};
use serde_json::Value;

use crate::cluster::health::Health;
use crate::cluster::inventory::title;
use crate::cluster::kept::Kept;
use crate::cluster::reader::{Answer, Cluster, Collection};
use crate::output::Tone;

/// It has no `Debug`, since `target` holds a Secret's data.
pub(super) struct Question<'a> {
    pub(super) kind: DataKind,
    pub(super) namespace: &'a str,
    pub(super) name: &'a str,
    pub(super) target: Target,
    /// `None` if it does not exist.
    metadata: Option<Value>,
    namespace_metadata: Answer<Value>,
}

impl<'a> Question<'a> {
    /// `None` if the user may not read the object.
    pub(super) fn read(
        cluster: &Cluster,
        kind: DataKind,
        namespace: &'a str,
        name: &'a str,
    ) -> anyhow::Result<Option<Self>> {
        let object = cluster.get(&Collection::new("v1", kind.plural(), Some(namespace)), name)?;
        if matches!(object, Answer::Forbidden) {
            return Ok(None);
        }
        let namespace_metadata = cluster.metadata(&Collection::new("v1", "namespaces", None), namespace)?;
        let target = Target::new(kind, namespace, name, object.found(), namespace_metadata.found())?;
        let metadata = object.found().map(|object| object["metadata"].clone());
        Ok(Some(Self { kind, namespace, name, target, metadata, namespace_metadata }))
    }

    pub(super) fn title(&self) -> String {
        title(self.kind.name(), self.namespace, self.name)
    }

    pub(super) fn exists(&self) -> bool {
        self.metadata.is_some()
    }

    pub(super) fn instance(&self) -> Option<&str> {
        self.metadata.as_ref()?["labels"][labels::INSTANCE].as_str()
    }

    /// Set if a sidecar or the library has marked it.
    pub(super) fn kept(&self) -> Option<Kept> {
        self.metadata.as_ref().filter(|_| self.kind == DataKind::Secret).and_then(Kept::of)
    }

    pub(super) fn as_source(&self) -> Health {
        let tone = if self.exists() { Tone::Good } else { Tone::Bad };
        Health::new(tone, reasons::SOURCE, "this is a source of that object, which never writes it")
    }

    /// Set if the object has been deleted, and is only still there for its finalizers.
    pub(super) fn terminating(&self) -> Option<Health> {
        let metadata = self.metadata.as_ref().filter(|metadata| !metadata["deletionTimestamp"].is_null())?;
        let finalizers: Vec<_> =
            metadata["finalizers"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let message = format!("it has been deleted, and the finalizer {} keeps it", finalizers.join(", "));
        Some(Health::new(Tone::Bad, reasons::TERMINATING, message).with_remedy("have that finalizer removed"))
    }

    /// Why the owner does not deliver to this namespace.
    pub(super) fn exclusion(&self, relation: &Relation) -> Option<Health> {
        let here = self.namespace;
        Some(match (&relation.exclusion, &self.namespace_metadata) {
            (Some(Exclusion::Source), _) => self.as_source(),
            (_, Answer::Absent) => {
                Health::new(Tone::Bad, reasons::NO_NAMESPACE, format!("there is no namespace {here}"))
            }
            (_, Answer::Found(metadata)) if !metadata["deletionTimestamp"].is_null() => {
                Health::new(Tone::Bad, reasons::NAMESPACE_TERMINATING, "its namespace is being deleted")
            }
            (Some(Exclusion::NotSelected { message, remedy }), _) => {
                Health::new(Tone::Bad, reasons::NOT_SELECTED, message).with_remedy(*remedy)
            }
            (Some(Exclusion::NoConsent { sender, accepted }), _) => {
                // A bare sender would undo what narrow entries keep out.
                let exact = format!("{sender}/{}/{}", self.kind.name().to_lowercase(), self.name);
                let entry =
                    if accepted.contains('/') || self.kind != DataKind::Secret { exact } else { sender.clone() };
                let list = if accepted.trim().is_empty() { entry.clone() } else { format!("{accepted},{entry}") };
                let flag = format!("an operator with --namespaces needs --accept-from {here}={entry}");
                Health::new(
                    Tone::Bad,
                    reasons::NO_CONSENT,
                    format!("the namespace {here} does not accept this {} from {sender}", self.kind.name()),
                )
                .with_remedy(format!("set its annotation {ACCEPT_FROM} to {list:?}; {flag}"))
            }
            (None, _) => return None,
        })
    }
}
