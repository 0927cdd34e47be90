//! Keeps the `imagePullSecrets` of ServiceAccounts as [`links`](crate::deliver::links) decides.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use http::Method;
use killick_api::reasons;
use killick_retry::backoff;
use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::sync::Notify;

use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, METADATA, Request};
use crate::client::watch::{Detail, Event, Watch};
use crate::deliver::Deliverer;
use crate::deliver::journal::{Action, Line};
use crate::deliver::links::{Account, Linking, Verdict};
use crate::inputs::live::handles::Handles;
use crate::inputs::triggers::Listener;
use crate::model::json::text;
use crate::model::location::{Extent, Location};
use crate::model::locked::Locked;
use crate::model::object::{DataKind, Key};
use crate::model::owner::{Identity, OwnerId};
use crate::model::party::Party;
use crate::model::problem::Problem;
use crate::model::resource::Resource;
use crate::telemetry::health::WatchHealth;
use crate::telemetry::tasks::Tasks;

/// The pauses between writes to one ServiceAccount that fail, or that another writer undoes.
const GAPS: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(30));

/// The least time between two looks at the namespaces. Each look has owners go through all their copies.
const ROUND: Duration = Duration::from_millis(100);

/// A ServiceAccount's namespace and name.
type Id = (Arc<str>, Arc<str>);

pub(crate) struct Linker {
    deliverer: Arc<Deliverer>,
    inputs: Arc<Handles>,
    state: Locked<State>,
    has_work: Notify,
}

#[derive(Default)]
struct State {
    accounts: BTreeMap<Id, Entry>,
    /// With each owner's UID. An owner that has none here, as while its source is missing, keeps its links as they are.
    rules: HashMap<OwnerId, (String, Weak<Linking>)>,
    /// The namespaces to look at.
    dirty: BTreeSet<Arc<str>>,
    has_listed: bool,
    /// The owners whose status may be about to change.
    waiting: HashSet<Arc<OwnerId>>,
}

#[derive(Default)]
struct Entry {
    account: Account,
    /// Set while a task mends it, and then whether that must look again.
    task: Option<bool>,
    refusal: Option<Box<str>>,
    /// How many writes there have been in quick succession, and when the last one was.
    streak: Option<(u32, Instant)>,
}

/// How an owner's links stand.
#[derive(Default)]
pub(crate) struct Links {
    /// `None` until the ServiceAccounts have been listed.
    pub(crate) pending: Option<usize>,
    pub(crate) failure: Option<Problem>,
}

/// What is to become of one link, and whose copy it names. No verdict means that it goes unless its Secret exists.
type Decision = (Option<Verdict>, Option<Arc<OwnerId>>);

impl Linker {
    pub(crate) fn new(deliverer: Arc<Deliverer>, inputs: Arc<Handles>) -> Self {
        Self { deliverer, inputs, state: Locked::default(), has_work: Notify::new() }
    }

    /// The rule holds until the result is dropped.
    pub(crate) fn post(&self, owner: &Identity, linking: Linking) -> Arc<Linking> {
        let (linking, mut state) = (Arc::new(linking), self.state.lock());
        state.rules.retain(|_, (_, rule)| rule.strong_count() > 0);
        state.rules.insert(owner.id.clone(), (owner.uid.clone(), Arc::downgrade(&linking)));
        state
            .dirty
            .extend(self.deliverer.copies_of(&owner.id).iter().filter_map(|key| key.location.namespace().cloned()));
        self.has_work.notify_one();
        linking
    }

    /// Takes time in proportion to the owner's copies.
    pub(crate) fn links(&self, owner: &OwnerId, linking: &Linking) -> Links {
        let (mut state, mut links, mut behind) = (self.state.lock(), Links::default(), Vec::new());
        for key in self.deliverer.copies_of(owner) {
            let Some(namespace) = key.location.namespace() else { continue };
            let due = state
                .of(namespace)
                .filter(|((_, name), it)| it.account.needs(&key.name, linking.verdict(name, &key.name)));
            for ((_, name), entry) in due {
                let refused =
                    |why| Problem::new(reasons::TARGET_REFUSED, format!("ServiceAccount {namespace}/{name}: {why}"));
                match &entry.refusal {
                    Some(why) => drop(links.failure.get_or_insert_with(|| refused(why))),
                    None => behind.push(namespace.clone()),
                }
            }
        }
        links.pending = state.has_listed.then_some(behind.len());
        if links.pending != Some(0) {
            // Delivery knows of a new copy before the watch reports it.
            state.dirty.extend(behind);
            state.waiting.insert(Arc::new(owner.clone()));
            self.has_work.notify_one();
        }
        links
    }

