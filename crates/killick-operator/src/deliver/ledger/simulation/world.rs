//! A fake cluster for the simulation: a map of objects with resourceVersions, and a writer that runs each job against
//! it and asserts that the job is allowed. The cluster tests cover what a real API server does with each request.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use killick_api::kinds::OwnerKind;
use killick_api::{NamespaceSelection, Removals, TargetMetadata, annotations, reasons};
use serde_json::Value;
use tokio::sync::Notify;

use crate::deliver::Brakes;
use crate::deliver::change::{self, Change, Decision};
use crate::deliver::journal::{Action, Line};
use crate::deliver::ledger::copies::CachedCopy;
use crate::deliver::ledger::job::{Fate, Job, Learned, Outcome, Task, Trouble};
use crate::deliver::ledger::{Departure, Ledger, Sighting, Work};
use crate::deliver::managers::Existing;
use crate::deliver::{Adoption, Content, Order, Output, Scope, marks, placeholder};
use crate::model::location::{Extent, Location};
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, DataKind, Key, Metadata, Object};
use crate::model::owner::{Identity, OwnerId};
use crate::model::problem::Problem;
use crate::model::resource::Resource;

const KIND: OwnerKind = OwnerKind::SyncedSecret;
const READER: &str = "reader";
const ORPHAN_GRACE: Duration = Duration::from_secs(5);

pub(super) struct World {
    pub(super) ledger: Ledger,
    pub(super) now: Instant,
    pub(super) objects: BTreeMap<Key, Object>,
    /// What has happened, each entry starting with a verb.
    pub(super) history: Vec<String>,
    version: u64,
    /// The owners and keys of the running jobs whose object was a source when they started.
    on_sources: HashSet<(OwnerId, Key)>,
    /// The owners that exist, by name.
    served: BTreeMap<String, (Arc<Notify>, Arc<Order>)>,
    /// How each owner that no longer exists was deleted.
    departed: BTreeMap<String, Ending>,
    unseen: VecDeque<(Key, Object, Sighting)>,
    /// The running jobs. Each has its outcome once it has made its requests, and until it reports to the ledger.
    running: Vec<(Box<Job>, Option<Outcome>)>,
}

/// What an owner's spec asks for.
#[derive(Default)]
pub(super) struct Wish {
    pub(super) name: String,
    pub(super) namespaces: Vec<String>,
    pub(super) adopts: bool,
    pub(super) on_request: bool,
    pub(super) brakes: Brakes,
    /// How many bytes to add to its data.
    pub(super) padding: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Deleted,
    /// Deleted while its watch was broken.
    Missed,
    /// Deleted in a way that keeps its copies.
    Orphaned,
}

/// Owners are in a namespace that gets no copy. So copies have no ownerReference, killick itself removes them, and the
/// simulation needs no garbage collector.
pub(super) fn id(owner: &str) -> OwnerId {
    OwnerId::new(KIND, &Location::within("home"), owner)
}

impl World {
    pub(super) fn new(namespaces: &[&str], concurrency: usize) -> Self {
        let mut world = Self {
            ledger: Ledger::new(None, ORPHAN_GRACE, concurrency),
            now: Instant::now(),
            objects: BTreeMap::new(),
            history: Vec::new(),
            version: 0,
            on_sources: HashSet::new(),
            served: BTreeMap::new(),
            departed: BTreeMap::new(),
            unseen: VecDeque::new(),
            running: Vec::new(),
        };
        namespaces.iter().for_each(|name| world.toggle_namespace(name));
        world.list();
        world
    }

    pub(super) fn order_of(&self, owner: &str) -> Option<&Arc<Order>> {
        self.served.get(owner).map(|(_, order)| order)
    }

    pub(super) fn holder(&self, key: &Key) -> Option<OwnerId> {
        marks::owner_of(key, &self.objects.get(key)?.metadata)
    }

    /// Creates the owner or edits it, with content that no earlier order had.
    pub(super) fn order(&mut self, owner: &str, wish: &Wish) {
        self.version += 1;
        let uid = self.order_of(owner).map_or_else(|| self.version.to_string(), |order| order.owner.uid.clone());
        let generation = self.version.cast_signed();
        let identity =
            Identity { kind: KIND, id: id(owner), uid, created: 0, generation, fields_hash: 0, instance: None };
        let value = format!("{generation}{}", " ".repeat(wish.padding));
        let body = Body { binary: [("key".into(), value.into())].into(), ..Body::default() };
        let content = Content::new(DataKind::Secret, TargetMetadata::default(), None, body).unwrap();
        let scope = Scope::selected(NamespaceSelection { names: Some(wish.namespaces.clone()), ..Default::default() });
        let mut order = Order::new(identity, Adoption::of(Some(wish.adopts), None), None);
        order.brakes = wish.brakes.clone();
        let output = Output::new(DataKind::Secret, &wish.name, scope, Some(content));
        order.outputs.push(Output { on_request: wish.on_request, ..output });
        self.give(order);
    }

