//! Sends the requests of one job. Every update and delete has the UID and resourceVersion that it was decided on as
//! preconditions.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use jiff::Timestamp;
use killick_api::{Consent, reasons};
use killick_retry::backoff;
use serde_json::{Value, json};

use super::applied::{self, Applied};
use super::line::describe;
use super::owners::{Owners, read_metadata, read_owner};
use super::refusal::{Sent, explain};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, ApiClient, PROTOBUF, Request};
use crate::deliver::change::{self, Change, Decision, Write};
use crate::deliver::claim::{self, Claim};
use crate::deliver::content::Content;
use crate::deliver::ledger::copies::CachedCopy;
use crate::deliver::ledger::job::{Fate, Job, Learned, Outcome, Task, Trouble};
use crate::deliver::managers::Existing;
use crate::deliver::order::{Order, Output};
use crate::deliver::{marks, placeholder, wire};
use crate::model::editor::KILLICK;
use crate::model::fingerprint::Fingerprint;
use crate::model::location::Location;
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, Metadata, Object};
use crate::model::owner::Identity;
use crate::model::owner_object::source_hash;
use crate::model::problem::Problem;
use crate::model::protobuf;
use crate::model::resource::Resource;

pub(crate) async fn perform(job: &Job, api: &ApiClient, owners: &Owners) -> Outcome {
    let Job { key, owner, .. } = job;
    let (learned, before) = (Learned::Nothing, job.cached.clone());
    let mut run =
        Run { job, api, owners, learned, before, change: None, displaced: None, is_update: false, manages_keys: false };
    let result = match &job.task {
        Task::Write(order, _) => run.write(order, job.output().as_ref()).await,
        Task::Remove(order) => run.remove(order).await,
        Task::Revoke => run.revoke().await,
        Task::Strip => run.remark(&marks::stripped).await,
        Task::Collect => run.collect().await,
        Task::Release => run.remark(&|metadata| marks::released(metadata, key, owner)).await,
        Task::Disown => run.remark(&|metadata| marks::let_go(metadata, key, owner)).await,
        Task::HandOver(instance) => run.remark(&|metadata| marks::handed_to(metadata, instance.as_deref())).await,
    };
    let change = run.change.map(|(change, after)| describe(job, change, run.before.as_ref(), after.as_deref()));
    Outcome { learned: run.learned, result, change, displaced: run.displaced }
}

struct Run<'a> {
    job: &'a Job,
    api: &'a ApiClient,
    owners: &'a Owners,
    learned: Learned,
    /// The object as it was before any write.
    before: Option<CachedCopy>,
    /// The last write that changed something, and the data that it left.
    change: Option<(Change, Option<Arc<Fingerprint>>)>,
    displaced: Option<Body>,
    /// Whether the last write was an update and not a create.
    is_update: bool,
    /// Whether killick's own field manager has any key of the object that was read.
    manages_keys: bool,
}

/// One create or update.
struct Put<'a> {
    /// The version to update. With none it creates.
    at: Option<wire::Precondition<'a>>,
    metadata: &'a Metadata,
    body: &'a Body,
    immutable: bool,
    /// Of `body`.
    fingerprint: Arc<Fingerprint>,
    /// What to send in place of `metadata` and `body`, with the same effect.
    applied: Option<Applied>,
}

/// The reply to a write that was accepted.
struct Stored {
    object: Object,
    /// Whether the object has other data than was sent.
    is_altered: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Make(Change),
    /// The server checks the write and stores nothing.
    DryRun,
}

