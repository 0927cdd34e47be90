//! The requests that put one copy right. Every write names the version that it was decided on.

use http::Method;
use jiff::Timestamp;
use killick_retry::backoff;
use serde_json::{Value, json};

use super::owners::{Owners, read_metadata, read_owner};
use super::refusal::{Sent, explain};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, ApiClient, METADATA, Request};
use crate::deliver::claim::{self, Claim};
use crate::deliver::ledger::copies::CachedCopy;
use crate::deliver::ledger::job::{Job, Learned, Outcome, Task, Trouble};
use crate::deliver::order::{Adoption, Choice, Content, Order, Output};
use crate::deliver::step::{self, Step};
use crate::deliver::{managers, marks, wire};
use crate::model::namespaces::Namespace;
use crate::model::object::{Body, Metadata, Object};
use crate::model::owner::Identity;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

pub(crate) async fn perform(job: &Job, api: &ApiClient, owners: &Owners) -> Outcome {
    let mut run = Run { job, api, owners, learned: Learned::Nothing, wrote: false, is_update: false };
    let result = match &job.task {
        Task::Write(order, output) => run.write(order, output.map(|index| &order.outputs[index])).await,
        Task::Remove(order) => run.remove(order).await,
        Task::Collect => run.collect().await,
        Task::Release => run.remark(&marks::released).await,
        Task::HandOver(instance) => run.remark(&|metadata| marks::handed_to(metadata, instance.as_deref())).await,
    };
    Outcome { learned: run.learned, result, wrote: run.wrote }
}

struct Run<'a> {
    job: &'a Job,
    api: &'a ApiClient,
    owners: &'a Owners,
    learned: Learned,
    wrote: bool,
    /// Whether the last write was an update and not a create.
    is_update: bool,
}

