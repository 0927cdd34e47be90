//! Gives the verdicts: from each owner's status, from the data, and from the owners of the sources in turn.

use std::collections::BTreeSet;

use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use killick_api::syntax::is_object_name;
use killick_operator::preview::compare::{self, Comparison};
use killick_operator::preview::explain::{Asked, Exclusion, Marked, Relation, Source, Target};
use killick_operator::{Readiness, State};

use super::question::Question;
use super::status::{self, Said};
use crate::cluster::health::Health;
use crate::cluster::inventory::{Inventory, Owner, title};
use crate::cluster::kept::Kept;
use crate::cluster::leaders::Leaders;
use crate::cluster::reader::{Answer, Cluster, Collection};
use crate::output::Tone;

/// How many sources are followed in all, since each takes a few requests.
const MOST_SOURCES: usize = 200;

pub(super) struct Verdict {
    pub(super) owner: Option<String>,
    pub(super) health: Health,
}

pub(super) struct Examiner<'a> {
    cluster: &'a Cluster,
    inventory: &'a Inventory,
    /// The sources that have been followed. Owners can read each other's copies in a circle.
    followed: BTreeSet<Source>,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(cluster: &'a Cluster, inventory: &'a Inventory) -> Self {
        Self { cluster, inventory, followed: BTreeSet::new() }
    }

    /// One verdict for each owner that is related to the object. There is at least one, and the first decides the exit
    /// status.
    pub(super) fn verdicts(&mut self, question: &Question<'_>) -> anyhow::Result<Vec<Verdict>> {
        let (mut naming, others): (Vec<_>, Vec<_>) =
            self.relations(&question.target)?.into_iter().partition(|(_, it)| it.role.is_some());
        if let Some(asked) = question.target.asked(&self.inventory.annotated) {
            let owner = asked.owner.as_ref().map(title_of);
            if naming.iter().any(|(it, _)| Some(it.title()) == owner) {
                naming.retain(|(it, _)| Some(it.title()) == owner);
            } else if asked.owner.is_none() || question.target.marked_owner() != asked.owner {
                return Ok(vec![Verdict { owner, health: self.unfilled(&asked) }]);
            }
        }
        naming.sort_by_key(|(_, relation)| (!relation.holds, question.exclusion(relation).is_some()));
        let mut verdicts = Vec::new();
        for (owner, relation) in &naming {
            verdicts.push(Verdict { owner: Some(owner.title()), health: self.judge(question, owner, relation)? });
        }
        let first = naming.first().map(|(_, relation)| relation);
        let is_settled = first.is_some_and(|first| first.holds || matches!(first.exclusion, Some(Exclusion::Source)));
        let is_wanted = first.is_some_and(|first| question.exclusion(first).is_none());
        let readers = others.iter().filter(|(_, relation)| relation.reads);
        let mut rest: Vec<_> =
            readers.map(|(owner, _)| Verdict { owner: Some(owner.title()), health: question.as_source() }).collect();

        if let Some(kept) = question.kept() {
            return Ok([self.of_kept(kept)?].into_iter().chain(verdicts).chain(rest).collect());
        }
        let health = match question.target.marked_owner() {
            _ if is_settled => None,
            Some(marked) => Some(self.left_behind(
                question,
                &marked,
                others.iter().find(|(_, it)| it.holds).map(|(owner, _)| *owner),
            )?),
            None if let Some(status) = question.target.pull_status() => Some(pulled(status)),
            None if is_wanted || !rest.is_empty() => None,
            None if question.exists() => {
                Some(Health::new(Tone::Good, reasons::NOT_MANAGED, "killick did not write it, and leaves it alone"))
            }
            None => first.is_none().then(|| self.no_owner()),
        };
        let owner = question.target.marked_owner().map(|marked| title_of(&marked));
        rest.splice(..0, health.map(|health| Verdict { owner, health }));
        Ok(if is_settled || is_wanted {
            verdicts.into_iter().chain(rest).collect()
        } else {
            rest.into_iter().chain(verdicts).collect()
        })
    }

    /// The authority Secret has no status, and gets the verdict of its serving Secret.
    fn of_kept(&self, mut kept: Kept) -> anyhow::Result<Verdict> {
        if let Some(serving) =
            kept.name.strip_suffix("-ca").filter(|name| kept.status.is_none() && is_object_name(name))
            && let Answer::Found(serving) = Kept::read(self.cluster, &kept.namespace, serving)?
        {
            kept = serving;
        }
        let mut health = kept.health(jiff::Timestamp::now());
        if health.tone == Tone::Good {
            health = Health::new(
                Tone::Good,
                reasons::CURRENT,
                format!("a sidecar or the library keeps it: {}", health.message),
            );
        }
        Ok(Verdict { owner: Some(kept.title()), health })
    }

    fn relations(&self, target: &Target) -> serde_json::Result<Vec<(&'a Owner, Relation)>> {
        let relation =
            |owner: &'a Owner| Ok((owner, target.relation(owner.kind, &owner.object, self.inventory.leader(owner))?));
        self.inventory.owners.iter().map(relation).collect()
    }

    fn judge(&mut self, question: &Question<'_>, owner: &Owner, relation: &Relation) -> anyhow::Result<Health> {
        let is_reported = match status::said(question, owner, relation, self.inventory) {
            Said::Final(health) => return Ok(health),
            Said::Current => true,
            Said::Nothing => false,
        };
        let current = match self.compare(question, owner, relation)? {
            Comparison::Differs(keys) => return Ok(stale(&keys)),
            Comparison::Unknown if !is_reported => return Ok(status::unconfirmed("its data cannot be compared")),
            Comparison::Unknown => "its owner reports that it holds the current content",
            Comparison::Same => SAME,
        };
        for source in &relation.sources {
            if let Some(Verdict { owner, health: Health { reason, message, remedy, .. } }) = self.trouble_of(source)? {
                let (source, owner) =
                    (title(source.kind.name(), &source.namespace, &source.name), owner.unwrap_or_default());
                let message = format!("it is made from {source}, of {owner}, which is {reason}: {message}");
                return Ok(Health { remedy, ..Health::new(Tone::Bad, reasons::UPSTREAM_STALE, message) });
            }
        }
        Ok(Health::new(Tone::Good, reasons::CURRENT, current))
    }

    fn compare(&self, question: &Question<'_>, owner: &Owner, relation: &Relation) -> anyhow::Result<Comparison> {
        let leader = self.inventory.leader(owner);
        let announced = || Some(leader?.bundle(&owner.title())?.digest.as_str());
        if let Some(digest) = owner.object["status"]["digest"].as_str().or_else(announced) {
            return Ok(compare::with_digest(&question.target, owner.kind, digest));
        }
        if !relation.names_every_source || !relation.sources.iter().all(is_well_named) {
            return Ok(Comparison::Unknown);
        }
        let mut sources = Vec::new();
        for Source { kind, namespace, name } in &relation.sources {
            match self.cluster.get(&Collection::new("v1", kind.plural(), Some(namespace)), name)? {
                Answer::Found(source) => sources.push(source),
                Answer::Absent => {}
                Answer::Forbidden => return Ok(Comparison::Unknown),
            }
        }
        Ok(self.cluster.block_on(compare::with_plan(&question.target, owner.kind, &owner.object, leader, &sources)))
    }

    /// The verdict on a source that is itself a copy, if that is not current.
    fn trouble_of(&mut self, source: &Source) -> anyhow::Result<Option<Verdict>> {
        if self.followed.len() >= MOST_SOURCES || !is_well_named(source) || !self.followed.insert(source.clone()) {
            return Ok(None);
        }
        let Source { kind, namespace, name } = source;
        let verdict = match Question::read(self.cluster, *kind, namespace, name)? {
            Some(question) if question.target.marked_owner().is_some() => self.verdicts(&question)?.into_iter().next(),
            Some(_) => None,
            // The user may not read the source, but may still see the status of a template that makes it.
            None => {
                let relations = self.relations(&Target::new(*kind, namespace, name, None, None)?)?;
                let maker = relations.into_iter().find(|(_, relation)| relation.role.is_some() && !relation.fans_out);
                maker.map(|(owner, _)| Verdict { owner: Some(owner.title()), health: self.inventory.health(owner) })
            }
        };
        // A warning is no proof. An orphan, for one, may be a source that its user now keeps by hand.
        Ok(verdict.filter(|verdict| verdict.health.tone == Tone::Bad))
    }

    /// For a copy that bears the mark of an owner which does not ask for it. `holder` is that owner, if it was found.
    fn left_behind(&self, question: &Question<'_>, marked: &Marked, holder: Option<&Owner>) -> anyhow::Result<Health> {
        let hidden = OwnerKind::of_marked(&marked.kind).filter(|kind| self.inventory.hides(*kind));
        Ok(match (question.terminating(), holder, hidden) {
            (Some(terminating), ..) => terminating,
            (_, Some(owner), _) => self
                .inventory
                .unserved(owner)
                .or_else(|| status::braked(owner, "its owner no longer asks for it"))
                .unwrap_or_else(|| {
                    Health::new(
                        Tone::Warning,
                        reasons::SUPERSEDED,
                        "its owner no longer asks for it; it goes once its successor exists",
                    )
                }),
            (_, None, Some(kind)) => {
                of_hidden_owner(question, kind, marked, &Leaders::read(self.cluster, question.instance())?)
            }
            (_, None, None) => {
                Health::new(Tone::Warning, reasons::ORPHANED, "its owner is gone, so nothing keeps it current")
                    .with_remedy("create the owner again to have it kept, or delete it")
            }
        })
    }

    /// For a placeholder whose request no owner that the user can see takes up.
    fn unfilled(&self, Asked { annotation, owner, refusal }: &Asked) -> Health {
        let Some(marked) = owner else {
            return Health::new(Tone::Bad, reasons::INVALID_ANNOTATION, format!("{annotation} {refusal}"));
        };
        let (owner, kind) = (title_of(marked), OwnerKind::of_marked(&marked.kind).filter(|kind| kind.is_native()));
        let message = match (kind, self.inventory.owners.iter().any(|it| it.title() == owner)) {
            (Some(_), true) => format!("{owner} has no target.onRequest, or delivers another kind"),
            (Some(kind), false) if !self.inventory.hides(kind) => format!("there is no {owner}"),
            _ => refusal.clone(),
        };
        Health::new(Tone::Bad, reasons::NOT_FILLED, message)
            .with_remedy(format!("check {annotation}, or ask whoever keeps that object"))
    }

    fn no_owner(&self) -> Health {
        if self.inventory.forbidden.is_empty() {
            return Health::new(Tone::Bad, reasons::NO_OWNER, "no object that killick serves has it as a target")
                .with_remedy("check the name and the namespace; killick status lists every object");
        }
        Health::new(
            Tone::Warning,
            reasons::OWNER_NOT_VISIBLE,
            "no object that you may list has it as a target, but another may",
        )
        .with_remedy("check the name and the namespace, or ask someone who may list every kind")
    }
}

