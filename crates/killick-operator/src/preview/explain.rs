//! For `killick why`: how one owner relates to one Secret or ConfigMap. It uses the controller's `outline` and
//! delivery's rules of ownership, so that the answer matches what the operator does.

use killick_api::kinds::OwnerKind;
use killick_api::{Mismatch, selector};
use serde_json::Value;

use crate::deliver::{Adoption, Choice, Chooser, Order, Output, Right, Rule, Scope, claim, marks};
use crate::model::location::Location;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Metadata, Object};
use crate::model::owner_object::OwnerObject;
use crate::registry::Registry;
use crate::settings::Options;

/// The object that the user asks about.
pub struct Target {
    key: Key,
    /// `None` if it does not exist.
    metadata: Option<Metadata>,
    /// `None` if it cannot be read.
    namespace: Option<Namespace>,
}

/// What an owner has to do with a target.
pub struct Relation {
    /// Why the owner makes objects of the target's kind and name, here or elsewhere. `None` if it makes none.
    pub role: Option<Role>,
    /// Why it makes none here.
    pub exclusion: Option<Exclusion>,
    /// Whether the target exists, and is marked as the owner's by killick or by the tool that it stands in for.
    pub holds: bool,
    /// Why the owner does not write the object that exists.
    pub obstacle: Option<Obstacle>,
}

/// What an object is to its owner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// One of its targets.
    Copy,
    /// The record of a bundle's certificates.
    Record,
}

/// Why an owner leaves a namespace out.
pub enum Exclusion {
    /// The target is the source Secret, which is never overwritten with a copy.
    Source,
    /// The spec does not select the namespace.
    NotSelected {
        /// Names the field that leaves it out.
        message: String,
        /// What would let it in.
        remedy: &'static str,
    },
    /// The namespace does not accept copies from the owner's.
    NoConsent {
        /// The owner's namespace.
        sender: String,
        /// The namespace's annotation `killick.dev/accept-from`, or empty if it has none.
        accepted: String,
    },
}

/// Why an owner does not write an object that exists.
pub enum Obstacle {
    /// killick's own object of the same name has taken it over.
    HandedOver,
    /// It is someone else's. The message holds the remedy.
    Conflict(String),
}

impl Target {
    /// `metadata` is the target's and `namespace_metadata` its Namespace's, both as the API server returned them.
    pub fn new(
        kind: DataKind,
        namespace: &str,
        name: &str,
        metadata: Option<&Value>,
        namespace_metadata: Option<&Value>,
    ) -> serde_json::Result<Self> {
        let read = |metadata: Option<&Value>| metadata.map(|it| Object::from_metadata(&it.to_string())).transpose();
        Ok(Self {
            key: Key::within(kind, namespace, name),
            metadata: read(metadata)?.map(|object| object.metadata),
            namespace: read(namespace_metadata)?.as_ref().map(Namespace::from),
        })
    }

    /// The owner that its mark names, as `Kind NAME` or `Kind NAMESPACE/NAME`.
    pub fn marked_owner(&self) -> Option<String> {
        marks::owner_of(&self.key.name, self.metadata.as_ref()?).map(|owner| owner.to_string())
    }

    /// What `owner`, an object of `kind` as the server gave it, has to do with this target.
    pub fn relation(&self, kind: OwnerKind, owner: &Value) -> serde_json::Result<Relation> {
        let object = OwnerObject::parse(kind, owner.to_string().as_bytes())?;
        // The CLI does not know the operator's namespace. If the target is a record, its own namespace must be that
        // one.
        let home = self.metadata.as_ref().is_some_and(marks::is_record).then(|| self.key.location.clone());
        let entry = Registry::new(&Options::default(), home, true).entry(kind);
        let marked = self.metadata.as_ref().and_then(|metadata| marks::owner_of(&self.key.name, metadata));
        let is_marked = marked.as_ref() == Some(&object.owner.id);

        let outline = (entry.controller)().outline(&object);
        let is_outlined = outline.is_ok();
        let mut order = outline.unwrap_or_else(|_| Order::new(object.owner.clone(), Adoption::Never, None));
        // `Exclusion::Source` tells of a source, so it must not also count as a conflict.
        order.sources.clear();
        let right = self.metadata.as_ref().map(|it| claim(&self.key, it, &order).settle(&self.key, &order, false));
        let holds = is_marked || right == Some(Ok(Right::Own));
        let output = order.outputs.iter().find(|output| self.is_named_by(output));
        let role = match output {
            Some(output) if output.bookkeeping => Some(Role::Record),
            Some(_) => Some(Role::Copy),
            // An owner whose spec cannot be read keeps the copies that it has.
            None => (holds && !is_outlined).then_some(Role::Copy),
        };
        let obstacle = match right {
            Some(Ok(Right::Yield)) => Some(Obstacle::HandedOver),
            Some(Err(conflict)) => Some(Obstacle::Conflict(conflict.message)),
            _ => None,
        };
        Ok(Relation { role, exclusion: output.and_then(|output| self.exclusion(kind, output)), holds, obstacle })
    }

    fn is_named_by(&self, output: &Output) -> bool {
        output.key(output.fixed_location().unwrap_or(&self.key.location)) == self.key
    }

    fn exclusion(&self, kind: OwnerKind, output: &Output) -> Option<Exclusion> {
        let Scope::Chosen(chooser) = &output.scope else { return None };
        if chooser.source.clone().map(Location::Namespace).as_ref() == Some(&self.key.location) {
            return Some(Exclusion::Source);
        }
        let namespace = self.namespace.as_ref()?;
        match chooser.choose(namespace) {
            Choice::Yes | Choice::Unknown => None,
            Choice::No => Some(not_selected(kind, chooser, namespace)),
            Choice::Declined => Some(Exclusion::NoConsent {
                sender: chooser.sender.as_deref()?.to_owned(),
                accepted: namespace.accept_from.to_string(),
            }),
        }
    }
}

fn not_selected(kind: OwnerKind, chooser: &Chooser, namespace: &Namespace) -> Exclusion {
    let here = &namespace.name;
    let leaves_out = |fields: &str| (format!("its {fields} leaves {here} out"), "change that, or the namespace");
    let (message, remedy) = match &chooser.rule {
        Rule::Patterns(_) => leaves_out("matchNamespace or avoidNamespaces"),
        Rule::Selection(_) if kind == OwnerKind::TrustManagerBundle => leaves_out("target.namespaceSelector"),
        Rule::Selection(selection) => match selection.mismatch(here, &namespace.labels()) {
            Some(Mismatch::Excluded(glob)) => {
                (format!("{here} matches {glob:?} in target.namespaces.exclude"), "take it out of that list")
            }
            Some(Mismatch::Selector(selector)) => {
                let query = selector::to_query(selector).unwrap_or_default();
                (
                    format!("the labels of {here} do not match target.namespaces.selector: {query}"),
                    "label the namespace",
                )
            }
            Some(Mismatch::Names) | None => {
                (format!("{here} matches nothing in target.namespaces.names"), "add it to that list")
            }
        },
    };
    Exclusion::NotSelected { message, remedy }
}