    /// Makes the owner [`READER`], which has no target, read this object.
    pub(super) fn read(&mut self, key: &Key) {
        self.version += 1;
        let (id, generation) = (id(READER), self.version.cast_signed());
        let identity =
            Identity { kind: KIND, id, uid: READER.into(), created: 0, generation, fields_hash: 0, instance: None };
        self.give(Order { sources: [key.clone()].into(), ..Order::new(identity, Adoption::Never, None) });
    }

    pub(super) fn is_read(&self, key: &Key) -> bool {
        self.order_of(READER).is_some_and(|order| order.sources.contains(key))
    }

    /// Whether an earlier owner of the order's name has let the object outlive it.
    pub(super) fn is_kept(&self, key: &Key, order: &Order) -> bool {
        let metadata = &self.objects[key].metadata;
        metadata.annotation(annotations::OWNER_UID) != Some(&order.owner.uid) && !marks::is_collected(metadata)
    }

    /// Submits the order of a plan that cannot read its source: with no content, and unless `knows_targets` no outputs.
    pub(super) fn fail_to_plan(&mut self, owner: &str, knows_targets: bool) {
        let Some(last) = self.order_of(owner).cloned() else { return };
        let mut order = Order::clone(&last);
        order.owner.generation += 1;
        order.complete = knows_targets;
        order.outputs.retain(|_| knows_targets);
        order.outputs.iter_mut().for_each(|output| output.content = None);
        order.inherit(&last);
        self.history.push(format!("inherit {owner}"));
        self.give(order);
    }

    fn give(&mut self, order: Order) {
        let (id, order) = (order.owner.id.clone(), Arc::new(order));
        let subscriber = self.served.remove(&id.name).map(|(it, _)| it).unwrap_or_else(|| {
            let subscriber = self.ledger.arrive(&id, self.now);
            self.ledger.remember(&id, Removals::default());
            subscriber
        });
        self.ledger.order(&id, &subscriber, Some(order.clone()), false, self.now);
        self.departed.remove(&id.name);
        self.served.insert(id.name, (subscriber, order));
    }

    /// Takes the owner's brakes off.
    pub(super) fn release_brakes(&mut self, owner: &str) {
        if let Some(order) = self.order_of(owner) {
            self.give(Order { brakes: Brakes::default(), ..Order::clone(order) });
        }
    }

    pub(super) fn depart(&mut self, owner: &str, ending: Ending) {
        if self.served.remove(owner).is_some() {
            self.departed.insert(owner.to_owned(), ending);
            let departure = match ending {
                Ending::Deleted => Departure::Seen,
                Ending::Missed => Departure::Missed,
                Ending::Orphaned => Departure::Orphaning,
            };
            self.ledger.depart(&id(owner), departure, self.now);
        }
    }

    /// Kills the operator, and starts another. A request that is in flight is lost.
    pub(super) fn restart(&mut self) {
        let namespaces = std::mem::replace(&mut self.ledger, Ledger::new(None, ORPHAN_GRACE, 2)).namespaces;
        namespaces.keys().for_each(|name| self.toggle_namespace(name));
        self.running.clear();
        self.list();
        std::mem::take(&mut self.served).into_values().for_each(|(_, order)| self.give(Order::clone(&order)));
    }

    pub(super) fn toggle_namespace(&mut self, name: &str) {
        let namespace = (!self.ledger.namespaces.contains_key(name)).then(|| Namespace::declared(name, ""));
        self.ledger.see_namespace(&name.into(), namespace, self.now);
    }

    pub(super) fn list(&mut self) {
        self.unseen.clear();
        let mut listed = HashSet::new();
        for (key, object) in self.objects.iter() {
            self.ledger.see(key, object, Sighting::Listed, self.now);
            listed.extend(self.ledger.has_copy(key).then(|| key.clone()));
        }
        self.ledger.complete_list(
            DataKind::Secret,
            &Extent::Everywhere,
            Ok(Resource::new("v1", "secrets")),
            &listed,
            self.now,
        );
    }