const SAME: &str = "its data is what its owner asks for";

/// For a copy whose owner the user may not list. The leader still tells whether it serves the kind, and what a bundle
/// holds.
fn of_hidden_owner(question: &Question<'_>, kind: OwnerKind, marked: &Marked, leaders: &Leaders) -> Health {
    let namespace = marked.namespace.as_deref();
    if let Some(unserved) = leaders.unserved(kind, namespace).filter(|_| kind.is_native()) {
        return unserved;
    }
    let bundle = leaders.serving(kind, namespace).and_then(|leader| leader.bundle(&title_of(marked)));
    match bundle
        .filter(|_| !question.target.is_record())
        .map(|it| (compare::with_digest(&question.target, kind, &it.digest), it.stopped))
    {
        Some((Comparison::Differs(keys), _)) => stale(&keys),
        Some((_, true)) => {
            Health::new(Tone::Bad, reasons::UPSTREAM_STALE, "its bundle is stopped, and delivers its last good content")
                .with_remedy("ask someone who may read the bundle's status")
        }
        Some((Comparison::Same, false)) => Health::new(Tone::Good, reasons::CURRENT, SAME),
        _ => Health::new(
            Tone::Warning,
            reasons::OWNER_NOT_VISIBLE,
            "killick wrote it, for an owner that you may not list",
        ),
    }
}

fn pulled(status: Readiness) -> Health {
    let what = "it is an image-pull placeholder, which is filled from SecretExports";
    match status.state {
        State::Ready => {
            Health::new(Tone::Good, reasons::CURRENT, format!("{what}, and its status annotation reports success"))
        }
        State::Waiting | State::Failing => {
            Health::new(Tone::Bad, reasons::NOT_FILLED, format!("{what}: {}", status.message))
        }
    }
}

fn stale(keys: &[String]) -> Health {
    let place = if keys.is_empty() { String::new() } else { format!(", in {}", keys.join(", ")) };
    Health::new(Tone::Bad, reasons::STALE, format!("its data is not what its owner asks for{place}"))
        .with_remedy("ask again in a moment; if it stays so, look for a webhook that refuses or changes writes to it")
}

/// A drop-in's schema lets its spec name a source that no object could be.
fn is_well_named(source: &Source) -> bool {
    is_object_name(&source.namespace) && is_object_name(&source.name)
}

fn title_of(marked: &Marked) -> String {
    title(&marked.kind, marked.namespace.as_deref().unwrap_or_default(), &marked.name)
}
