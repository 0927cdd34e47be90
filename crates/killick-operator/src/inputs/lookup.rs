//! One input of a template to look for, and what was found.

use killick_api::{InputRef, InputResource, annotations};
use serde_json::Value;

use super::failure::{Failure, Stage, input_path};
use crate::model::object::DataKind;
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

/// The objects that match. Only the first is kept, since more are an error.
#[derive(Default)]
pub(crate) struct Matches {
    pub(crate) first: Option<Value>,
    pub(crate) count: usize,
    /// No working watch covers them, so the template must poll for changes.
    pub(crate) unwatched: bool,
    /// The cluster does not have the kind.
    pub(crate) unknown_kind: bool,
    pub(crate) cluster_scoped: bool,
}

impl Lookup {
    pub(crate) fn is_secret(&self) -> bool {
        is_secret(&self.input.ref_)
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
    /// writes, which may well have the same labels as its input.
    pub(crate) fn push(&mut self, lookup: &Lookup, object: Value) {
        let mark = object["metadata"]["annotations"][annotations::OWNER].as_str();
        if !(lookup.is_secret() && lookup.name.is_none() && mark == Some(&lookup.owner.mark(name_of(&object)))) {
            self.count += 1;
            self.first.get_or_insert(object);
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