impl<'job> Run<'job> {
    async fn write(&mut self, order: &Order, output: Option<&Output>) -> Result<(), Trouble> {
        let Job { key, cached, .. } = self.job;
        let content = output.and_then(|output| output.content.as_deref());
        // A full ResourceQuota answers a create with 403 even if the name is taken. So read the object, and report the
        // 403 only if there is none.
        let refused_create = match self.write_unread(order, output).await {
            Some(Err(error)) if cached.is_none() && error.code == 403 => Some(error),
            Some(Err(error)) if error.is_race() || (cached.is_some() && matches!(error.code, 404 | 422)) => None,
            Some(result) => return self.written(result, content).await,
            None => None,
        };
        let existing = self.read().await?;
        let found = existing.as_ref().map(|existing| &existing.object);
        if let (None, Some(error)) = (found, refused_create) {
            return self.written(Err(error), content).await;
        }
        let rival_is_gone = match found.and_then(|found| change::rival(key, &found.metadata, order)) {
            Some(rival) => self.owners.is_gone(self.api, &rival).await.map_err(self.failed(None))?,
            None => false,
        };
        match (self.job.decide(existing.as_ref(), order, output, rival_is_gone)?, found) {
            (Decision::Write(write), found) => {
                if let Some(giver) = self.job.others.giver.as_ref().filter(|_| found.is_some()) {
                    self.confirm_unwanted(giver).await?;
                }
                if output.is_some_and(|output| output.bookkeeping) {
                    self.displaced = found.filter(|found| found.editor.is_some()).map(|found| found.body.clone());
                }
                if found.is_some_and(|found| marks::ties(&found.metadata, &write.metadata)) {
                    self.confirm_owner(order).await?;
                }
                self.apply(&write, found, content).await
            }
            (Decision::Keep, Some(found)) => {
                if let Some(content) = content {
                    self.learned =
                        Learned::Present(CachedCopy::new(found, Some((content.fingerprint.clone(), found.immutable))));
                }
                Ok(())
            }
            // The copy has just been deleted, and the output creates none. `Ok` would count it as delivered.
            (Decision::Keep, None) if content.is_some() => Err(Trouble::default()),
            (Decision::Keep | Decision::Yield, _) => Ok(()),
            (Decision::Wait, _) => Err(Trouble { retry_after: Some(Duration::from_secs(1)), ..Trouble::default() }),
        }
    }

    /// The fast path: one create or update based on the cache, with no read first. If the cache is stale, the API
    /// server refuses it. `None` if the fast path does not apply, and nothing was sent.
    async fn write_unread(&mut self, order: &Order, output: Option<&Output>) -> Option<Result<Stored, ApiError>> {
        let Job { key, cached, look_first, .. } = self.job;
        if order.brakes.suspended || output?.on_request || Applied::manager(order, output?).is_some() {
            return None;
        }
        let content = output?.content.as_ref()?;
        let uid = cached.as_ref().map(|copy| copy.uid.to_string()).unwrap_or_default();
        let (change, at, metadata) = match cached {
            None if !look_first => (Change::Create, None, marks::wanted(&Metadata::default(), key, order, output)),
            // A record that someone else has written may be a restored one, whose content must not be lost unread.
            Some(copy) if copy.editor.is_some() && output?.bookkeeping => return None,
            Some(copy)
                if copy.holds.is_some()
                    && !copy.abridged
                    && !copy.metadata.is_filled()
                    && order.shared_keys.is_none() =>
            {
                let metadata = marks::wanted(&copy.metadata, key, order, output);
                if claim::claim(key, &copy.metadata, order) != Claim::Own || marks::ties(&copy.metadata, &metadata) {
                    return None;
                }
                (Change::Update, Some((&*uid, copy.version)), metadata)
            }
            _ => return None,
        };
        let (body, immutable) = (&*content.body, content.immutable == Some(true));
        let put =
            Put { at, metadata: &metadata, body, immutable, applied: None, fingerprint: content.fingerprint.clone() };
        Some(self.put(Mode::Make(change), put).await)
    }

    /// Sends `write`, and records that the copy now holds `content`. `None` is for a write that changes only metadata.
    async fn apply(
        &mut self,
        write: &Write<'_>,
        existing: Option<&Object>,
        content: Option<&Content>,
    ) -> Result<(), Trouble> {
        let result = match existing.filter(|_| write.change == Change::Replace) {
            Some(existing) => self.replace(write, existing, content).await?,
            None => self.send(Mode::Make(write.change), write, existing, content).await,
        };
        if content.is_some() {
            return self.written(result, content).await;
        }
        // From the reply, since a webhook may change the data in any write.
        let Stored { object, .. } = result.map_err(self.failed(Some(&write.body)))?;
        self.learned = Learned::Present(CachedCopy::whole(&object));
        Ok(())
    }

