//! Runs the ledger and its jobs in memory, to learn what delivery would do. It sends no write.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use killick_api::kinds::OwnerKind;
use killick_api::{Removals, reasons};
use tokio::sync::Notify;

use super::brakes::Limit;
use super::change::{self, Change, Decision, Write};
use super::compact::{Compact, Compactor};
use super::journal::{Action, Line};
use super::ledger::copies::CachedCopy;
use super::ledger::job::{Job, Learned, Outcome, Task, Trouble};
use super::ledger::{Availability, Ledger, Work};
use super::managers::{self, Existing};
use super::marks;
use super::order::Order;
use super::write::line::describe;
use super::write::strays;
use crate::model::fingerprint::Fingerprint;
use crate::model::location::Extent;
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

/// Longer than any pause of the ledger's that is not a back-off.
const TICK: Duration = Duration::from_secs(2);
/// Above every real resourceVersion.
const FIRST_VERSION: u64 = 1 << 62;

/// The cluster before the rehearsal.
pub(crate) trait Cluster {
    async fn read(&self, key: &Key) -> Result<Option<Compact>, Problem>;

    /// Whether the operator could tell that this owner does not exist.
    fn is_gone(&self, owner: &OwnerId) -> bool;
}

/// What happens to a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    /// It is made.
    Create,
    /// Its data or its metadata changes.
    Update,
    /// An object that is not the owner's becomes its copy.
    Adopt,
    /// It goes.
    Remove,
    /// Someone else's object has its name, and stays.
    Conflict,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Step {
    pub(crate) verb: Verb,
    /// The names of the keys that change.
    pub(crate) keys: BTreeSet<String>,
    /// It waits for an approval.
    pub(crate) is_held: bool,
    /// It waits until some owner is resumed.
    pub(crate) is_suspended: bool,
}

#[derive(Default)]
pub(crate) struct Rehearsed {
    pub(crate) steps: BTreeMap<OwnerId, BTreeMap<Key, Step>>,
    /// The places that fail, for any cause but a conflict.
    pub(crate) failures: BTreeMap<OwnerId, Vec<(Key, Problem)>>,
    /// What the steps that are not suspended leave behind, and whose step it was.
    pub(crate) written: HashMap<Key, (OwnerId, Option<Compact>)>,
    /// For each owner, the data that one of its updates replaces.
    pub(crate) replaced: HashMap<OwnerId, Arc<Body>>,
}

pub(crate) struct Rehearsal {
    ledger: Ledger,
    now: Instant,
    orders: Vec<(Arc<Notify>, Arc<Order>)>,
    seen: HashSet<Key>,
    compactor: Compactor,
    version: u64,
    is_resumed: bool,
    result: Rehearsed,
}

impl Rehearsal {
    /// `annotated` are the kinds of annotated source that the operator serves.
    pub(crate) fn new(instance: Option<String>, annotated: Vec<OwnerKind>) -> Self {
        let ledger = Ledger::new(instance, Duration::from_hours(24), 1).serving(annotated);
        let (orders, seen, compactor, result) = Default::default();
        Self { ledger, now: Instant::now(), orders, seen, compactor, version: FIRST_VERSION, is_resumed: false, result }
    }

    pub(crate) fn see_namespace(&mut self, namespace: Namespace) {
        self.ledger.see_namespace(&namespace.name.clone(), Some(namespace), self.now);
    }

    /// Takes an object of the cluster, as the first list would.
    pub(crate) fn see(&mut self, key: &Key, object: &Compact) {
        if self.ledger.keeps(key, object.metadata()) {
            self.ledger.store(key, Some(object.copy.clone()), None, self.now);
            self.seen.insert(key.clone());
        }
    }

    /// Takes a copy that goes with its owner or its namespace, whatever the brakes say.
    pub(crate) fn collect(&mut self, owner: OwnerId, key: &Key) {
        self.note(&owner, key, Verb::Remove, BTreeSet::new());
        self.result.written.insert(key.clone(), (owner, None));
    }

    /// Call it for each kind once its objects have been seen.
    pub(crate) fn complete_list(&mut self, kind: DataKind, availability: Availability) {
        self.ledger.complete_list(kind, &Extent::Everywhere, availability, &self.seen, self.now);
    }

