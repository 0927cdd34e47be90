//! What a plan asks for: the objects that should exist for one owner.

use std::collections::BTreeSet;
use std::sync::Arc;

use killick_api::{Consent, DeletionPolicy, annotations, reasons};

use super::audience::Audience;
use super::brakes::Brakes;
use super::content::Content;
use super::foreign::ForeignCopies;
use super::scope::{Choice, Chooser, Scope};
use super::shared_keys::SharedKeys;
use crate::model::location::Location;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, KeyParts, Metadata, OwnerReference};
use crate::model::owner::{Identity, OwnerId};
use crate::model::problem::Problem;
use crate::model::reach::Reaches;
use crate::model::request::Request;

/// The ledger ignores an order that equals the previous one, so everything that delivery depends on must be a field
/// here.
#[derive(Clone, PartialEq)]
pub(crate) struct Order {
    pub(crate) owner: Identity,
    pub(crate) outputs: Vec<Output>,
    /// False if the plan failed before it knew which outputs there are. No copy is removed then.
    pub(crate) complete: bool,
    pub(crate) adoption: Adoption,
    /// Whether the kind has the field `adoptExisting`, which a conflict's message can then suggest.
    pub(crate) offers_adoption: bool,
    pub(crate) brakes: Brakes,
    /// Whether a copy whose removal is held still gets new content. A bundle's does, so that it loses a distrusted root.
    /// A credential must not reach someone who was meant to lose it.
    pub(crate) follows_when_held: bool,
    /// Copies outlive the owner.
    pub(crate) retain: bool,
    /// What the plan reads. These are never written or removed, whatever marks they bear.
    pub(crate) sources: BTreeSet<Key>,
    pub(crate) own_sources: OwnSources,
    /// For one of killick's own kinds: recognise the copies of the drop-in objects that it replaces, which it may adopt.
    pub(crate) predecessors: Vec<ForeignCopies>,
    /// For a drop-in: recognises the copies that the other tool wrote for this owner. They count as the owner's
    /// although they lack killick's marks.
    pub(crate) foreign: Option<ForeignCopies>,
    /// For a drop-in: the same-named owner of killick's own kind, which may take the copies over. A copy that it has
    /// taken counts as delivered.
    pub(crate) successor: Option<OwnerId>,
    /// Set if others may keep keys in the copies. Each is then read before it is written or removed.
    pub(crate) shared_keys: Option<SharedKeys>,
    /// More ownerReferences for each copy.
    pub(crate) kept_owners: Vec<OwnerReference>,
    /// For replicator, which leaves the copies that an edit of the source drops. An unwanted copy is removed only if it
    /// was pushed by this rule, which shows that its namespace has changed and not the source.
    pub(crate) push_rule: Option<String>,
    /// Whether the report lists every namespace whose copy is up to date.
    pub(crate) lists_namespaces: bool,
    /// Set if a key's name may be computed from a Secret's value. A name is then recorded only if this text has it.
    pub(crate) spelt_keys: Option<Arc<str>>,
    /// The same text before its last edit, which names the keys that the edit removes.
    pub(crate) spelt_before: Option<Arc<str>>,
}

/// What becomes of a source that is one of the owner's own copies, as after a template was edited to read its Secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OwnSources {
    /// It stays as it is. The owner does not read its own copies.
    Keep,
    /// It keeps its marks but outlives the owner, whose plan has failed and may yet turn out to want it.
    Release,
    /// It loses its marks, and is the user's from then on.
    Disown,
}

/// Whether an owner takes over an existing object that has a copy's name and belongs to no other owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Adoption {
    Never,
    /// Only a copy of the predecessor's, if an update can make it right and would erase no key that someone else wrote.
    OfPredecessor,
    /// Any such object that an update can make right, so that it keeps its UID.
    InPlace,
    /// Any such object, even one that must be deleted and recreated because it is immutable or of another type.
    Replacing,
}