    pub(super) fn put(&mut self, key: &Key, mut object: Object) {
        self.version += 1;
        (object.location, object.name, object.version) = (key.location.clone(), key.name.to_string(), self.version);
        self.unseen.push_back((key.clone(), object.clone(), Sighting::Changed));
        self.objects.insert(key.clone(), object);
    }

    pub(super) fn delete(&mut self, key: &Key) {
        self.version += 1;
        let gone = self.objects.remove(key).map(|object| Object { version: self.version, ..object });
        self.unseen.extend(gone.map(|object| (key.clone(), object, Sighting::Deleted)));
    }

    pub(super) fn show_event(&mut self) -> bool {
        let event = self.unseen.pop_front();
        event.map(|(key, object, sighting)| self.ledger.see(&key, &object, sighting, self.now)).is_some()
    }

    /// Starts the next job, and answers the inquiries that come before it.
    pub(super) fn start(&mut self) -> Option<Key> {
        match self.ledger.next(self.now)? {
            Work::Inquiry(owner) => {
                let fate = if self.served.contains_key(&owner.name) {
                    Fate::Exists { uid: String::new(), instance: None, is_served: true }
                } else {
                    Fate::Gone
                };
                self.ledger.learn_fate(&owner, Some(fate), self.now);
                self.start()
            }
            Work::Job(job, _) => {
                assert!(self.running.iter().all(|(other, _)| (&other.owner, &other.key) != (&job.owner, &job.key)));
                let key = job.key.clone();
                self.history.push(format!("start {key} for {}", job.owner));
                let place = (OwnerId::clone(&job.owner), key.clone());
                if self.is_read(&key) {
                    self.on_sources.insert(place)
                } else {
                    self.on_sources.remove(&place)
                };
                self.running.push((job, None));
                Some(key)
            }
        }
    }

    pub(super) fn fail_a_job(&mut self) {
        if let Some((_, outcome @ None)) = self.running.last_mut() {
            *outcome = Some(Outcome::failed(Problem::new(reasons::TARGET_UNREACHABLE, "").into()));
        }
    }

    pub(super) fn advance_a_job(&mut self, random: &mut Rng) {
        if !self.running.is_empty() {
            self.advance(random.usize(..self.running.len()));
        }
    }

    /// Runs until nothing is left to do in the next ten simulated minutes. It cannot wait for the last timer, since an
    /// owner that adopts retries a conflict for ever.
    pub(super) fn settle(&mut self) {
        let end = self.now + Duration::from_secs(600);
        for _ in 0..10_000 {
            if !self.running.is_empty() {
                self.advance(0);
            } else if !self.show_event() && self.start().is_none() {
                let Some(at) = self.ledger.next_timer(self.now).filter(|at| *at < end) else { return };
                self.now = at;
            }
        }
        panic!("it never comes to rest");
    }

    /// A job makes its requests in one step, and reports in another.
    fn advance(&mut self, index: usize) {
        match self.running.swap_remove(index) {
            (job, Some(outcome)) => self.ledger.finish(&job, outcome, self.now),
            (job, None) => {
                let result = match &job.task {
                    Task::Write(order, _) => self.write(&job, order, job.output().as_ref()),
                    Task::Remove(order) => self.remove(&job, order),
                    Task::Collect => self.collect(&job),
                    Task::Release => self.remark(&job, "release", marks::released),
                    Task::Disown => self.remark(&job, "disown", marks::let_go),
                    Task::HandOver(_) | Task::Revoke | Task::Strip => {
                        panic!("there is only one instance, and no template")
                    }
                };
                let learned =
                    self.objects.get(&job.key).map(CachedCopy::whole).map_or(Learned::Absent, Learned::Present);
                let is_removed = matches!(job.task, Task::Remove(_)) && result.is_ok();
                let change = is_removed.then(|| Line::new(Action::Removed, String::new()));
                self.running.push((job, Some(Outcome { learned, result, change, displaced: None })));
            }
        }
    }