    pub(crate) fn order(&mut self, owner: &OwnerId, order: Option<Order>, sources: &BTreeSet<Key>, removals: Removals) {
        let (subscriber, order) = (self.ledger.arrive(owner, self.now), order.map(Arc::new));
        self.ledger.name_sources(owner, sources);
        self.ledger.remember(owner, removals);
        self.ledger.order(owner, &subscriber, order.clone(), true, self.now);
        self.orders.extend(order.map(|order| (subscriber, order)));
    }

    /// What `Deliverer::mark_strays` does, once the order is given.
    pub(crate) async fn mark_strays(&mut self, order: &Order, namespaces: &[String], cluster: &impl Cluster) {
        for key in strays::places(order, namespaces) {
            if !self.ledger.delivers(&order.owner.id, &key)
                && let Ok(Some(mut object)) = cluster.read(&key).await.map(|found| found.map(|it| it.object(&key)))
                && strays::is_stray(&key, &object, order)
            {
                object.metadata = marks::wanted(&object.metadata, &key, order, None);
                self.ledger.store(&key, Some(CachedCopy::new(&object, None)), None, self.now);
            }
        }
    }

    /// Lets delivery come to rest three times: as things are, with every hold approved, and with every owner resumed.
    pub(crate) async fn play(mut self, cluster: &impl Cluster) -> Rehearsed {
        self.settle(cluster).await;
        let owners: Vec<_> = self.orders.iter().map(|(_, order)| order.owner.id.clone()).collect();
        let held: HashMap<_, _> = owners.iter().map(|owner| (owner, self.ledger.held(owner))).collect();
        self.reorder(|order| !held[&order.owner.id].is_empty(), |order| order.brakes.limit = Limit::None);
        self.settle(cluster).await;

        let before_resuming =
            self.orders.iter().any(|(_, it)| it.brakes.suspended).then(|| self.result.written.clone());
        self.is_resumed = true;
        self.reorder(|order| order.brakes.suspended, |order| order.brakes.suspended = false);
        self.settle(cluster).await;

        for owner in &owners {
            for (key, problem) in self.ledger.failures(owner) {
                match problem.reason {
                    reasons::TARGET_CONFLICT => self.note(owner, &key, Verb::Conflict, BTreeSet::new()),
                    _ => self.result.failures.entry(owner.clone()).or_default().push((key, problem)),
                }
            }
            let steps = self.result.steps.entry(owner.clone()).or_default();
            for key in &held[owner] {
                steps.get_mut(key).into_iter().for_each(|step| step.is_held = step.verb == Verb::Remove);
            }
        }
        Rehearsed { written: before_resuming.unwrap_or(self.result.written), ..self.result }
    }

    fn reorder(&mut self, applies: impl Fn(&Order) -> bool, change: impl Fn(&mut Order)) {
        for (subscriber, order) in self.orders.iter_mut().filter(|(_, order)| applies(order)) {
            change(Arc::make_mut(order));
            self.ledger.order(&order.owner.id, subscriber, Some(order.clone()), true, self.now);
        }
    }

    async fn settle(&mut self, cluster: &impl Cluster) {
        let mut last = None;
        while last.replace(self.version) != Some(self.version) {
            self.now += TICK;
            while let Some(work) = self.ledger.next(self.now) {
                let Work::Job(job, _) = work else { continue };
                let outcome = self.perform(&job, cluster).await.unwrap_or_else(Outcome::failed);
                self.ledger.finish(&job, outcome, self.now);
            }
        }
    }