impl Run<'_> {
    async fn write(&mut self, order: &Order, output: Option<&Output>) -> Result<(), Trouble> {
        let Job { key, cached, look_first, .. } = self.job;
        let content = output.and_then(|output| output.content.as_deref());
        let fresh = || marks::wanted(&Metadata::default(), key, order, output);

        // The usual cases take one request and no read. The server refuses whichever guess is wrong.
        let guess = match (cached, content) {
            (None, Some(content)) if !look_first => Some(self.put(None, &fresh(), &content.encoded, false).await),
            (Some(copy), Some(content)) if copy.holds.is_some() && !copy.abridged && order.foreign.is_none() => {
                let metadata = marks::wanted(&copy.metadata, key, order, output);
                if claim::claim(key, &copy.metadata, order) == Claim::Own && !marks::ties(&copy.metadata, &metadata) {
                    Some(self.put(Some((&copy.uid, copy.version)), &metadata, &content.encoded, false).await)
                } else {
                    None
                }
            }
            _ => None,
        };
        // A quota answers 403 before the server looks whether the name is taken.
        let refused_create = match guess {
            Some(Err(error)) if cached.is_none() && error.code == 403 => Some(error),
            Some(Err(error)) if error.is_race() || (cached.is_some() && matches!(error.code, 404 | 422)) => None,
            Some(result) => return self.written(result, content),
            None => None,
        };

        let Some((existing, managed_fields)) = self.read().await? else {
            return match (content, refused_create) {
                (None, _) => Ok(()),
                (_, Some(error)) => self.written(Err(error), content),
                _ if output.is_some_and(|output| !output.creates) => Err(Trouble::default()),
                (Some(new), None) => {
                    let result = self.put(None, &fresh(), &new.encoded, false).await;
                    self.written(result, content)
                }
            };
        };
        let claim = match claim::claim(key, &existing.metadata, order) {
            Claim::Foreign(problem) => return Err(problem.into()),
            Claim::TakenBySuccessor => return Ok(()),
            Claim::AdoptIfGone(other) if !self.owners.is_gone(self.api, &other).await.map_err(self.failed(None))? => {
                let is_successor = order.successor().as_ref() == Some(&other);
                return if is_successor { Ok(()) } else { Err(claim::held_by(key, &other).into()) };
            }
            claim => claim,
        };
        let step = step::step(key, &existing, &managed_fields, &claim, order, output)?;
        if let Step::Update(metadata, _) | Step::Replace(metadata, _) = &step
            && marks::ties(&existing.metadata, metadata)
        {
            self.confirm_owner(order).await?;
        }
        self.take(step, &existing, content).await
    }

    async fn take(&mut self, step: Step, existing: &Object, content: Option<&Content>) -> Result<(), Trouble> {
        let result = match step {
            Step::Nothing => {
                self.holds(existing, content);
                return Ok(());
            }
            Step::Update(metadata, body) => {
                self.put(Some((&existing.uid, existing.version)), &metadata, &body, false).await
            }
            Step::Replace(metadata, body) => {
                let sent = content.map(|content| &content.body);
                // The name is taken, so 409 is the only answer that says the new copy is valid. A full quota says
                // nothing either way, and would leave the namespace with no copy until it is recounted.
                match self.put(None, &metadata, &body, true).await {
                    Err(error) if !error.is_race() => return Err(self.failed(sent)(error)),
                    _ if existing.deleting => {}
                    _ => self.delete(&existing.uid, existing.version).await?,
                }
                match self.put(None, &metadata, &body, false).await {
                    Err(error) if error.is_race() && !existing.metadata.finalizers.is_empty() => {
                        let message = format!(
                            "{} must be replaced, and the finalizer {} keeps the old one. Remove it",
                            self.job.key,
                            existing.metadata.finalizers.join(", ")
                        );
                        return Err(Problem::new("TargetTerminating", message).into());
                    }
                    result => result,
                }
            }
        };
        match content {
            Some(_) => self.written(result, content),
            None => {
                let object = result.map_err(self.failed(Some(&existing.body)))?;
                self.learned =
                    Learned::Present(CachedCopy::new(&object, Some((existing.body.digest(), existing.immutable))));
                Ok(())
            }
        }
    }

    /// Two watches feed the decision, and either may be behind the other. So both facts are read again.
    async fn remove(&mut self, order: &Order) -> Result<(), Trouble> {
        let key = &self.job.key;
        if self.confirm_owner(order).await? != order.owner {
            return Err(Trouble::default());
        }
        if order.chooses_namespaces(key.kind) && self.owners.may_read_namespaces {
            let path = Resource::NAMESPACES.object("", &key.namespace);
            let live = read_metadata(self.api, path).await.map_err(self.failed(None))?;
            let live = live.as_ref().map(Namespace::from);
            let wants = |output: &Output| {
                output.key(&key.namespace) == *key && output.choice(&key.namespace, live.as_ref()) == Choice::Yes
            };
            if order.outputs.iter().any(wants) {
                return Err(Trouble::default());
            }
        }
        let is_record = self.job.cached.as_ref().is_some_and(|copy| marks::is_record(&copy.metadata));
        let Some(foreign) = order.foreign.as_ref().filter(|_| !is_record) else { return self.delete_cached().await };
        let Some((existing, managed_fields)) = self.read().await? else { return Ok(()) };
        if self.job.cached.as_ref().is_none_or(|copy| copy.version != existing.version) {
            return Err(Trouble::default());
        }
        let Some(body) = foreign.leftover(&existing, &managed_fields) else { return self.delete_cached().await };
        let metadata = marks::disowned(&existing.metadata, key, &order.owner.id);
        let (at, encoded) =
            ((existing.uid.as_str(), existing.version), wire::body(key.kind, &body, existing.immutable));
        self.put(Some(at), &metadata, &encoded, false).await.map_err(self.failed(Some(&body)))?;
        // It is no copy any more.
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

    async fn remark(&mut self, change: &(dyn Fn(&Metadata) -> Metadata + Sync)) -> Result<(), Trouble> {
        match self.read().await? {
            Some((existing, _))
                if marks::owner_of(&existing.name, &existing.metadata).as_ref() == Some(&self.job.owner) =>
            {
                self.take(step::remark(&self.job.key, &existing, change(&existing.metadata)), &existing, None).await
            }
            _ => Ok(()),
        }
    }

    /// Fails quietly unless the owner is still there, and still this instance's.
    async fn confirm_owner(&self, order: &Order) -> Result<Identity, Trouble> {
        let live = read_owner(self.api, &order.owner).await.map_err(self.failed(None))?;
        let live = live.filter(|live| !live.header.deleting).map(|live| live.owner);
        live.filter(|live| (&live.uid, &live.instance) == (&order.owner.uid, &order.owner.instance))
            .ok_or_else(Trouble::default)
    }

    async fn read(&mut self) -> Result<Option<(Object, Value)>, Trouble> {
        let path = self.job.resource.object(&self.job.key.namespace, &self.job.key.name);
        let raw: Option<Box<serde_json::value::RawValue>> = self.api.get(path).await.map_err(self.failed(None))?;
        let Some(raw) = raw else {
            self.learned = Learned::Absent;
            return Ok(None);
        };
        let object: Object = requests::parse(raw.get().as_bytes()).map_err(self.failed(None))?;
        let mut managed_fields = Value::Null;
        if let Task::Write(order, _) | Task::Remove(order) = &self.job.task
            && (order.foreign.is_some() || order.adoption == Adoption::OfPredecessor)
        {
            let mut whole: Value = requests::parse(raw.get().as_bytes()).map_err(self.failed(None))?;
            managed_fields = whole["metadata"]["managedFields"].take();
        }
        self.learned = Learned::Present(CachedCopy::new(&object, Some((object.body.digest(), object.immutable))));
        Ok(Some((object, managed_fields)))
    }

    /// Updates the version `at`, or with none creates.
    async fn put(
        &mut self,
        at: Option<wire::Precondition<'_>>,
        metadata: &Metadata,
        body: &[u8],
        dry_run: bool,
    ) -> Result<Object, ApiError> {
        let Job { key, resource, .. } = self.job;
        let (method, path) = match at {
            Some(_) => (Method::PUT, resource.object(&key.namespace, &key.name)),
            None => (Method::POST, resource.collection(&key.namespace)),
        };
        let query =
            Query::default().with("fieldManager", managers::KILLICK).with("dryRun", if dry_run { "All" } else { "" });
        let body = wire::request(&resource.api_version, key, at, metadata, body);
        let request = Request::new(method, query.on(&path)).accept(METADATA).body(wire::PROTOBUF, body);
        let result = self.api.send(&request).await;
        self.wrote |= result.is_ok() && !dry_run;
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
                Err(Problem::new("TargetAltered", format!("{}: {message}", self.job.key)).into())
            }
            _ => Ok(()),
        }
    }

    /// Records that this version counts as holding `content`.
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

    /// The version is a precondition too: whoever has just taken killick's marks off has made the object theirs.
    async fn delete(&mut self, uid: &str, version: u64) -> Result<(), Trouble> {
        let options = json!({"preconditions": {"uid": uid, "resourceVersion": version.to_string()}});
        let path = self.job.resource.object(&self.job.key.namespace, &self.job.key.name);
        let request = Request::new(Method::DELETE, path).json(&options);
        self.api.find::<serde::de::IgnoredAny>(request).await.map_err(self.failed(None))?;
        (self.learned, self.wrote) = (Learned::Absent, true);
        Ok(())
    }

    /// A lost race is no failure to report: the event of the other write is on its way, and brings a new job.
    fn failed<'a>(&self, sent: Option<&'a Body>) -> impl Fn(ApiError) -> Trouble + use<'a> {
        let key = self.job.key.clone();
        let sent = sent.map_or(Sent::Nothing, if self.is_update { Sent::Change } else { Sent::New });
        move |error| if error.is_race() { Trouble::default() } else { explain(&key, &error, sent) }
    }
}