/// The objects of one kind and name that an owner wants.
#[derive(Clone, PartialEq)]
pub(crate) struct Output {
    pub(crate) kind: DataKind,
    pub(crate) name: Arc<str>,
    pub(crate) scope: Scope,
    pub(crate) audience: Audience,
    /// `None` if the plan could not work it out. Existing copies then keep their data, and no new copy is created.
    pub(crate) content: Option<Arc<Content>>,
    /// If false, existing copies are kept up to date but no new one is created.
    pub(crate) creates: bool,
    /// It makes no object, and fills the placeholders in its scope that ask for it, whatever their names.
    pub(crate) on_request: bool,
    /// Set for a bundle's record, which is not a copy: status does not count it, `render` does not print it, and
    /// killick removes it without the garbage collector.
    pub(crate) bookkeeping: bool,
}

impl Adoption {
    /// From a spec's `adoptExisting` and `adoptPredecessor`.
    pub(crate) fn of(existing: Option<bool>, predecessor: Option<bool>) -> Self {
        match (existing, predecessor) {
            (Some(true), _) => Self::InPlace,
            (_, Some(true)) => Self::OfPredecessor,
            _ => Self::Never,
        }
    }

    /// Whether it adopts more than the predecessor's copies.
    pub(super) fn takes_any(self) -> bool {
        matches!(self, Self::InPlace | Self::Replacing)
    }
}

impl Order {
    /// With no outputs yet.
    pub(crate) fn new(owner: Identity, adoption: Adoption, policy: Option<DeletionPolicy>) -> Self {
        let Identity { kind, id, .. } = &owner;
        Self {
            outputs: Vec::new(),
            complete: true,
            brakes: Brakes::default(),
            follows_when_held: false,
            adoption,
            offers_adoption: kind.is_native(),
            retain: policy == Some(DeletionPolicy::Retain),
            sources: BTreeSet::new(),
            predecessors: kind
                .predecessors()
                .iter()
                .filter_map(|kind| ForeignCopies::of(*kind, &id.location, &id.name))
                .collect(),
            kept_owners: Vec::new(),
            push_rule: None,
            foreign: ForeignCopies::of(*kind, &id.location, &id.name),
            successor: kind.successor().map(|kind| OwnerId::new(kind, &id.location, &id.name)),
            shared_keys: None,
            lists_namespaces: false,
            spelt_keys: None,
            spelt_before: None,
            own_sources: OwnSources::Keep,
            owner,
        }
    }

    /// Fills in what a failed plan left unknown, the outputs or their content, from the previous order.
    pub(crate) fn inherit(&mut self, last: &Self) {
        if !self.complete {
            (self.outputs, self.complete) = (last.outputs.clone(), last.complete);
        }
        for output in self.outputs.iter_mut().filter(|output| output.content.is_none()) {
            let same = |old: &&Output| (old.kind, &old.name) == (output.kind, &output.name);
            output.content = last.outputs.iter().find(same).and_then(|old| old.content.clone());
        }
        self.sources.extend(last.sources.iter().cloned());
        self.split_by_consent();
    }

    /// Gives an output that needs exact consent a second one, for the namespaces whose consent is broad. Call it once the
    /// outputs have their content.
    pub(crate) fn split_by_consent(&mut self) {
        let split = |output: &mut Output| {
            let is_sent = output.audience == Audience::All && output.chooser()?.sender.is_some();
            let content = output.content.as_ref().filter(|_| is_sent)?;
            let audience = Audience::with_broad_consent(output.kind, content)?;
            let (content, creates) =
                (Some(content.without_metadata()), output.creates && audience != Audience::WithoutType);
            output.audience = Audience::Exact;
            Some(Output { audience, content, creates, ..output.clone() })
        };
        let others: Vec<_> = self.outputs.iter_mut().filter_map(split).collect();
        self.outputs.extend(others);
    }

    pub(crate) fn recall_spelt_keys(&mut self, last: &Self) {
        self.spelt_before.clone_from(if last.spelt_keys == self.spelt_keys {
            &last.spelt_before
        } else {
            &last.spelt_keys
        });
    }

