//! One input of a template to look for, and what was found.

use killick_api::{InputRef, InputResource};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::failure::{Failure, Stage, input_path};
use crate::deliver::marks;
use crate::model::object::{DataKind, Key, Metadata, Strings};
use crate::model::owner::OwnerId;

/// One input, with its expressions expanded. It has no `Debug`, since the name and namespace may come from a Secret.
pub(crate) struct Lookup {
    pub(crate) input: InputResource,
    /// Ignored for a cluster-scoped kind.
    pub(crate) namespace: String,
    pub(crate) name: Option<String>,
    /// The ServiceAccount, in the owner's namespace, whose rights read it.
    pub(crate) account: Option<String>,
    pub(crate) owner: OwnerId,
    pub(crate) index: usize,
}

/// The most objects that an input with `many` may match.
pub(crate) const MOST_MATCHES: usize = 1000;
/// The limit on the JSON of all of a template's inputs together.
pub(crate) const LARGEST_JSON: usize = 8 << 20;

/// The objects that match.
#[derive(Default)]
pub(crate) struct Matches {
    /// As JSON, since they may be too large to parse. None is added once there are too many, or they are too large.
    pub(crate) kept: Vec<Box<RawValue>>,
    /// The length of that JSON.
    pub(crate) size: usize,
    /// The name of an object that the search has passed over, because it is a copy that another namespace sent.
    pub(crate) sent: Option<String>,
    pub(crate) count: usize,
    /// No working watch covers them, so the template must poll for changes.
    pub(crate) unwatched: bool,
    /// The cluster does not have the kind.
    pub(crate) unknown_kind: bool,
    pub(crate) cluster_scoped: bool,
}

/// As much of an object of any kind as it takes to decide whether it matches.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Header {
    metadata: HeaderFields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HeaderFields {
    name: String,
    annotations: Option<Strings>,
}

impl Header {
    pub(crate) fn name(&self) -> &str {
        &self.metadata.name
    }
}

impl Lookup {
    pub(crate) fn is_secret(&self) -> bool {
        is_secret(&self.input.ref_)
    }

    pub(crate) fn is_many(&self) -> bool {
        self.input.many == Some(true)
    }

    /// Whether it has a selector, and so needs the verb `list` and not `get`.
    pub(crate) fn is_search(&self) -> bool {
        self.input.ref_.selector.is_some() || self.input.ref_.field_selector.is_some()
    }

    /// Whether the name and the namespace are written out in the spec, and do not come from another input through an
    /// expression. Only then may a message quote them.
    pub(crate) fn is_literal(&self) -> bool {
        let InputRef { name, namespace, .. } = &self.input.ref_;
        *name == self.name && namespace.as_ref().is_none_or(|written| *written == self.namespace)
    }

    /// Describes the input for a message, with its expressions unexpanded: their results could be a Secret's values.
    pub(crate) fn describe(&self, cluster_scoped: bool) -> String {
        let InputRef { kind, namespace, name, selector, field_selector, .. } = &self.input.ref_;
        let labels = selector.as_ref().and_then(|selector| killick_api::selector::to_query(selector).ok());
        let parts = [
            Some(kind.clone()),
            name.clone(),
            labels.filter(|labels| !labels.is_empty()).map(|labels| format!("with labels {labels}")),
            field_selector.as_ref().map(|fields| format!("with fields {fields}")),
            (!cluster_scoped)
                .then(|| format!("in namespace {}", namespace.as_deref().unwrap_or(self.owner.location.stored()))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn fails(&self, reason: &'static str, why: String) -> Box<Failure> {
        let mut failure =
            Stage::Inputs.fails(reason, input_path(self.index, &["ref"]), format!("input {}: {why}", self.input.name));
        if let Some(name) = self.name.as_ref().filter(|name| Some(*name) != self.input.ref_.name.as_ref()) {
            failure.detail = Some(format!("{} (the name is {name:?})", failure.problem.message));
        }
        failure
    }
}

impl Matches {
    /// Counts an object that matches the lookup. A lookup with no name skips the Secret that the template itself
    /// writes, which may well have the same labels as its input, and the copies that another namespace sent.
    pub(crate) fn push(&mut self, lookup: &Lookup, header: &Header, json: impl FnOnce() -> Option<Box<RawValue>>) {
        let HeaderFields { name, annotations } = &header.metadata;
        if let Some(kind) = core_kind(&lookup.input.ref_).filter(|_| lookup.name.is_none()) {
            let metadata = Metadata { annotations: annotations.clone().unwrap_or_default(), ..Metadata::default() };
            if marks::named_owner(name, &metadata).as_ref() == Some(&lookup.owner) {
                return;
            }
            if marks::sender_of(&Key::within(kind, &lookup.namespace, name), &metadata).is_some() {
                self.sent = Some(name.clone());
                return;
            }
        }
        self.count += 1;
        let has_room = self.count <= if lookup.is_many() { MOST_MATCHES } else { 1 } && self.size <= LARGEST_JSON;
        if let Some(json) = has_room.then(json).flatten() {
            self.size += json.get().len();
            self.kept.push(json);
        }
    }
}

pub(crate) fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub(crate) fn is_secret(reference: &InputRef) -> bool {
    reference.api_version == "v1" && reference.kind == "Secret"
}

/// The kind, if it is a Secret or a ConfigMap.
pub(crate) fn core_kind(reference: &InputRef) -> Option<DataKind> {
    let is_it = |core: &DataKind| reference.api_version == "v1" && reference.kind == core.name();
    [DataKind::Secret, DataKind::ConfigMap].into_iter().find(is_it)
}