    /// Deletes `existing`, and returns the reply to the create that follows.
    async fn replace(
        &mut self,
        write: &Write<'_>,
        existing: &Object,
        content: Option<&Content>,
    ) -> Result<Result<Stored, ApiError>, Trouble> {
        // Dry-run the create before deleting anything. The name is taken, so a valid copy is answered with 409. A full
        // ResourceQuota answers 403 first, and that stops the replacement too: after a delete, the namespace would have
        // no copy until the quota's usage is recalculated.
        match self.send(Mode::DryRun, write, None, None).await {
            Err(error) if !error.is_race() => return Err(self.failed(Some(&write.body))(error)),
            _ if existing.deleting => {}
            _ => self.delete(&existing.uid, existing.version).await?,
        }
        match self.send(Mode::Make(write.change), write, None, content).await {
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

    async fn remove(&mut self, order: &Order) -> Result<(), Trouble> {
        let key = &self.job.key;
        self.confirm_unwanted(order).await?;
        if order.shared_keys.is_none() || self.job.cached.as_ref().is_some_and(|copy| marks::is_record(&copy.metadata))
        {
            return self.delete_cached().await;
        }
        let Some(existing) = self.read_unchanged().await? else { return Ok(()) };
        match change::give_up(key, &existing, order) {
            Some(write) => self.apply(&write, Some(&existing.object), None).await,
            None => self.delete_cached().await,
        }
    }

    /// Fails if the object is no longer the one that the job was decided on.
    async fn read_unchanged(&mut self) -> Result<Option<Existing>, Trouble> {
        match self.read().await? {
            Some(it) if self.job.cached.as_ref().is_none_or(|copy| copy.version != it.object.version) => {
                Err(Trouble::default())
            }
            existing => Ok(existing),
        }
    }

    /// Fails unless the order still does not want the copy. That was decided from the watches on the owner and on
    /// Namespaces, and either may be stale, so both objects are read from the API server.
    async fn confirm_unwanted(&self, order: &Order) -> Result<(), Trouble> {
        let key = &self.job.key;
        if self.confirm_owner(order).await? != order.owner {
            return Err(Trouble::default());
        }
        if let Some(name) = key.location.namespace()
            && order.chooses_namespaces(key.kind)
            && self.owners.sees_namespaces
        {
            let live = self.read_namespace(name).await?;
            if order.output_for(key, live.as_ref(), self.job.cached.as_ref().map(|copy| &*copy.metadata)).is_some() {
                return Err(Trouble::default());
            }
        }
        Ok(())
    }

    async fn read_namespace(&self, name: &str) -> Result<Option<Namespace>, Trouble> {
        let live = read_metadata(self.api, Resource::NAMESPACES.object(&Location::Cluster, name)).await;
        Ok(live.map_err(self.failed(None))?.as_ref().map(Namespace::from))
    }

    /// As for any removal, the owner and the Namespace are read first. An owner that is gone may have retained the copy.
    async fn revoke(&mut self) -> Result<(), Trouble> {
        let Job { key, owner, .. } = self.job;
        let mut is_due =
            matches!(self.owners.fate(self.api, owner).await.map_err(self.failed(None))?, Fate::Exists { .. });
        if is_due && self.owners.sees_namespaces {
            let live = self.read_namespace(key.location.stored()).await?;
            is_due = live.is_some_and(|it| it.consent(owner.location.stored(), key.kind, &key.name) == Consent::None);
        }
        if is_due { self.delete_cached().await } else { Err(Trouble::default()) }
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
        let is_its = marks::owner_of(&self.job.key, &object.metadata).as_ref() == Some(&self.job.owner);
        match change::remark(&object, edit(&object.metadata)) {
            Decision::Write(write) if is_its => self.apply(&write, Some(&object), None).await,
            _ => Ok(()),
        }
    }

    /// Reads the owner from the API server. Fails, with no problem for status, if it is gone, being deleted, recreated
    /// or labelled for another instance.
    async fn confirm_owner(&self, order: &Order) -> Result<Identity, Trouble> {
        if order.owner.kind.dialect().is_some() {
            let live = read_metadata(self.api, order.owner.path()).await.map_err(self.failed(None))?;
            let is_unchanged =
                source_hash(order.owner.kind, live.as_ref().map(|it| &it.metadata)) == order.owner.fields_hash;
            return is_unchanged.then(|| order.owner.clone()).ok_or_else(Trouble::default);
        }
        let live = read_owner(self.api, &order.owner).await.map_err(self.failed(None))?;
        let live = live.filter(|live| !live.header.deleting).map(|live| live.owner);
        live.filter(|live| (&live.uid, &live.instance) == (&order.owner.uid, &order.owner.instance))
            .ok_or_else(Trouble::default)
    }

    async fn read(&mut self) -> Result<Option<Existing>, Trouble> {
        let path = self.job.resource.object(&self.job.key.location, &self.job.key.name);
        let raw: Option<Box<serde_json::value::RawValue>> = self.api.get(path).await.map_err(self.failed(None))?;
        let Some(raw) = raw else {
            (self.learned, self.before) = (Learned::Absent, None);
            return Ok(None);
        };
        let object: Object = requests::parse(raw.get().as_bytes()).map_err(self.failed(None))?;
        let mut managed_fields = Value::Null;
        if let Task::Write(order, _) | Task::Remove(order) = &self.job.task
            && order.needs_managed_fields()
        {
            let mut whole: Value = requests::parse(raw.get().as_bytes()).map_err(self.failed(None))?;
            managed_fields = whole["metadata"]["managedFields"].take();
            self.manages_keys = applied::killick_manages_keys(&managed_fields);
        }
        self.learned = Learned::Present(self.before.insert(CachedCopy::whole(&object)).clone());
        Ok(Some(Existing { object, managed_fields }))
    }

    /// Updates `existing`, or with none creates.
    async fn send(
        &mut self,
        mode: Mode,
        write: &Write<'_>,
        existing: Option<&Object>,
        content: Option<&Content>,
    ) -> Result<Stored, ApiError> {
        let (key, output) = (&self.job.key, self.job.output().filter(|_| content.is_some()));
        let applied = match (&self.job.task, output) {
            (Task::Write(order, _), Some(output)) => Applied::of(key, write, existing, order, &output),
            _ => None,
        };
        let hands_over = applied.is_some() && existing.is_some() && self.manages_keys;
        let may_leave_more = applied.is_some() && existing.is_some_and(|it| applied::has_more(it, write));
        let (metadata, body, fingerprint) = (&write.metadata, &*write.body, Fingerprint::of(&write.body));
        let put = |at, applied| Put {
            at,
            metadata,
            body,
            immutable: write.immutable,
            applied,
            fingerprint: fingerprint.clone(),
        };
        let at = existing.map(|object| (object.uid.as_str(), object.version));
        let mut stored = self.put(mode, put(at, applied)).await?;
        if may_leave_more && applied::has_more(&stored.object, write) {
            // An update that only removes gives its field manager no field.
            let at = Some((stored.object.uid.as_str(), stored.object.version));
            stored = self.put(mode, put(at, None)).await?;
        }
        if hands_over {
            let path = self.job.resource.object(&key.location, &key.name);
            stored.object.version = applied::drop_killicks_entry(self.api, path, stored.object.version).await?;
        }
        Ok(stored)
    }

    async fn put(&mut self, mode: Mode, put: Put<'_>) -> Result<Stored, ApiError> {
        let (Job { key, resource, .. }, Put { at, metadata, body, immutable, applied, fingerprint }) = (self.job, put);
        let dialect = self.job.owner.dialect().filter(|_| matches!(self.job.task, Task::Write(_, Some(_))));
        let stamped = dialect.map(|dialect| marks::stamped(metadata, dialect, Timestamp::now()));
        let metadata = stamped.as_ref().unwrap_or(metadata);
        let query = Query::default()
            .with("fieldManager", applied.as_ref().map_or(KILLICK, |it| it.manager))
            .with("dryRun", if mode == Mode::DryRun { "All" } else { "" });
        let path = resource.object(&key.location, &key.name);
        let whole = |method, path: &str| {
            let encoded = wire::request(&resource.api_version, key, at, metadata, body, immutable);
            Request::new(method, query.on(path)).body(PROTOBUF, encoded)
        };
        let request = match (applied, at) {
            (Some(Applied { configuration, .. }), _) => {
                Request::new(Method::PATCH, query.clone().with("force", "true").on(&path))
                    .body("application/apply-patch+yaml", configuration.to_string())
            }
            (None, Some(_)) => whole(Method::PUT, &path),
            (None, None) => whole(Method::POST, &resource.collection(&key.location.extent())),
        };
        self.is_update = at.is_some();
        // With its data, since nothing else shows that a mutating webhook has changed that.
        let mut object = protobuf::whole(key.kind, self.api.reply_to(&request.accept(PROTOBUF)).await?)?;
        // The version stays where a webhook has turned the update back into what was there.
        if let Mode::Make(change) = mode
            && at.is_none_or(|(_, version)| version != object.version)
        {
            self.change = Some((change, Some(fingerprint)));
        }
        object.editor = None;
        Ok(Stored { is_altered: object.body != *body, object })
    }

    /// Takes the reply to a write of `content`, and fails if a webhook has altered what was written.
    async fn written(&mut self, result: Result<Stored, ApiError>, content: Option<&Content>) -> Result<(), Trouble> {
        let Job { key, task, .. } = self.job;
        let Stored { object, is_altered } = result.map_err(self.failed(content.map(|content| &*content.body)))?;
        let (Some(content), Task::Write(order, Some(index))) = (content, task) else { return Ok(()) };
        let held = if is_altered { Fingerprint::of(&object.body) } else { content.fingerprint.clone() };
        self.learned = Learned::Present(CachedCopy::new(&object, Some((held, content.immutable.unwrap_or_default()))));
        let what = if is_altered {
            "data"
        } else if marks::wanted(&object.metadata, key, order, Some(&order.outputs[*index])) != object.metadata {
            "labels or annotations"
        } else {
            return Ok(());
        };
        let message = format!("{key}: a mutating webhook or policy changes the {what} that killick sets. Exempt it");
        Err(Problem::new(reasons::TARGET_ALTERED, message).into())
    }

    /// Every removal ends here, which is what keeps a placeholder from ever being deleted.
    async fn delete_cached(&mut self) -> Result<(), Trouble> {
        let Job { key, owner, cached, .. } = self.job;
        match cached {
            Some(copy) if marks::is_the_receivers(key, &copy.metadata) => {
                let Some(Existing { object, .. }) = self.read_unchanged().await? else { return Ok(()) };
                self.apply(&placeholder::take_back(key, &object, owner), Some(&object), None).await
            }
            Some(copy) => self.delete(&copy.uid.to_string(), copy.version).await,
            None => Ok(()),
        }
    }

    /// The resourceVersion is a precondition as well as the UID: if someone has just removed killick's marks, the
    /// object is theirs and must not be deleted.
    async fn delete(&mut self, uid: &str, version: u64) -> Result<(), Trouble> {
        let options = json!({"preconditions": {"uid": uid, "resourceVersion": version.to_string()}});
        let path = self.job.resource.object(&self.job.key.location, &self.job.key.name);
        let request = Request::new(Method::DELETE, path).json(&options);
        let deleted = self.api.find::<serde::de::IgnoredAny>(request).await.map_err(self.failed(None))?;
        (self.learned, self.change) = (Learned::Absent, deleted.map(|_| (Change::Remove, None)));
        Ok(())
    }

    /// Turns a request's error into a `Trouble`. A 409 from a lost race is not reported in status: the watch event for
    /// the other write is on its way, and queues a new job.
    fn failed<'a>(&self, sent: Option<&'a Body>) -> impl Fn(ApiError) -> Trouble + use<'a, 'job> {
        let (job, sees_namespaces) = (self.job, self.owners.sees_namespaces);
        let sent = sent.map_or(Sent::Nothing, if self.is_update { Sent::Change } else { Sent::New });
        // Where Namespaces are watched, the ledger is about to hear of a terminating one, and then skips it.
        let is_overtaken =
            move |error: &ApiError| error.is_race() || (sees_namespaces && error.is_namespace_terminating());
        move |error| {
            if is_overtaken(&error) {
                Trouble::default()
            } else {
                explain(&job.key, &job.owner, &error, sent, job.computed_metadata().as_deref())
            }
        }
    }
}