    /// What `write::job` does with requests.
    async fn perform(&mut self, job: &Job, cluster: &impl Cluster) -> Result<Outcome, Trouble> {
        let (key, output) = (&job.key, job.output());
        let before = match self.result.written.get(key) {
            Some((_, written)) => written.clone(),
            None => cluster.read(key).await?,
        };
        let existing = before.as_ref().map(|it| it.existing(key));
        let remark = |metadata| existing.as_ref().map_or(Decision::Keep, |it| change::remark(&it.object, metadata));
        let metadata = existing.as_ref().map(|it| it.object.metadata.clone()).unwrap_or_default();
        let decision = match &job.task {
            Task::Write(order, _) => {
                let rival_is_gone = change::rival(key, &metadata, order).is_some_and(|rival| cluster.is_gone(&rival));
                job.decide(existing.as_ref(), order, output.as_ref(), rival_is_gone)?
            }
            Task::Remove(order) => match existing.as_ref().and_then(|it| change::give_up(key, it, order)) {
                Some(write) => Decision::Write(write),
                None => return Ok(self.conclude(job, Change::Remove, before.as_ref(), None)),
            },
            Task::Strip => remark(marks::stripped(&metadata)),
            Task::Release => remark(marks::released(&metadata, key, &job.owner)),
            Task::Disown => remark(marks::let_go(&metadata, key, &job.owner)),
            // Those are for owners that have departed, and none does.
            Task::Revoke | Task::Collect | Task::HandOver(_) => return Err(Trouble::default()),
        };
        let mut outcome = match (decision, &before) {
            (Decision::Write(write), _) => {
                let (change, after) = (write.change, self.store(key, write, existing.as_ref()));
                self.conclude(job, change, before.as_ref(), Some(after))
            }
            (Decision::Keep, Some(before)) => Outcome::learned(Learned::Present(before.copy.clone())),
            (Decision::Keep | Decision::Yield, _) => Outcome::learned(Learned::Nothing),
            (Decision::Wait, _) => return Err(Trouble::default()),
        };
        // As in `write::job`, keys that others may keep in the copy do not count.
        if let (Learned::Present(CachedCopy { holds: Some((held, _)), .. }), Some(content)) =
            (&mut outcome.learned, output.as_ref().and_then(|output| output.content.as_ref()))
        {
            *held = content.fingerprint.clone();
        }
        Ok(outcome)
    }

    fn store(&mut self, key: &Key, write: Write<'_>, existing: Option<&Existing>) -> Compact {
        let (uid, created) = existing.map(|it| (it.object.uid.clone(), it.object.created)).unwrap_or_default();
        let (location, name) = (key.location.clone(), key.name.to_string());
        let (Write { metadata, body, immutable, .. }, version) = (write, self.version);
        let managed_fields =
            existing.map_or_else(|| managers::written_by_killick(&body), |it| it.managed_fields.clone());
        let object = Object {
            location,
            name,
            uid,
            version,
            created,
            metadata,
            immutable,
            body: body.into_owned(),
            ..Object::default()
        };
        self.compactor.compact(key, object, || serde_json::value::to_raw_value(&managed_fields).ok())
    }

    fn conclude(&mut self, job: &Job, change: Change, before: Option<&Compact>, after: Option<Compact>) -> Outcome {
        let data: Option<&Fingerprint> = after.as_ref().and_then(|it| Some(&*it.copy.holds.as_ref()?.0));
        let line: Line = describe(job, change, before.map(|it| &it.copy), data);
        if !job.is_for_a_record() {
            let verb = match (line.action, before) {
                (Action::Removed, _) => Verb::Remove,
                (Action::Adopted, _) => Verb::Adopt,
                (_, None) => Verb::Create,
                (_, Some(before)) => {
                    self.result.replaced.entry(OwnerId::clone(&job.owner)).or_insert_with(|| before.body.clone());
                    Verb::Update
                }
            };
            self.note(&job.owner, &job.key, verb, line.keys.clone());
        }
        self.version += 1;
        let learned = after.as_ref().map_or(Learned::Absent, |it| Learned::Present(it.copy.clone()));
        self.result.written.insert(job.key.clone(), (OwnerId::clone(&job.owner), after));
        Outcome { change: Some(line), ..Outcome::learned(learned) }
    }

    fn note(&mut self, owner: &OwnerId, key: &Key, verb: Verb, keys: BTreeSet<String>) {
        let step = Step { verb, keys, is_held: false, is_suspended: self.is_resumed && verb != Verb::Conflict };
        self.result.steps.entry(owner.clone()).or_default().insert(key.clone(), step);
    }
}