    pub(crate) async fn run(self: Arc<Self>, health: WatchHealth, api: requests::ApiClient, tasks: Tasks) {
        self.inputs.triggers.listen(Arc::<Self>::downgrade(&self));
        let mut unseen = HashSet::new();
        let mut take = |event: Event<'_>| self.take(event, &mut unseen);
        let watch =
            Watch::new(Resource::SERVICE_ACCOUNTS.collection(&Extent::Everywhere), Query::default(), Detail::Whole);
        let mending = async {
            let _ = self.deliverer.availability(DataKind::Secret, &Location::Cluster).await;
            loop {
                for id in self.start() {
                    tasks.spawn(self.clone().mend(id));
                }
                tokio::time::sleep(ROUND).await;
                self.has_work.notified().await;
            }
        };
        tokio::join!(watch.run(&api, &health, &mut take), mending);
    }

    fn take(&self, event: Event<'_>, unseen: &mut HashSet<Id>) {
        let mut state = self.state.lock();
        self.has_work.notify_one();
        match event {
            Event::Listing => *unseen = state.accounts.keys().cloned().collect(),
            Event::Complete => {
                std::mem::take(unseen).iter().for_each(|id| drop(state.accounts.remove(id)));
                state.has_listed = true;
            }
            Event::Listed { json, .. } | Event::Changed(json) | Event::Deleted(json) => {
                let Ok(manifest) = requests::parse::<Value>(json) else { return };
                let id: Id = ["namespace", "name"].map(|field| text(&manifest["metadata"][field]).into()).into();
                unseen.remove(&id);
                state.dirty.insert(id.0.clone());
                match event {
                    Event::Deleted(_) => drop(state.accounts.remove(&id)),
                    _ => state.accounts.entry(id).or_default().see(&manifest),
                }
            }
        }
    }

    /// The accounts that need a task.
    fn start(&self) -> Vec<Id> {
        let (mut state, mut started) = (self.state.lock(), Vec::new());
        for namespace in std::mem::take(&mut state.dirty) {
            let is_due = |(id, entry): &(&Id, &Entry)| {
                let mut decisions = self.decide(&state, id, &entry.account).into_iter();
                entry.task.is_some()
                    || decisions.any(|(secret, (it, _))| it.is_none_or(|it| entry.account.needs(&secret, it)))
            };
            for id in state.of(&namespace).filter(is_due).map(|(id, _)| id.clone()).collect::<Vec<_>>() {
                let was_idle = state.accounts.get_mut(&id).is_some_and(|entry| entry.task.replace(true).is_none());
                started.extend(was_idle.then_some(id));
            }
        }
        state.waiting.drain().for_each(|owner| self.deliverer.announce(&owner));
        started
    }

    /// By the Secret's name.
    fn decide(&self, state: &State, (namespace, name): &Id, account: &Account) -> BTreeMap<String, Decision> {
        let rules = state.rules.values().filter_map(|(_, rule)| rule.upgrade());
        let wanted = rules.filter(|rule| rule.verdict(name, &rule.name) == Verdict::Add).map(|rule| rule.name.clone());
        let decide = |secret: &str| match self.deliverer.holder(&Key::within(DataKind::Secret, namespace, secret)) {
            None if account.added.contains(secret) => (None, None),
            holder => {
                let holder = holder.flatten();
                let rule = holder.as_ref().and_then(|owner| state.rules.get(owner)?.1.upgrade());
                (Some(rule.map_or(Verdict::Leave, |rule| rule.verdict(name, secret))), holder)
            }
        };
        wanted.chain(account.added.iter().cloned()).map(|secret| (secret.clone(), decide(&secret))).collect()
    }

    /// Writes to one account until it is right.
    async fn mend(self: Arc<Self>, id: Id) {
        loop {
            let streak = self.state.lock().accounts.get(&id).and_then(|entry| entry.streak);
            if let Some((count, at)) = streak {
                tokio::time::sleep_until((at + backoff::delay(count, GAPS.0, GAPS.1)).into()).await;
            }
            let Some((account, decisions)) = self.next_step(&id) else { return };
            let result = Box::pin(self.write(&id, &account, &decisions)).await;
            let mut state = self.state.lock();
            let Some(entry) = state.accounts.get_mut(&id) else { return };
            let was_refused = entry.refusal.is_some();
            entry.finish(&result);
            if let Some(error) = entry.refusal.as_deref().filter(|_| !was_refused) {
                tracing::warn!(namespace = &*id.0, name = &*id.1, error, "cannot write to a ServiceAccount");
            }
            if was_refused != entry.refusal.is_some() {
                state.waiting.extend(decisions.into_values().filter_map(|(_, owner)| owner));
                self.has_work.notify_one();
            }
        }
    }