    /// Whether this key, label or annotation may be shown.
    pub(super) fn may_name(&self, key: &str) -> bool {
        self.spelt_keys.is_none() || self.spelt_keys.iter().chain(&self.spelt_before).any(|text| text.contains(key))
    }

    /// Whether an output of this kind selects its namespaces, so that a change to a Namespace can add or remove a copy.
    pub(super) fn chooses_namespaces(&self, kind: DataKind) -> bool {
        self.outputs.iter().any(|output| output.kind == kind && matches!(output.scope, Scope::Chosen(_)))
    }

    /// Whether the namespace does not accept the owner's copy at `key`, be it selected or not. A placeholder needs no
    /// consent.
    pub(super) fn is_declined_at(&self, key: &Key, copy: &Metadata, namespace: Option<&Namespace>) -> bool {
        let declines =
            |it: &Namespace| self.choosers().any(|chooser| chooser.consent(it, key.kind, &key.name) == Consent::None);
        !copy.is_filled() && namespace.is_some_and(declines)
    }

    /// The index of the output that wants the place at `key`. `existing` is what is known to be there.
    pub(crate) fn output_for(
        &self,
        key: &Key,
        known: Option<&Namespace>,
        existing: Option<&Metadata>,
    ) -> Option<usize> {
        let asks = || existing.and_then(|it| Request::of(key, it)).is_some_and(|it| it.names(&self.owner.id));
        let fills = |it: &Output| {
            it.on_request && it.kind == key.kind && asks() && it.choice(&key.location, known) == Choice::Yes
        };
        let is_filled = existing.is_some_and(|it| {
            it.is_filled() && it.annotation(annotations::OWNER) == Some(&self.owner.id.mark(&key.name))
        });
        // The owner's keys must leave a placeholder that it no longer serves, even if a copy is to have that name.
        let copies = || self.outputs.iter().position(|output| !is_filled && output.wants(key, known));
        self.outputs.iter().position(fills).filter(|_| !self.is_record_at(key)).or_else(copies)
    }

    /// The kinds of placeholder that it fills.
    pub(crate) fn kinds_on_request(&self) -> impl Iterator<Item = DataKind> {
        self.outputs.iter().filter(|output| output.on_request).map(|output| output.kind)
    }

    /// The memory that its rules for choosing namespaces take, where a tenant can make that large.
    pub(crate) fn rule_cost(&self) -> usize {
        self.choosers().filter_map(Chooser::reaches).map(Reaches::cost).sum()
    }

    /// What has turned out wrong with those rules while they were used.
    pub(crate) fn rule_fault(&self) -> Option<Problem> {
        let fault = self.choosers().filter_map(Chooser::reaches).find_map(Reaches::fault)?;
        Some(Problem::new(reasons::INVALID_ANNOTATION, fault))
    }

    /// See [`Chooser::names`].
    pub(super) fn counts_as_declined(&self, namespace: Option<&Namespace>) -> bool {
        let declines = |it: &Namespace, Output { kind, name, .. }: &Output, chooser: &Chooser| {
            chooser.consent(it, *kind, name) == Consent::None && chooser.names(it)
        };
        namespace.is_some_and(|it| {
            self.outputs.iter().any(|output| output.chooser().is_some_and(|chooser| declines(it, output, chooser)))
        })
    }

    /// An order that selects no namespaces, such as a template's, looks at none.
    pub(super) fn count_declined<'a>(&self, namespaces: impl Iterator<Item = &'a Namespace>) -> usize {
        if self.choosers().next().is_none() {
            return 0;
        }
        namespaces.filter(|namespace| self.counts_as_declined(Some(namespace))).count()
    }

    pub(super) fn choosers(&self) -> impl Iterator<Item = &Chooser> {
        self.outputs.iter().filter_map(Output::chooser)
    }

    /// Whether it is no failure if someone else's object has this place.
    pub(crate) fn skips_conflict_at(&self, key: &Key) -> bool {
        self.brakes.skips_conflicts && key.location.namespace().is_some() && !self.is_record_at(key)
    }

    /// Whether a decision depends on who wrote which key of an existing object.
    pub(super) fn needs_managed_fields(&self) -> bool {
        self.shared_keys.is_some() || self.adoption == Adoption::OfPredecessor
    }

    pub(super) fn is_record_at(&self, key: &Key) -> bool {
        self.outputs.iter().any(|output| output.bookkeeping && output.wants(key, None))
    }
}

