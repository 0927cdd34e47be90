//! For `killick why`: how one owner relates to one Secret or ConfigMap. It uses the controller's `outline` and
//! delivery's rules of ownership, so that the answer matches what the operator does.

use killick_api::kinds::OwnerKind;
use killick_api::{Mismatch, selector};
use serde::Deserialize;
use serde_json::Value;

use crate::deliver::{Adoption, Choice, Chooser, Order, Others, Output, Right, Rule, Scope, marks, right};
use crate::engine::announcement::Announcement;
use crate::engine::controller::Controller;
use crate::model::location::Location;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Metadata, Object};
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::request::Request;
use crate::registry::Registry;
use crate::settings::Options;

/// The object that the user asks about.
pub struct Target {
    pub(super) key: Key,
    /// `None` if it does not exist.
    pub(super) object: Option<Object>,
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
    /// Whether the owner selects namespaces, so that its status may be about another one.
    pub fans_out: bool,
    /// Whether the target is one of [`Self::sources`].
    pub reads: bool,
    /// The Secrets and ConfigMaps that the owner's spec names as sources or inputs.
    pub sources: Vec<Source>,
    /// Whether those are all that its copies are made from.
    pub names_every_source: bool,
}

/// An object that an owner reads.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    /// Secret or ConfigMap.
    pub kind: DataKind,
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

/// The owner that a copy's marks name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Marked {
    /// As marks spell it.
    pub kind: String,
    /// `None` for a cluster-scoped owner.
    pub namespace: Option<String>,
    /// The owner's name.
    pub name: String,
}

/// What a placeholder asks for.
pub struct Asked {
    /// The annotation that asks.
    pub annotation: &'static str,
    /// `None` if the annotation's value has the wrong form.
    pub owner: Option<Marked>,
    /// That form, or why the owner may not fill it, in words that do not tell whether the owner exists.
    pub refusal: String,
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
    /// `object` is the target and `namespace_metadata` its Namespace's metadata, both as the API server returned them.
    pub fn new(
        kind: DataKind,
        namespace: &str,
        name: &str,
        object: Option<&Value>,
        namespace_metadata: Option<&Value>,
    ) -> serde_json::Result<Self> {
        // serde's message could quote a value.
        let unreadable = |_| serde::de::Error::custom("the object cannot be read");
        Ok(Self {
            key: Key::within(kind, namespace, name),
            object: object.map(Object::deserialize).transpose().map_err(unreadable)?,
            namespace: namespace_metadata
                .map(|it| Object::from_metadata(&it.to_string()))
                .transpose()?
                .as_ref()
                .map(Namespace::from),
        })
    }

    /// Whose copy it is. `None` for a clone of a copy too.
    pub fn marked_owner(&self) -> Option<Marked> {
        marks::owner_of(&self.key, self.metadata()?).map(marked)
    }

    /// `None` if it is no placeholder, or asks in the words of a tool that none of `served` belongs to.
    pub fn asked(&self, served: &[OwnerKind]) -> Option<Asked> {
        let request = self
            .request()
            .filter(|it| it.dialect.is_none() || served.iter().any(|kind| kind.dialect() == it.dialect))?;
        let refusal = request.owner.as_ref().map_or_else(|| request.form().to_owned(), |owner| request.refusal(owner));
        Some(Asked { annotation: request.annotation(), refusal, owner: request.owner.map(marked) })
    }

    fn request(&self) -> Option<Request> {
        Request::of(&self.key, self.metadata()?)
    }

    /// What its status says, if it is one of secretgen-controller's image-pull placeholders.
    pub fn pull_status(&self) -> Option<crate::model::readiness::Readiness> {
        crate::compat::secretgen::pull::readiness(&self.key, self.metadata()?)
    }

    /// Whether it is a bundle's record.
    pub fn is_record(&self) -> bool {
        self.metadata().is_some_and(marks::is_record)
    }

    fn metadata(&self) -> Option<&Metadata> {
        self.object.as_ref().map(|object| &object.metadata)
    }

    pub(super) fn controller(&self, kind: OwnerKind, leader: Option<&Announcement>) -> Box<dyn Controller> {
        // The CLI does not know the operator's namespace. If the target is a record, its own namespace must be that
        // one.
        let home = self.is_record().then(|| self.key.location.clone());
        let options = leader.map(|leader| leader.settings.options(&Options::default())).unwrap_or_default();
        (Registry::new(&options, home, true).entry(kind).controller)()
    }