    fn write(&mut self, job: &Job, order: &Order, output: Option<&Output>) -> Result<(), Trouble> {
        let key = &job.key;
        let existing = self.objects.get(key).cloned().map(|object| Existing { object, managed_fields: Value::Null });
        let old = existing.as_ref().map(|existing| &existing.object);
        let rival = old.and_then(|old| change::rival(key, &old.metadata, order));
        let is_gone = rival.is_some_and(|rival| !self.served.contains_key(&rival.name));
        let write = match job.decide(existing.as_ref(), order, output, is_gone)? {
            Decision::Write(write) => write,
            Decision::Wait => return Err(Trouble { retry_after: Some(Duration::from_secs(1)), ..Trouble::default() }),
            Decision::Keep | Decision::Yield => return Ok(()),
        };
        if let Some(giver) = job.others.giver.as_ref().filter(|_| old.is_some()) {
            self.confirm_unwanted(key, giver)?;
        }
        if old.is_some_and(|old| marks::ties(&old.metadata, &write.metadata)) && !self.exists(order) {
            return Err(Trouble::default());
        }
        if output.is_some_and(|output| output.on_request) {
            self.history.push(format!("fill {key}"));
        } else if job.others.giver.as_ref().is_some_and(|giver| self.holder(key).as_ref() == Some(&giver.owner.id)) {
            self.history.push(format!("hand over {key}"));
        } else if old.is_some() && self.holder(key).as_ref() != Some(&order.owner.id) {
            assert!(order.adoption.takes_any() && write.change == Change::Adopt, "{key} is someone else's");
            assert!(!self.on_sources.contains(&(order.owner.id.clone(), key.clone())), "{key} is a source");
            self.history.push(format!("adopt {key}"));
        }
        self.put(
            key,
            Object { metadata: write.metadata, body: write.body.into_owned(), ..old.cloned().unwrap_or_default() },
        );
        Ok(())
    }

    fn remove(&mut self, job: &Job, order: &Order) -> Result<(), Trouble> {
        assert!(!order.brakes.suspended, "{} is of a suspended owner", job.key);
        self.confirm_unwanted(&job.key, order)?;
        let is_as_cached = self.objects.get(&job.key).map(|it| it.version) == job.cached.as_ref().map(|it| it.version);
        assert!(!(is_as_cached && self.is_kept(&job.key, order)), "{} was kept by an earlier owner", job.key);
        self.delete_cached(job, "remove")
    }

    fn confirm_unwanted(&self, key: &Key, order: &Order) -> Result<(), Trouble> {
        if self.order_of(&order.owner.id.name).is_none_or(|current| current.owner != order.owner) {
            return Err(Trouble::default());
        }
        let is_filled = self.objects.get(key).is_some_and(|it| marks::is_the_receivers(key, &it.metadata));
        assert!(
            is_filled || !order.outputs[0].wants(key, Some(&Namespace::declared(key.location.stored(), ""))),
            "{key} is wanted"
        );
        Ok(())
    }

    fn collect(&mut self, job: &Job) -> Result<(), Trouble> {
        let is_marked = job.cached.as_ref().is_some_and(|copy| marks::is_collected(&copy.metadata));
        assert!(is_marked, "{} was to stay", job.key);
        self.delete_cached(job, "collect")
    }

    fn remark(
        &mut self,
        job: &Job,
        verb: &str,
        edit: fn(&Metadata, &Key, &OwnerId) -> Metadata,
    ) -> Result<(), Trouble> {
        if self.holder(&job.key).as_ref() == Some(&job.owner) {
            let old = self.objects[&job.key].clone();
            self.history.push(format!("{verb} {}", job.key));
            self.put(&job.key, Object { metadata: edit(&old.metadata, &job.key, &job.owner), ..old });
        }
        Ok(())
    }

    /// Deletes the copy only if it still has the cached resourceVersion, as the real request's precondition demands.
    fn delete_cached(&mut self, job: &Job, verb: &str) -> Result<(), Trouble> {
        let Some(existing) = self.objects.get(&job.key) else { return Ok(()) };
        if job.cached.as_ref().unwrap().version != existing.version {
            return Err(Trouble::default());
        }
        assert_eq!(self.holder(&job.key).as_ref(), Some(&*job.owner));
        if marks::is_the_receivers(&job.key, &existing.metadata) {
            let write = placeholder::take_back(&job.key, existing, &job.owner);
            self.put(&job.key, Object { metadata: write.metadata, body: write.body.into_owned(), ..existing.clone() });
            self.history.push(format!("take back {}", job.key));
            return Ok(());
        }
        self.history.push(format!("{verb} {}", job.key));
        self.delete(&job.key);
        Ok(())
    }

    /// Whether the owner of this order is still there, and is not a later one of the same name.
    fn exists(&self, order: &Order) -> bool {
        self.order_of(&order.owner.id.name).is_some_and(|current| current.owner.uid == order.owner.uid)
    }
}