impl Output {
    pub(crate) fn new(kind: DataKind, name: &str, scope: Scope, content: Option<Arc<Content>>) -> Self {
        Self {
            kind,
            name: name.into(),
            scope,
            audience: Audience::All,
            content,
            creates: true,
            on_request: false,
            bookkeeping: false,
        }
    }

    pub(crate) fn key(&self, location: &Location) -> Key {
        KeyParts { location: location.clone(), kind: self.kind, name: self.name.clone() }.into()
    }

    /// Whether this output wants a copy at `location`. `known` is the Namespace there, or `None` if the location is
    /// cluster-scoped or the Namespace has not been seen.
    pub(crate) fn choice(&self, location: &Location, known: Option<&Namespace>) -> Choice {
        match (&self.scope, known) {
            (_, Some(known)) if known.terminating => Choice::No,
            (Scope::At(fixed), _) if fixed == location => Choice::Yes,
            (Scope::Chosen(chooser), Some(known)) => match chooser.choose(known) {
                Choice::Yes => match chooser.consent(known, self.kind, &self.name) {
                    Consent::None => Choice::Declined,
                    consent if self.audience.includes(consent) => Choice::Yes,
                    _ => Choice::No,
                },
                choice => choice,
            },
            _ => Choice::No,
        }
    }

    /// Whether one of its objects belongs at `key`. `known` is as for [`Self::choice`].
    pub(crate) fn wants(&self, key: &Key, known: Option<&Namespace>) -> bool {
        (self.kind, &self.name) == (key.kind, &key.name) && self.makes_one_at(&key.location, known)
    }

    /// Whether it wants an object of its own name at `location`.
    pub(super) fn makes_one_at(&self, location: &Location, known: Option<&Namespace>) -> bool {
        !self.on_request && self.choice(location, known) == Choice::Yes
    }

    /// See [`Audience::shortfall`].
    pub(crate) fn shortfall(&self, key: &Key) -> Option<Problem> {
        self.audience.shortfall(key, self.chooser()?.sender.as_ref()?)
    }

    fn chooser(&self) -> Option<&Chooser> {
        match &self.scope {
            Scope::Chosen(chooser) => Some(chooser),
            Scope::At(_) => None,
        }
    }

    /// The location of an output that is a single object. `None` for one that selects namespaces.
    pub(crate) fn fixed_location(&self) -> Option<&Location> {
        match &self.scope {
            Scope::At(location) => Some(location),
            Scope::Chosen(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use killick_api::TargetMetadata;
    use killick_api::kinds::OwnerKind;

    use super::*;
    use crate::model::object::Body;
    use crate::model::owner_object::OwnerObject;

    /// Each Secret is a name and a value, if that is known.
    fn order(secrets: &[(&str, Option<&str>)]) -> Order {
        let owner = OwnerObject::parse(OwnerKind::SecretTemplate, b"{}").unwrap().owner;
        let content = |value: &str| {
            let body = Body { binary: [("key".into(), value.into())].into(), ..Body::default() };
            Content::new(DataKind::Secret, TargetMetadata::default(), None, body).unwrap()
        };
        let output = |(name, value): &(&str, Option<&str>)| {
            Output::new(DataKind::Secret, name, Scope::At(Location::within("team")), value.map(content))
        };
        Order { outputs: secrets.iter().map(output).collect(), ..Order::new(owner, Adoption::Never, None) }
    }

    #[test]
    fn each_secret_inherits_only_its_own_content() {
        let mut next = order(&[("b", None), ("a", None), ("new", None)]);
        next.inherit(&order(&[("a", Some("1")), ("b", Some("2"))]));
        assert!(next == order(&[("b", Some("2")), ("a", Some("1")), ("new", None)]));
    }
}
