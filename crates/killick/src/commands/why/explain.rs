//! Why one Secret or ConfigMap is there, stale or missing, from what the cluster shows.

use std::collections::BTreeMap;

use killick_api::annotations::{ACCEPT_FROM, OWNER};
use killick_api::conditions::SOURCES_READY;
use killick_api::kinds::OwnerKind;
use killick_api::{NamespaceSelection, Targets, accepts, glob_matches, selector};
use killick_operator::compat;
use killick_operator::settings::BundleOptions;
use serde::Deserialize;
use serde_json::Value;

use crate::cluster::inventory::{Health, Inventory, Owner, title};
use crate::cluster::reader::Answer;
use crate::output::Tone;

const SOURCE: &str = "Source";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TargetKind {
    Secret,
    ConfigMap,
}

/// The object that the user asks about.
pub(super) struct Target<'a> {
    pub(super) kind: TargetKind,
    pub(super) name: &'a str,
    pub(super) place: Place<'a>,
    /// None if it does not exist.
    pub(super) metadata: Option<Value>,
}

/// Its Namespace.
pub(super) struct Place<'a> {
    pub(super) name: &'a str,
    pub(super) metadata: Answer<Value>,
}

pub(super) struct Verdict {
    pub(super) owner: Option<String>,
    pub(super) health: Health,
}

/// One verdict for each object that has to do with the target. There is at least one, and the first one decides.
pub(super) fn explain(target: &Target<'_>, inventory: &Inventory) -> Vec<Verdict> {
    let mut owners: Vec<_> = inventory.owners.iter().filter(|owner| target.is_named_by(owner)).collect();
    owners.sort_by_key(|owner| (!target.is_held_by(owner), target.exclusion(owner).is_some()));
    let verdict = |owner: &&Owner| Verdict { owner: Some(owner.title()), health: judge(target, owner, inventory) };
    let mut verdicts: Vec<_> = owners.iter().map(verdict).collect();
    let is_source = verdicts.first().is_some_and(|first| first.health.reason == SOURCE);
    if !is_source && !owners.first().is_some_and(|owner| target.is_held_by(owner)) {
        let wanted = owners.first().is_some_and(|owner| target.exclusion(owner).is_none());
        if let Some(verdict) = unheld(target, inventory, owners.is_empty(), wanted) {
            verdicts.insert(if wanted { verdicts.len() } else { 0 }, verdict);
        }
    }
    verdicts
}

/// What there is to say about a target that none of the objects that name it holds.
fn unheld(target: &Target<'_>, inventory: &Inventory, unnamed: bool, wanted: bool) -> Option<Verdict> {
    let Some(mark) = target.mark() else {
        let health = match &target.metadata {
            Some(_) if !wanted => {
                Health::new(Tone::Good, "NotManaged", "killick did not write it, and leaves it alone")
            }
            None if unnamed => Health::new(Tone::Bad, "NoOwner", "no object that killick serves has it as a target")
                .with_remedy("check the name and the namespace; killick status lists every object"),
            _ => return None,
        };
        return Some(Verdict { owner: None, health });
    };
    let health = match inventory.owners.iter().find(|owner| target.is_held_by(owner)) {
        Some(owner) => inventory.unserved(owner).unwrap_or_else(|| {
            Health::new(
                Tone::Warning,
                "Superseded",
                "its owner no longer asks for it; it goes once its successor exists",
            )
        }),
        None if inventory.forbidden.is_empty() => {
            Health::new(Tone::Warning, "Orphaned", "its owner is gone, so nothing keeps it current")
                .with_remedy("create the owner again to have it kept, or delete it")
        }
        None => Health::new(Tone::Warning, "OwnerNotVisible", "killick wrote it, for an owner that you may not list"),
    };
    Some(Verdict { owner: Some(title(&mark.kind, &mark.namespace, &mark.name)), health })
}

