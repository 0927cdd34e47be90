//! The watches that all controllers share, and where their events go.

use std::collections::HashSet;
use std::sync::Arc;

use killick_api::syntax::is_object_name;
use killick_api::{labels, reasons};
use tokio_util::sync::CancellationToken;

use super::surveys::Duty;
use super::term::Term;
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests;
use crate::client::watch::{Detail, Event, Sink, Watch};
use crate::deliver::{Availability, AwaitedList, List, Seal, Sighting, marks};
use crate::model::location::Extent;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Object};
use crate::model::problem::Problem;
use crate::model::protobuf;
use crate::model::resource::Resource;

/// Looks for objects with some annotation among all Secrets and ConfigMaps. It hears of each after the ledger has.
pub(crate) trait Finder: Send + Sync {
    fn begin_list(&self, _kind: DataKind) {}

    fn see(&self, key: &Key, object: &Object, exists: bool);

    fn end_list(&self, kind: DataKind);
}

/// Follows the Secrets or the ConfigMaps in `extent`.
pub(crate) fn objects(
    term: Arc<Term>,
    kind: DataKind,
    extent: Extent,
    finders: Vec<Arc<dyn Finder>>,
) -> impl Future<Output = ()> {
    let resource = Resource::new("v1", kind.plural());
    let health = term.replica.health.of_watch(&resource.collection(&extent));
    let mut duty = Some(term.surveys.of(kind).enlist());
    async move {
        let mut seals = term.replica.inherited_seals.lock().clone();
        seals.retain(|it| it.kind == kind.name() && is_object_name(&it.name) && extent == Extent::Everywhere);
        let spared = seals.iter().map(|seal| seal.name.clone()).collect();
        let mut feed = Feed { finders, seals, ..Feed::new(&term, kind, &extent, Ok(resource.clone())) };
        let mut watch = feed.watch(&resource).sparing(spared);
        loop {
            let following = async {
                match feed.list_sealed(&mut watch).await {
                    // The watch meets a 403 again, and reports it on the Lease.
                    Err(error) if error.code != 403 => error,
                    _ => watch.follow(&term.replica.api, &health, &mut |event| feed.take(event)).await,
                }
            };
            let error = tokio::select! {
                biased;
                () = term.surveys.of(kind).wanted.cancelled(), if duty.is_some() => {
                    watch.survey(Query::labels(&format!("{}!={}", labels::MANAGED, labels::MANAGED_OBJECT)));
                    feed.duty = duty.take();
                    continue;
                }
                error = following => error,
            };
            // With `--namespaces`, deleting a namespace deletes the operator's Role there, and the watch gets 403. That
            // must not make the whole operator unhealthy.
            if let (403, Extent::Namespace(namespace)) = (error.code, &extent) {
                feed.lose_access(namespace);
                watch.await_return(&health).await;
            } else {
                watch.recover(&error, &health).await;
            }
        }
    }
}

/// Routes the events of one watch to its users: the ledger, which caches the copies, the triggers, which wake the owners
/// that read the object, and the finders.
pub(crate) struct Feed<'a> {
    term: &'a Term,
    kind: DataKind,
    extent: &'a Extent,
    availability: Availability,
    listed: HashSet<Key>,
    /// The last leader's, until the first list is complete.
    seals: Vec<Seal>,
    has_access: bool,
    awaited: Option<AwaitedList>,
    /// Set until a list with the survey has ended.
    duty: Option<Duty>,
    finders: Vec<Arc<dyn Finder>>,
}

impl<'a> Feed<'a> {
    pub(crate) fn new(term: &'a Term, kind: DataKind, extent: &'a Extent, availability: Availability) -> Self {
        let awaited = Some(term.deliverer.await_list(List::Copies(kind)));
        Self {
            term,
            kind,
            extent,
            availability,
            listed: HashSet::new(),
            seals: Vec::new(),
            has_access: true,
            awaited,
            duty: None,
            finders: Vec::new(),
        }
    }

    /// Lists only this instance's copies, but watches every object, since any may be a source. The first list includes
    /// the data, because metadata cannot show whether a copy was edited while killick was not watching. Only a
    /// [`Seal`] can.
    pub(crate) fn watch(&self, resource: &Resource) -> Watch {
        let instance = marks::instance_selector(self.term.replica.settings.instance());
        let copies = marks::copy_selectors().map(|selector| Query::labels(&format!("{selector},{instance}")));
        Watch::new(resource.collection(self.extent), Query::default(), Detail::WholeOnce).listing_only(copies)
    }

