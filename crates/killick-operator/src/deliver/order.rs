//! What a plan asks for: the objects that should exist for one owner.

use std::collections::BTreeSet;
use std::sync::Arc;

use killick_api::{DeletionPolicy, FORBIDDEN_SECRET_TYPES, NamespaceSelection, TargetMetadata};

use super::{managers, wire};
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, DataKind, Digest, Key, Metadata, Object, Strings};
use crate::model::owner::{Identity, OwnerId};
use crate::model::problem::Problem;

/// Kubernetes' limit on the values of one Secret or ConfigMap, and on a ClusterTrustBundle's text.
pub(crate) const LARGEST_BODY: usize = 1 << 20;

#[derive(Clone)]
pub(crate) struct Order {
    pub(crate) owner: Identity,
    pub(crate) outputs: Vec<Output>,
    /// False where not even the outputs' names are known. Then no copy is removed.
    pub(crate) complete: bool,
    pub(crate) adoption: Adoption,
    /// Copies outlive the owner.
    pub(crate) retain: bool,
    /// What the plan reads. These are never written or removed, whatever marks they bear.
    pub(crate) sources: BTreeSet<Key>,
    pub(crate) predecessor: Option<Predecessor>,
    pub(crate) foreign: Option<Arc<dyn ForeignCopies>>,
}

/// Another tool's object whose copies adoption may take.
#[derive(Clone)]
pub(crate) struct Predecessor {
    pub(crate) id: OwnerId,
    pub(crate) foreign: Arc<dyn ForeignCopies>,
}

/// What happens to a same-named object that nothing else claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Adoption {
    Never,
    /// Only a copy of the predecessor's, where it can keep its UID and nobody else keeps a key in it.
    OfPredecessor,
    /// Only where it can keep its UID.
    InPlace,
    /// Also where it must be deleted and made anew.
    Replacing,
}

impl Adoption {
    /// Whether it also takes what is not the predecessor's.
    pub(super) fn takes_any(self) -> bool {
        matches!(self, Self::InPlace | Self::Replacing)
    }
}

/// How another tool's copies differ from killick's own.
pub(crate) trait ForeignCopies: Send + Sync {
    /// Whether the other tool made this object for this owner. Asked only where no other owner claims it.
    fn recognises(&self, metadata: &Metadata) -> bool;

    /// The owner that may take these copies over. One that it has taken counts as delivered.
    fn successor(&self) -> OwnerId;

    /// The field managers whose keys in a copy are this owner's.
    fn managers(&self) -> &[&str] {
        &[managers::KILLICK]
    }

    /// What an existing copy should hold, where that is not simply `wanted`. `managed_fields` is its metadata's.
    fn merge(&self, _existing: &Object, _managed_fields: &serde_json::Value, wanted: &Content) -> Body {
        wanted.body.clone()
    }

    /// What others keep in a copy that is no longer wanted. If there is anything, the object stays and holds just that.
    fn leftover(&self, _existing: &Object, _managed_fields: &serde_json::Value) -> Option<Body> {
        None
    }
}

#[derive(Clone)]
pub(crate) struct Output {
    pub(crate) kind: DataKind,
    pub(crate) name: Arc<str>,
    pub(crate) scope: Scope,
    /// `None` where it is not known: existing copies keep theirs, and no new one is made.
    pub(crate) content: Option<Arc<Content>>,
    /// Without this, copies that exist are kept current and no other is made.
    pub(crate) creates: bool,
    /// killick's own record and not a copy: it is not counted or rendered, and killick itself removes it.
    pub(crate) bookkeeping: bool,
}

#[derive(Clone)]
pub(crate) enum Scope {
    Cluster,
    Namespace(Arc<str>),
    /// May depend on the owner's generation and nothing else.
    Chosen(Arc<dyn Fn(&Namespace) -> Choice + Send + Sync>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Yes,
    No,
    /// Selected, but it does not consent.
    Declined,
    /// It cannot be told, so no copy is made there and none removed.
    Unknown,
}

/// The same for every copy of an output, and encoded once.
pub(crate) struct Content {
    pub(crate) labels: Strings,
    pub(crate) annotations: Strings,
    /// `None` makes copies mutable, but does not replace one only because someone has frozen it.
    pub(crate) immutable: Option<bool>,
    pub(crate) body: Body,
    pub(super) digest: Digest,
    pub(super) encoded: Vec<u8>,
}

impl Order {
    pub(crate) fn new(owner: Identity, adopt: Option<bool>, policy: Option<DeletionPolicy>) -> Self {
        Self {
            owner,
            outputs: Vec::new(),
            complete: true,
            adoption: if adopt == Some(true) { Adoption::InPlace } else { Adoption::Never },
            retain: policy == Some(DeletionPolicy::Retain),
            sources: BTreeSet::new(),
            predecessor: None,
            foreign: None,
        }
    }

    /// Names the other tool's object that this owner follows. `adopt` is the spec's `adoptPredecessor`.
    pub(crate) fn set_predecessor(&mut self, predecessor: Option<Predecessor>, adopt: Option<bool>) {
        self.predecessor = predecessor;
        if adopt == Some(true) && self.adoption == Adoption::Never {
            self.adoption = Adoption::OfPredecessor;
        }
    }