fn judge(target: &Target<'_>, owner: &Owner, inventory: &Inventory) -> Health {
    let held = target.is_held_by(owner);
    let unserved = inventory.unserved(owner);
    // A served owner removes a copy that it should not have. One that stays has consent through --accept-from.
    if let Some(exclusion) = target.exclusion(owner).filter(|_| !held || unserved.is_some()) {
        return exclusion;
    }
    if let Some(unserved) = unserved {
        return unserved;
    }
    let is_successor = |mark: killick_api::Owner| !mark.kind.contains('.') && mark.name == owner.name();
    if !owner.kind.is_native() && target.mark().is_some_and(is_successor) {
        return Health::new(Tone::Good, "HandedOver", "killick's own object of the same name has taken this copy over");
    }
    let targets = owner.targets().unwrap_or_default();
    let failure = targets.failures.iter().find(|failure| {
        (failure.kind.as_str(), failure.namespace.as_deref(), failure.name.as_str())
            == (target.kind.name(), Some(target.place.name), target.name)
    });
    if let Some(failure) = failure {
        return Health::new(Tone::Bad, &failure.reason, &failure.message);
    }
    if target.metadata.is_some() && !held {
        return conflict(target, owner);
    }
    let reported = owner.reported();
    // Where only other targets fail, and status lists them all, this one is as good as with Ready.
    let others_fail = owner.condition(SOURCES_READY).is_some_and(|sources| sources.tone == Tone::Good)
        && (1..Targets::MAX_FAILURES).contains(&targets.failures.len())
        && targets.synced + targets.failures.len() >= targets.desired;
    match (held, reported.tone == Tone::Good || others_fail) {
        (true, true) => Health::new(Tone::Good, "Current", "its owner reports that it holds the current content"),
        (false, true) => Health::new(Tone::Warning, "Pending", "it is due, and its owner reports no failure for it")
            .with_remedy("ask again in a moment; if it stays away, check the operator's log and its --namespaces"),
        (true, false) => Health { message: format!("it may be stale: {}", reported.message), ..reported },
        (false, false) => reported,
    }
}

fn conflict(target: &Target<'_>, owner: &Owner) -> Health {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let holder = target.mark().map(|mark| title(&mark.kind, &mark.namespace, &mark.name)).or_else(|| {
        let controller = target.references().find(|reference| reference["controller"] == true)?;
        Some(title(&text(&controller["kind"]), "", &text(&controller["name"])))
    });
    let (message, remedy) = match holder {
        Some(holder) => (format!("the name is taken by {holder}"), "give one of the two another name"),
        None if owner.kind.is_native() && owner.kind != OwnerKind::SyncedSecret => {
            ("an object that killick did not write has the name".into(), "delete or rename it, or set adoptExisting")
        }
        None => ("an object that killick did not write has the name".into(), "delete or rename it"),
    };
    Health::new(Tone::Bad, "TargetConflict", message).with_remedy(remedy)
}

impl TargetKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Secret => "Secret",
            Self::ConfigMap => "ConfigMap",
        }
    }
}