    /// Makes the first list, if there are seals.
    async fn list_sealed(&mut self, watch: &mut Watch) -> Result<(), ApiError> {
        let Term { replica, deliverer, .. } = self.term;
        if self.seals.is_empty() {
            return Ok(());
        }
        // Delivery starts at `Complete`, so that is held back.
        let mut take = |event: Event<'_>| {
            if !matches!(event, Event::Complete) {
                self.take(event);
            }
        };
        watch.list(&replica.api, &mut take).await?;
        for seal in &self.seals {
            deliverer.fill_from_seal(&replica.api, self.kind, seal).await;
        }
        self.take(Event::Complete);
        Ok(())
    }

    fn lose_access(&mut self, namespace: &str) {
        self.duty = None;
        if std::mem::replace(&mut self.has_access, false) {
            let message = format!(
                "the operator may not list {} in {namespace}. Create the namespace and upgrade the chart, or take it off --namespaces",
                self.kind.plural(),
            );
            tracing::warn!("{message}");
            let problem = Problem::new(reasons::TARGET_FORBIDDEN, message);
            self.term.deliverer.complete_list(self.kind, self.extent, Err(problem), &HashSet::new());
            self.awaited = None;
        }
    }

    pub(crate) fn take(&mut self, event: Event<'_>) {
        let (deliverer, triggers) = (&self.term.deliverer, &self.term.inputs.triggers);
        let decode = |bytes| passing_over(protobuf::metadata(bytes).map_err(ApiError::from), self.kind.name());
        let (object, sighting) = match event {
            Event::Listing => {
                self.finders.iter().for_each(|finder| finder.begin_list(self.kind));
                return self.listed.clear();
            }
            Event::Complete => {
                // Fire first: `complete_list` unblocks readers that need no wake-up.
                triggers.fire_all(self.kind, self.extent);
                let listed = std::mem::take(&mut self.listed);
                deliverer.complete_list(self.kind, self.extent, self.availability.clone(), &listed);
                self.finders.iter().for_each(|finder| finder.end_list(self.kind));
                (self.seals, self.has_access, self.awaited, self.duty) = (Vec::new(), true, None, None);
                return;
            }
            Event::Listed { json, has_data } => {
                (parse(json, self.kind.name()), if has_data { Sighting::ListedWhole } else { Sighting::Listed })
            }
            Event::Changed(bytes) => (decode(bytes), Sighting::Changed),
            Event::Deleted(bytes) => (decode(bytes), Sighting::Deleted),
        };
        let Some(object) = object else { return };
        let key = object.key(self.kind);
        let cached = deliverer.see(&key, &object, sighting);
        self.finders.iter().for_each(|finder| finder.see(&key, &object, sighting != Sighting::Deleted));
        match event {
            Event::Listed { .. } => self.listed.extend(cached),
            _ => triggers.fire(&key, &object.metadata.labels),
        }
    }
}

/// Tells the ledger of namespaces, from a watch or from `--namespaces`. Cancels `listed` once all of them are known.
/// `also` gets the watch's events too.
pub(crate) fn namespaces(
    term: Arc<Term>,
    listed: CancellationToken,
    mut also: Option<Box<Sink<'static>>>,
) -> impl Future<Output = ()> {
    let path = Resource::NAMESPACES.collection(&Extent::Everywhere);
    let health = term.replica.health.of_watch(&path);
    async move {
        let Term { replica, deliverer, .. } = &*term;
        for name in &replica.settings.namespaces {
            let namespace = Namespace::declared(name, &replica.settings.senders_to(name));
            deliverer.see_namespace(&namespace.name.clone(), Some(namespace));
        }
        if !replica.settings.namespaces.is_empty() {
            return listed.cancel();
        }
        let mut names = HashSet::new();
        let mut take = |event: Event<'_>| match event {
            Event::Listing => names.clear(),
            Event::Complete => {
                deliverer.keep_namespaces(&std::mem::take(&mut names));
                listed.cancel();
            }
            Event::Listed { json, .. } | Event::Changed(json) | Event::Deleted(json) => {
                let Some(namespace) = parse(json, "Namespace").as_ref().map(Namespace::from) else { return };
                let name = namespace.name.clone();
                deliverer.see_namespace(&name, (!matches!(event, Event::Deleted(_))).then_some(namespace));
                names.extend(matches!(event, Event::Listed { .. }).then_some(name));
            }
        };
        let mut both = |event: Event<'_>| {
            take(event);
            also.iter_mut().for_each(|also| also(event));
        };
        Watch::new(path, Query::default(), Detail::Metadata).run(&replica.api, &health, &mut both).await;
    }
}

fn parse(json: &[u8], kind: &str) -> Option<Object> {
    passing_over(requests::parse(json), kind)
}

fn passing_over(read: Result<Object, ApiError>, kind: &str) -> Option<Object> {
    read.inspect_err(|error| tracing::warn!(kind, %error, "passed over an object")).ok()
}