    /// Takes what this order does not know from the one before it.
    pub(crate) fn inherit(&mut self, last: &Self) {
        if !self.complete {
            (self.outputs, self.complete) = (last.outputs.clone(), last.complete);
        }
        for output in self.outputs.iter_mut().filter(|output| output.content.is_none()) {
            let same = |old: &&Output| old.kind == output.kind;
            output.content = last.outputs.iter().find(same).and_then(|old| old.content.clone());
            self.sources.extend(last.sources.iter().cloned());
        }
    }

    pub(super) fn successor(&self) -> Option<OwnerId> {
        self.foreign.as_ref().map(|foreign| foreign.successor())
    }

    /// Whether following `other` instead would change nothing.
    pub(super) fn same_as(&self, other: &Self) -> bool {
        let same = |(a, b): (&Output, &Output)| {
            (a.kind, &a.name, &a.content, a.creates) == (b.kind, &b.name, &b.content, b.creates)
        };
        (&self.owner, self.complete, self.adoption) == (&other.owner, other.complete, other.adoption)
            && self.sources == other.sources
            && self.outputs.len() == other.outputs.len()
            && self.outputs.iter().zip(&other.outputs).all(same)
    }

    /// Whether the owner's copies of this kind come and go with what namespaces say.
    pub(super) fn chooses_namespaces(&self, kind: DataKind) -> bool {
        self.outputs.iter().any(|output| output.kind == kind && matches!(output.scope, Scope::Chosen(_)))
    }
}

impl Output {
    pub(crate) fn new(kind: DataKind, name: &str, scope: Scope, content: Option<Arc<Content>>) -> Self {
        Self { kind, name: name.into(), scope, content, creates: true, bookkeeping: false }
    }

    pub(crate) fn key(&self, namespace: &Arc<str>) -> Key {
        Key { namespace: namespace.clone(), kind: self.kind, name: self.name.clone() }
    }

    /// Whether it belongs in the namespace of that name, or with an empty name in none. `known` is that namespace.
    pub(crate) fn choice(&self, namespace: &str, known: Option<&Namespace>) -> Choice {
        match (&self.scope, known) {
            (_, Some(known)) if known.terminating => Choice::No,
            (Scope::Cluster, _) if namespace.is_empty() => Choice::Yes,
            (Scope::Namespace(name), _) if **name == *namespace => Choice::Yes,
            (Scope::Chosen(choose), Some(known)) => choose(known),
            _ => Choice::No,
        }
    }

    /// The one namespace that it belongs in whatever namespaces there are.
    pub(crate) fn fixed_namespace(&self) -> Option<Arc<str>> {
        match &self.scope {
            Scope::Cluster => Some("".into()),
            Scope::Namespace(name) => Some(name.clone()),
            Scope::Chosen(_) => None,
        }
    }
}

impl Choice {
    pub(crate) fn by(selection: &NamespaceSelection, namespace: &Namespace) -> Self {
        let labels = if selection.selector.is_some() { namespace.labels() } else { Strings::new() };
        if selection.matches(&namespace.name, &labels) { Self::Yes } else { Self::No }
    }
}

impl Content {
    /// Refuses what no copy may hold: too much, or a credential that Kubernetes itself would honour.
    pub(crate) fn new(
        kind: DataKind,
        metadata: TargetMetadata,
        immutable: Option<bool>,
        body: Body,
    ) -> Result<Arc<Self>, Problem> {
        if kind == DataKind::Secret {
            refuse_token_type(&body.type_or_signer)?;
        }
        let mut sizes: Vec<_> = body.entries().map(|(key, value)| (value.len(), key)).collect();
        let total: usize = sizes.iter().map(|(size, _)| size).sum();
        if total > LARGEST_BODY {
            sizes.sort_by(|a, b| b.cmp(a));
            let largest: Vec<_> = sizes.iter().take(10).map(|(size, key)| format!("{key} takes {size}")).collect();
            let message = format!(
                "the {} would hold {total} bytes, above Kubernetes' limit of 1 MiB ({LARGEST_BODY}): {}. \
                 Remove a key or make its content smaller",
                kind.name(),
                largest.join(", ")
            );
            return Err(Problem::new("OutputTooLarge", message));
        }
        let (digest, encoded) = (body.digest(), wire::body(kind, &body, immutable == Some(true)));
        let TargetMetadata { labels, annotations } = metadata;
        Ok(Arc::new(Self { labels, annotations, immutable, body, digest, encoded }))
    }

    pub(super) fn is_held_by(&self, digest: &Digest, immutable: bool) -> bool {
        self.digest == *digest && self.immutable.is_none_or(|wanted| wanted == immutable)
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        (self.digest, self.immutable, &self.labels, &self.annotations)
            == (other.digest, other.immutable, &other.labels, &other.annotations)
    }
}

pub(crate) fn refuse_token_type(secret_type: &str) -> Result<(), Problem> {
    if FORBIDDEN_SECRET_TYPES.contains(&secret_type) {
        let message = format!("killick neither copies nor writes Secrets of type {secret_type}: they are identities");
        return Err(Problem::new("ForbiddenSecretType", message));
    }
    Ok(())
}
