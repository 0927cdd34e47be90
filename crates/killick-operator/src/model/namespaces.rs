//! What killick knows of a namespace.

use std::sync::Arc;

use killick_api::{Consent, annotations};

use super::location::Location;
use super::object::{DataKind, Object, Strings};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Namespace {
    pub(crate) name: Arc<str>,
    /// A list and not a map, which for the usual single label would take ten times the memory.
    labels: Box<[(Box<str>, Box<str>)]>,
    /// The namespaces that it accepts copies from, in the syntax of the annotation `killick.dev/accept-from`.
    pub(crate) accept_from: Box<str>,
    pub(crate) terminating: bool,
}

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

impl Namespace {
    /// A namespace from `--namespaces`. The operator may not read Namespaces then, so it knows only what the flags say.
    pub(crate) fn declared(name: &str, accept_from: &str) -> Self {
        Self { name: name.into(), accept_from: accept_from.into(), ..Self::default() }
    }

    pub(crate) fn location(&self) -> Location {
        Location::Namespace(self.name.clone())
    }

    /// How far it accepts a copy of this kind and name from the namespace `sender`.
    pub(crate) fn consent(&self, sender: &str, kind: DataKind, name: &str) -> Consent {
        if *self.name == *sender { Consent::Exact } else { Consent::of(&self.accept_from, sender, kind.name(), name) }
    }

    /// Its labels, always with `kubernetes.io/metadata.name`, which the API server adds and a manifest usually lacks.
    pub(crate) fn labels(&self) -> Strings {
        let labels = self.labels.iter().map(|(key, value)| (&**key, &**value)).chain([(NAME_LABEL, &*self.name)]);
        labels.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }
}

impl From<&Object> for Namespace {
    fn from(object: &Object) -> Self {
        let labels = object.metadata.labels.iter().filter(|(key, _)| *key != NAME_LABEL);
        Self {
            name: object.name.as_str().into(),
            labels: labels.map(|(key, value)| (key.as_str().into(), value.as_str().into())).collect(),
            accept_from: object.metadata.annotation(annotations::ACCEPT_FROM).unwrap_or_default().into(),
            terminating: object.deleting,
        }
    }
}
