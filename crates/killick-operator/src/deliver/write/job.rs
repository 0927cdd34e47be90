//! Sends the requests of one job. Every update and delete has the UID and resourceVersion that it was decided on as
//! preconditions.

use http::Method;
use jiff::Timestamp;
use killick_api::reasons;
use killick_retry::backoff;
use serde_json::{Value, json};

use super::owners::{Owners, read_metadata, read_owner};
use super::refusal::{Sent, explain};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, ApiClient, METADATA, Request};
use crate::deliver::change::{self, Change, Decision, Write};
use crate::deliver::claim::{self, Claim};
use crate::deliver::content::Content;
use crate::deliver::ledger::copies::CachedCopy;
use crate::deliver::ledger::job::{Job, Learned, Outcome, Task, Trouble};
use crate::deliver::managers::Existing;
use crate::deliver::order::{Order, Output};
use crate::deliver::{managers, marks, wire};
use crate::model::location::Location;
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, Metadata, Object};
use crate::model::owner::Identity;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

pub(crate) async fn perform(job: &Job, api: &ApiClient, owners: &Owners) -> Outcome {
    let mut run = Run { job, api, owners, learned: Learned::Nothing, change: None, is_update: false };
    let result = match &job.task {
        Task::Write(order, output) => run.write(order, output.map(|index| &order.outputs[index])).await,
        Task::Remove(order) => run.remove(order).await,
        Task::Collect => run.collect().await,
        Task::Release => run.remark(&marks::released).await,
        Task::HandOver(instance) => run.remark(&|metadata| marks::handed_to(metadata, instance.as_deref())).await,
    };
    Outcome { learned: run.learned, result, change: run.change }
}

struct Run<'a> {
    job: &'a Job,
    api: &'a ApiClient,
    owners: &'a Owners,
    learned: Learned,
    change: Option<Change>,
    /// Whether the last write was an update and not a create.
    is_update: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Make(Change),
    /// The server checks the write and stores nothing.
    DryRun,
}