    /// What `owner`, an object of `kind` as the server gave it, has to do with this target. `leader` serves it.
    pub fn relation(
        &self,
        kind: OwnerKind,
        owner: &Value,
        leader: Option<&Announcement>,
    ) -> serde_json::Result<Relation> {
        let (object, controller) =
            (OwnerObject::parse(kind, owner.to_string().as_bytes())?, self.controller(kind, leader));
        let marked = self.metadata().and_then(|metadata| marks::owner_of(&self.key, metadata));
        let is_marked = marked.as_ref() == Some(&object.owner.id);

        let outline = controller.outline(&object);
        let is_outlined = outline.is_ok();
        let mut order = outline.unwrap_or_else(|_| Order::new(object.owner.clone(), Adoption::Never, None));
        // `Exclusion::Source` tells of a source, so it must not also count as a conflict.
        let sources = std::mem::take(&mut order.sources);
        let output = self.output_of(&order);
        let right = self
            .metadata()
            .filter(|_| output.is_none_or(|it| !it.on_request))
            .map(|it| right(&self.key, it, &order, &Others::default()));
        let holds = is_marked || right == Some(Ok(Right::Own));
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
        let source = |key: &Key| {
            Some(Source {
                kind: key.kind,
                namespace: key.location.namespace()?.to_string(),
                name: key.name.to_string(),
            })
        };
        Ok(Relation {
            role,
            exclusion: output.and_then(|output| self.exclusion(kind, output, leader)),
            holds,
            obstacle,
            fans_out: output.is_some_and(|output| output.fixed_location().is_none()),
            reads: sources.contains(&self.key),
            sources: sources.iter().filter_map(source).collect(),
            names_every_source: controller.outlines_every_input(&object),
        })
    }

    /// The output that is for objects of the target's kind and name, or that the target asks for.
    pub(super) fn output_of<'a>(&self, order: &'a Order) -> Option<&'a Output> {
        let asks = self.request().is_some_and(|request| request.names(&order.owner.id));
        let is_named =
            |it: &&Output| !it.on_request && it.key(it.fixed_location().unwrap_or(&self.key.location)) == self.key;
        let fills = |it: &&Output| it.on_request && asks && it.kind == self.key.kind;
        order.outputs.iter().find(fills).or(order.outputs.iter().find(is_named))
    }

    fn exclusion(&self, kind: OwnerKind, output: &Output, leader: Option<&Announcement>) -> Option<Exclusion> {
        let Scope::Chosen(chooser) = &output.scope else { return None };
        if chooser.source.clone().map(Location::Namespace).as_ref() == Some(&self.key.location) {
            return Some(Exclusion::Source);
        }
        let here = self.key.location.stored();
        let namespace = &mut match leader.map(|leader| &leader.settings.namespaces).filter(|only| !only.is_empty()) {
            None => self.namespace.clone()?,
            Some(only) if let Some(senders) = only.get(here) => Namespace::declared(here, senders),
            Some(_) => {
                let message = format!("its operator's --namespaces leaves {here} out");
                return Some(Exclusion::NotSelected { message, remedy: "add it to the chart value namespaces" });
            }
        };
        // The caller tells of a namespace that is being deleted.
        namespace.terminating = false;
        match output.choice(&self.key.location, Some(namespace)) {
            Choice::Yes | Choice::Unknown => None,
            Choice::No => Some(not_selected(kind, chooser, namespace)),
            Choice::Declined => Some(Exclusion::NoConsent {
                sender: chooser.sender.as_deref()?.to_owned(),
                accepted: namespace.accept_from.to_string(),
            }),
        }
    }
}

fn marked(OwnerId { kind, location, name }: OwnerId) -> Marked {
    Marked { kind, namespace: location.namespace().map(ToString::to_string), name }
}

fn not_selected(kind: OwnerKind, chooser: &Chooser, namespace: &Namespace) -> Exclusion {
    let here = &namespace.name;
    let leaves_out = |fields: &str| (format!("its {fields} leaves {here} out"), "change that, or the namespace");
    let (message, remedy) = match &chooser.rule {
        Rule::Reaches(_) => leaves_out("list or selector of namespaces"),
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