impl Target<'_> {
    /// The mark on a clone under another name counts for nothing.
    fn mark(&self) -> Option<killick_api::Owner> {
        let mark: killick_api::Owner = self.metadata.as_ref()?["annotations"][OWNER].as_str()?.parse().ok()?;
        (mark.target == self.name).then_some(mark)
    }

    fn references(&self) -> impl Iterator<Item = &Value> {
        self.metadata.iter().filter_map(|metadata| metadata["ownerReferences"].as_array()).flatten()
    }

    fn is_held_by(&self, owner: &Owner) -> bool {
        let namespace = owner.namespace().unwrap_or_default();
        match self.mark() {
            Some(mark) => mark == killick_api::Owner::new(&owner.kind.marked(), namespace, owner.name(), self.name),
            // The original ClusterSecret operator sets no ownerReference.
            None if owner.kind.marked() == "ClusterSecret.clustersecret.io" => {
                let created_by = |metadata: &Value| metadata["annotations"]["clustersecret.io/created-by"].is_string();
                owner.name() == self.name && self.metadata.as_ref().is_some_and(created_by)
            }
            None => self.references().any(|reference| reference["uid"] == owner.object["metadata"]["uid"]),
        }
    }

    /// Whether the owner makes objects of this kind and name, here or in other namespaces.
    fn is_named_by(&self, owner: &Owner) -> bool {
        let spec = &owner.object["spec"];
        let or_own = |name: &Value| name.as_str().unwrap_or(owner.name()).to_owned();
        let is_local_secret = self.kind == TargetKind::Secret && owner.namespace() == Some(self.place.name);
        match owner.kind.row().name {
            "ClusterBundle" | "Bundle" => {
                let field = if self.kind == TargetKind::Secret { "secret" } else { "configMap" };
                !spec["target"][field].is_null() && or_own(&spec["target"]["name"]) == self.name
            }
            "SecretTemplate" if owner.kind.is_native() => {
                // Only status knows a name that is computed.
                let (given, made) =
                    (or_own(&spec["template"]["metadata"]["name"]), &owner.object["status"]["createdSecret"]);
                let is_known = spec["ytt"].is_null() || made.is_null();
                is_local_secret && (made["name"] == self.name || (is_known && given == self.name))
            }
            "SecretTemplate" => is_local_secret && owner.name() == self.name,
            "WebhookCertificate" => {
                let secret = or_own(&spec["secretName"]);
                is_local_secret && (secret == self.name || self.name.strip_suffix("-ca") == Some(&secret))
            }
            _ => self.kind == TargetKind::Secret && or_own(&spec["target"]["name"]) == self.name,
        }
    }

    /// Why the owner does not deliver to this namespace.
    fn exclusion(&self, owner: &Owner) -> Option<Health> {
        let (here, spec) = (self.place.name, &owner.object["spec"]);
        let source_namespace = spec["source"]["namespace"].as_str().or(owner.namespace());
        if spec["source"]["name"] == self.name && source_namespace == Some(here) {
            let tone = if self.metadata.is_some() { Tone::Good } else { Tone::Bad };
            return Some(Health::new(tone, SOURCE, "this is the source of the copies, which killick never writes"));
        }
        let namespace = match &self.place.metadata {
            Answer::Found(metadata) if metadata["deletionTimestamp"].is_null() => metadata,
            Answer::Found(_) => {
                return Some(Health::new(Tone::Bad, "NamespaceTerminating", "its namespace is being deleted"));
            }
            Answer::Absent => {
                return Some(Health::new(Tone::Bad, "NoNamespace", format!("there is no namespace {here}")));
            }
            Answer::Forbidden => return None,
        };
        let labels = BTreeMap::deserialize(&namespace["labels"]).unwrap_or_default();
        if let Some((message, remedy)) = deselection(owner, here, &labels) {
            return Some(Health::new(Tone::Bad, "NotSelected", message).with_remedy(remedy));
        }
        let sender = owner.namespace().filter(|sender| owner.kind == OwnerKind::SyncedSecret && *sender != here)?;
        let senders = namespace["annotations"][ACCEPT_FROM].as_str().unwrap_or_default();
        (!accepts(senders, sender)).then(|| {
            let list = if senders.trim().is_empty() { sender.into() } else { format!("{senders},{sender}") };
            Health::new(Tone::Bad, "NoConsent", format!("the namespace {here} does not accept Secrets from {sender}"))
                .with_remedy(format!(
                    "set its annotation {ACCEPT_FROM} to {list:?}; an operator with --namespaces needs --accept-from {here}={sender}"
                ))
        })
    }
}

/// Which part of the owner's selection leaves the namespace out, and the remedy.
fn deselection(owner: &Owner, here: &str, labels: &BTreeMap<String, String>) -> Option<(String, &'static str)> {
    if let Some(view) = compat::explain(&owner.object, &BundleOptions::default()) {
        let fields = match owner.kind.row().name {
            "Bundle" => "target.namespaceSelector",
            _ => "matchNamespace or avoidNamespaces",
        };
        let left_out = !view.ok()?.selects(here, labels) && owner.namespace().is_none();
        return left_out.then(|| (format!("its {fields} leaves {here} out"), "change that, or the namespace"));
    }
    let selection = NamespaceSelection::deserialize(&owner.object["spec"]["target"]["namespaces"]).ok()?;
    if selection.matches(here, labels) {
        return None;
    }
    if let Some(glob) = selection.exclude.iter().find(|glob| glob_matches(glob, here)) {
        return Some((format!("{here} matches {glob:?} in target.namespaces.exclude"), "take it out of that list"));
    }
    Some(match selection.selector.filter(|selector| !selector::matches(selector, labels)) {
        Some(selector) => {
            let query = selector::to_query(&selector).unwrap_or_default();
            (format!("the labels of {here} do not match target.namespaces.selector: {query}"), "label the namespace")
        }
        None => (format!("{here} matches nothing in target.namespaces.names"), "add it to that list"),
    })
}
