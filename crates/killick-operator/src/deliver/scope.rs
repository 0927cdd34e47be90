//! Where the copies of one output go.

use std::sync::Arc;

use killick_api::{Consent, NamespaceSelection};

use crate::model::location::Location;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Strings};
use crate::model::patterns::Patterns;
use crate::model::reach::Reaches;

#[derive(Clone, PartialEq)]
pub(crate) enum Scope {
    /// One object.
    At(Location),
    /// A copy in each namespace that is chosen.
    Chosen(Arc<Chooser>),
}

#[derive(PartialEq)]
pub(crate) struct Chooser {
    pub(crate) rule: Rule,
    /// The source's namespace, if the copies have the source's name. It is skipped, or a copy would overwrite the
    /// source.
    pub(crate) source: Option<Arc<str>>,
    /// For a tenant's owner, its own namespace. Any other namespace gets a copy only if it accepts this sender.
    pub(crate) sender: Option<Arc<str>>,
}

#[derive(PartialEq)]
pub(crate) enum Rule {
    Selection(NamespaceSelection),
    Patterns(Patterns),
    Reaches(Reaches),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Yes,
    No,
    /// The namespace is selected, but does not accept the sender.
    Declined,
    /// A pattern hit its backtracking limit, or a flag spares the namespace, so no copy is created or removed there.
    Unknown,
}

impl Scope {
    /// Every namespace that `selection` matches.
    pub(crate) fn selected(selection: NamespaceSelection) -> Self {
        Self::Chosen(Arc::new(Chooser { rule: Rule::Selection(selection), source: None, sender: None }))
    }
}

impl Chooser {
    pub(super) fn consent(&self, namespace: &Namespace, kind: DataKind, name: &str) -> Consent {
        self.sender.as_ref().map_or(Consent::Exact, |sender| namespace.consent(sender, kind, name))
    }

    /// Whether the namespace counts towards `declined` if it gives no consent. That leaves the selector out, or a sender
    /// could find out the labels of a namespace that is closed to them, by guessing.
    pub(super) fn names(&self, namespace: &Namespace) -> bool {
        !namespace.terminating && matches!(&self.rule, Rule::Selection(it) if it.allows_name(&namespace.name))
    }

    /// Whether the rule lists names, and not this one.
    pub(super) fn omits(&self, namespace: &str) -> bool {
        matches!(&self.rule, Rule::Selection(it) if !it.allows_name(namespace))
    }

    pub(super) fn reaches(&self) -> Option<&Reaches> {
        if let Rule::Reaches(reaches) = &self.rule { Some(reaches) } else { None }
    }

    /// It does not look at consent.
    pub(super) fn choose(&self, namespace: &Namespace) -> Choice {
        let is_selected = match &self.rule {
            Rule::Selection(selection) => {
                let labels = if selection.selector.is_some() { namespace.labels() } else { Strings::new() };
                Some(selection.matches(&namespace.name, &labels))
            }
            Rule::Patterns(patterns) => patterns.select(&namespace.name),
            Rule::Reaches(reaches) => reaches.select(namespace),
        };
        match is_selected {
            None => Choice::Unknown,
            Some(false) => Choice::No,
            Some(true) if self.source.as_ref() == Some(&namespace.name) => Choice::No,
            Some(true) => Choice::Yes,
        }
    }
}