impl Run<'_> {
    async fn write(&mut self, order: &Order, output: Option<&Output>) -> Result<(), Trouble> {
        let Job { key, cached, .. } = self.job;
        let content = output.and_then(|output| output.content.as_deref());
        // A full ResourceQuota answers a create with 403 even if the name is taken. So read the object, and report the
        // 403 only if there is none.
        let refused_create = match self.write_unread(order, output).await {
            Some(Err(error)) if cached.is_none() && error.code == 403 => Some(error),
            Some(Err(error)) if error.is_race() || (cached.is_some() && matches!(error.code, 404 | 422)) => None,
            Some(result) => return self.written(result, content),
            None => None,
        };
        let existing = self.read().await?;
        let found = existing.as_ref().map(|existing| &existing.object);
        if let (None, Some(error)) = (found, refused_create) {
            return self.written(Err(error), content);
        }
        let rival_is_gone = match found.and_then(|found| change::rival(key, &found.metadata, order)) {
            Some(rival) => self.owners.is_gone(self.api, &rival).await.map_err(self.failed(None))?,
            None => false,
        };
        match (change::decide(key, existing.as_ref(), order, output, rival_is_gone)?, found) {
            (Decision::Write(write), found) => {
                if found.is_some_and(|found| marks::ties(&found.metadata, &write.metadata)) {
                    self.confirm_owner(order).await?;
                }
                self.apply(&write, found, content).await
            }
            (Decision::Keep, Some(found)) => {
                self.holds(found, content);
                Ok(())
            }
            // The copy has just been deleted, and the output creates none. `Ok` would count it as delivered.
            (Decision::Keep, None) if content.is_some() => Err(Trouble::default()),
            (Decision::Keep | Decision::Yield, _) => Ok(()),
        }
    }

    /// The fast path: one create or update based on the cache, with no read first. If the cache is stale, the API
    /// server refuses it. `None` if the fast path does not apply, and nothing was sent.
    async fn write_unread(&mut self, order: &Order, output: Option<&Output>) -> Option<Result<Object, ApiError>> {
        let Job { key, cached, look_first, .. } = self.job;
        let body = &output?.content.as_ref()?.encoded;
        match cached {
            None if !look_first => {
                let metadata = marks::wanted(&Metadata::default(), key, order, output);
                Some(self.put(Mode::Make(Change::Create), None, &metadata, body).await)
            }
            Some(copy) if copy.holds.is_some() && !copy.abridged && order.shared_keys.is_none() => {
                let metadata = marks::wanted(&copy.metadata, key, order, output);
                if claim::claim(key, &copy.metadata, order) != Claim::Own || marks::ties(&copy.metadata, &metadata) {
                    return None;
                }
                Some(self.put(Mode::Make(Change::Update), Some((&copy.uid, copy.version)), &metadata, body).await)
            }
            _ => None,
        }
    }

    /// Sends `write`, and records that the copy now holds `content`. `None` is for a write that changes only metadata.
    async fn apply(
        &mut self,
        write: &Write<'_>,
        existing: Option<&Object>,
        content: Option<&Content>,
    ) -> Result<(), Trouble> {
        let result = match existing.filter(|_| write.change == Change::Replace) {
            Some(existing) => self.replace(write, existing).await?,
            None => self.send(write, existing).await,
        };
        if content.is_some() {
            return self.written(result, content);
        }
        let object = result.map_err(self.failed(Some(&write.body)))?;
        self.learned = Learned::Present(CachedCopy::new(&object, Some((write.body.digest(), write.immutable))));
        Ok(())
    }

    /// Deletes `existing`, and returns the reply to the create that follows.
    async fn replace(&mut self, write: &Write<'_>, existing: &Object) -> Result<Result<Object, ApiError>, Trouble> {
        // Dry-run the create before deleting anything. The name is taken, so a valid copy is answered with 409. A full
        // ResourceQuota answers 403 first, and that stops the replacement too: after a delete, the namespace would have
        // no copy until the quota's usage is recalculated.
        let body = wire::body(self.job.key.kind, &write.body, write.immutable);
        match self.put(Mode::DryRun, None, &write.metadata, &body).await {
            Err(error) if !error.is_race() => return Err(self.failed(Some(&write.body))(error)),
            _ if existing.deleting => {}
            _ => self.delete(&existing.uid, existing.version).await?,
        }
        match self.send(write, None).await {
            Err(error) if error.is_race() && !existing.metadata.finalizers.is_empty() => {
                let message = format!(
                    "{} must be replaced, and the finalizer {} keeps the old one. Remove it",
                    self.job.key,
                    existing.metadata.finalizers.join(", ")
                );
                Err(Problem::new(reasons::TARGET_TERMINATING, message).into())
            }
            result => Ok(result),
        }
    }

    /// Removes a copy that the order does not want. That was decided from the watches on the owner and on Namespaces,
    /// and either may be stale, so both objects are read from the API server first.
    async fn remove(&mut self, order: &Order) -> Result<(), Trouble> {
        let key = &self.job.key;
        if self.confirm_owner(order).await? != order.owner {
            return Err(Trouble::default());
        }
        if let Some(name) = key.location.namespace()
            && order.chooses_namespaces(key.kind)
            && self.owners.may_read_namespaces
        {
            let path = Resource::NAMESPACES.object(&Location::Cluster, name);
            let live = read_metadata(self.api, path).await.map_err(self.failed(None))?;
            let live = live.as_ref().map(Namespace::from);
            if order.outputs.iter().any(|output| output.wants(key, live.as_ref())) {
                return Err(Trouble::default());
            }
        }
        if order.shared_keys.is_none() || self.job.cached.as_ref().is_some_and(|copy| marks::is_record(&copy.metadata))
        {
            return self.delete_cached().await;
        }
        let Some(existing) = self.read().await? else { return Ok(()) };
        if self.job.cached.as_ref().is_none_or(|copy| copy.version != existing.object.version) {
            return Err(Trouble::default());
        }
        let Some(write) = change::give_up(key, &existing, order) else { return self.delete_cached().await };
        self.send(&write, Some(&existing.object)).await.map_err(self.failed(Some(&write.body)))?;
        // The object still exists, but without killick's marks it is no longer a copy.
        self.learned = Learned::Absent;
        Ok(())
    }

    async fn collect(&mut self) -> Result<(), Trouble> {
        let now = Timestamp::now();
        match self.job.cached.as_ref().and_then(|copy| marks::retained_until(&copy.metadata)) {
            Some(at) if now <= at => Err(Trouble { retry_after: Some(backoff::until(at, now)), ..Trouble::default() }),
            _ => self.delete_cached().await,
        }
    }

    async fn remark(&mut self, edit: &(dyn Fn(&Metadata) -> Metadata + Sync)) -> Result<(), Trouble> {
        let Some(Existing { object, .. }) = self.read().await? else { return Ok(()) };
        let is_its = marks::owner_of(&object.name, &object.metadata).as_ref() == Some(&self.job.owner);
        match change::remark(&object, edit(&object.metadata)) {
            Decision::Write(write) if is_its => self.apply(&write, Some(&object), None).await,
            _ => Ok(()),
        }
    }

    /// Reads the owner from the API server. Fails, with no problem for status, if it is gone, being deleted, recreated
    /// or labelled for another instance.
    async fn confirm_owner(&self, order: &Order) -> Result<Identity, Trouble> {
        let live = read_owner(self.api, &order.owner).await.map_err(self.failed(None))?;
        let live = live.filter(|live| !live.header.deleting).map(|live| live.owner);
        live.filter(|live| (&live.uid, &live.instance) == (&order.owner.uid, &order.owner.instance))
            .ok_or_else(Trouble::default)
    }

    async fn read(&mut self) -> Result<Option<Existing>, Trouble> {
        let path = self.job.resource.object(&self.job.key.location, &self.job.key.name);
        let raw: Option<Box<serde_json::value::RawValue>> = self.api.get(path).await.map_err(self.failed(None))?;
        let Some(raw) = raw else {
            self.learned = Learned::Absent;
            return Ok(None);
        };
        let object: Object = requests::parse(raw.get().as_bytes()).map_err(self.failed(None))?;
        let mut managed_fields = Value::Null;
        if let Task::Write(order, _) | Task::Remove(order) = &self.job.task
            && order.needs_managed_fields()
        {
            let mut whole: Value = requests::parse(raw.get().as_bytes()).map_err(self.failed(None))?;
            managed_fields = whole["metadata"]["managedFields"].take();
        }
        self.learned = Learned::Present(CachedCopy::new(&object, Some((object.body.digest(), object.immutable))));
        Ok(Some(Existing { object, managed_fields }))
    }

    /// Updates `existing`, or creates the object if that is `None`.
    async fn send(&mut self, write: &Write<'_>, existing: Option<&Object>) -> Result<Object, ApiError> {
        let at = existing.map(|object| (object.uid.as_str(), object.version));
        let body = wire::body(self.job.key.kind, &write.body, write.immutable);
        self.put(Mode::Make(write.change), at, &write.metadata, &body).await
    }

    /// Updates the object with `at` as its precondition, or creates it if `at` is `None`.
    /// run.
    async fn put(
        &mut self,
        mode: Mode,
        at: Option<wire::Precondition<'_>>,
        metadata: &Metadata,
        body: &[u8],
    ) -> Result<Object, ApiError> {
        let Job { key, resource, .. } = self.job;
        let (method, path) = match at {
            Some(_) => (Method::PUT, resource.object(&key.location, &key.name)),
            None => (Method::POST, resource.collection(&key.location.extent())),
        };
        let query = Query::default()
            .with("fieldManager", managers::KILLICK)
            .with("dryRun", if mode == Mode::DryRun { "All" } else { "" });
        let body = wire::request(&resource.api_version, key, at, metadata, body);
        let request = Request::new(method, query.on(&path)).accept(METADATA).body(wire::PROTOBUF, body);
        let result = self.api.send(&request).await;
        if let (Mode::Make(change), Ok(_)) = (mode, &result) {
            self.change = Some(change);
        }
        self.is_update = at.is_some();
        result
    }

    fn written(&mut self, result: Result<Object, ApiError>, content: Option<&Content>) -> Result<(), Trouble> {
        let object = result.map_err(self.failed(content.map(|content| &content.body)))?;
        self.holds(&object, content);
        match &self.job.task {
            Task::Write(order, Some(index))
                if marks::wanted(&object.metadata, &self.job.key, order, Some(&order.outputs[*index]))
                    != object.metadata =>
            {
                let message = "a mutating webhook changes the labels or annotations that killick sets. Exempt it";
                Err(Problem::new(reasons::TARGET_ALTERED, format!("{}: {message}", self.job.key)).into())
            }
            _ => Ok(()),
        }
    }

    /// Records that this resourceVersion holds `content`, so that the ledger does not read or write it again.
    fn holds(&mut self, object: &Object, content: Option<&Content>) {
        if let Some(content) = content {
            let holds = (content.digest, content.immutable.unwrap_or_default());
            self.learned = Learned::Present(CachedCopy::new(object, Some(holds)));
        }
    }

    async fn delete_cached(&mut self) -> Result<(), Trouble> {
        match &self.job.cached {
            Some(copy) => self.delete(&copy.uid, copy.version).await,
            None => Ok(()),
        }
    }

    /// The resourceVersion is a precondition as well as the UID: if someone has just removed killick's marks, the
    /// object is theirs and must not be deleted.
    async fn delete(&mut self, uid: &str, version: u64) -> Result<(), Trouble> {
        let options = json!({"preconditions": {"uid": uid, "resourceVersion": version.to_string()}});
        let path = self.job.resource.object(&self.job.key.location, &self.job.key.name);
        let request = Request::new(Method::DELETE, path).json(&options);
        self.api.find::<serde::de::IgnoredAny>(request).await.map_err(self.failed(None))?;
        (self.learned, self.change) = (Learned::Absent, Some(Change::Remove));
        Ok(())
    }

    /// Turns a request's error into a `Trouble`. A 409 from a lost race is not reported in status: the watch event for
    /// the other write is on its way, and queues a new job.
    fn failed<'a>(&self, sent: Option<&'a Body>) -> impl Fn(ApiError) -> Trouble + use<'a> {
        let key = self.job.key.clone();
        let sent = sent.map_or(Sent::Nothing, if self.is_update { Sent::Change } else { Sent::New });
        move |error| if error.is_race() { Trouble::default() } else { explain(&key, &error, sent) }
    }
}