    /// `None` ends the task.
    fn next_step(&self, id: &Id) -> Option<(Account, BTreeMap<String, Decision>)> {
        let mut state = self.state.lock();
        let entry = state.accounts.get_mut(id)?;
        entry.task = entry.task.filter(|again| *again).map(|_| false);
        let account = entry.task.map(|_| entry.account.clone())?;
        let decisions = self.decide(&state, id, &account);
        Some((account, decisions))
    }

    /// Returns the account as it is now, if it was written.
    async fn write(
        &self,
        id: &Id,
        account: &Account,
        decisions: &BTreeMap<String, Decision>,
    ) -> Result<Option<Value>, ApiError> {
        let (api, here) = (self.inputs.api_of(Party::Namespace(id.0.clone())), Location::Namespace(id.0.clone()));
        let mut verdicts = BTreeMap::new();
        for (secret, (verdict, _)) in decisions {
            // A Secret that exists and is no copy of this instance's may be another's, with its link.
            let read =
                || Request::new(Method::GET, Resource::new("v1", "secrets").object(&here, secret)).accept(METADATA);
            let is_gone = verdict.is_none() && api.find::<IgnoredAny>(read()).await?.is_none();
            verdicts.insert(secret.clone(), verdict.unwrap_or(if is_gone { Verdict::Remove } else { Verdict::Leave }));
        }
        let Some(patch) = account.patch(&verdicts) else { return Ok(None) };
        let path =
            Query::default().with("fieldManager", "killick").on(&Resource::SERVICE_ACCOUNTS.object(&here, &id.1));
        let stored = api
            .send(&Request::new(Method::PATCH, path).body("application/merge-patch+json", patch.to_string()))
            .await?;
        for (secret, (_, owner)) in decisions.iter().filter(|(secret, _)| account.needs(secret, verdicts[*secret])) {
            let action = if verdicts[secret] == Verdict::Add { Action::Linked } else { Action::Unlinked };
            let uid = owner.as_ref().and_then(|owner| Some(self.state.lock().rules.get(owner)?.0.clone()));
            match owner.as_ref().zip(uid) {
                Some((owner, uid)) => self.deliverer.record(owner, &uid, Line::new(action, here.qualify(&id.1))),
                None => {
                    tracing::info!(account = here.qualify(&id.1), secret, "removed the link to a copy that has gone");
                }
            }
        }
        Ok(Some(stored))
    }
}

impl State {
    fn of<'a>(&'a self, namespace: &'a Arc<str>) -> impl Iterator<Item = (&'a Id, &'a Entry)> {
        self.accounts.range((namespace.clone(), "".into())..).take_while(move |((it, _), _)| it == namespace)
    }
}

impl Entry {
    /// The watch can lag behind the reply to a write.
    fn see(&mut self, manifest: &Value) {
        let account = Account::new(manifest);
        if account.version > self.account.version {
            self.account = account;
        }
    }

    fn finish(&mut self, result: &Result<Option<Value>, ApiError>) {
        if !matches!(result, Ok(None)) {
            let earlier = self.streak.filter(|(_, at)| at.elapsed() < 2 * GAPS.1).map_or(0, |(count, _)| count + 1);
            (self.streak, self.task) = (Some((earlier, Instant::now())), Some(true));
        }
        result.iter().flatten().for_each(|manifest| self.see(manifest));
        let refusal = result.as_ref().err().filter(|error| !error.is_race() && error.code != 404);
        self.refusal = refusal.map(|error| error.message.as_str().into());
    }
}

impl Listener for Linker {
    fn changed(&self, key: &Key) {
        let (mut state, Some(namespace)) = (self.state.lock(), key.location.namespace()) else { return };
        let is_wanted = || {
            state
                .rules
                .values()
                .any(|(_, rule)| rule.upgrade().is_some_and(|it| it.accounts.is_some() && *it.name == *key.name))
        };
        if key.kind == DataKind::Secret
            && (is_wanted() || state.of(namespace).any(|(_, it)| it.account.added.contains(&*key.name)))
        {
            state.dirty.insert(namespace.clone());
            self.has_work.notify_one();
        }
    }

    fn missed(&self, kind: DataKind, _: &Extent) {
        let state = &mut *self.state.lock();
        state
            .dirty
            .extend(state.accounts.keys().filter(|_| kind == DataKind::Secret).map(|(namespace, _)| namespace.clone()));
        self.has_work.notify_one();
    }
}
