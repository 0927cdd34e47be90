//! Follows SecretExports and Namespaces. It wakes the imports that read one, and tells placeholders what is offered to them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use killick_api::kinds::OwnerKind;
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell, watch};
use tokio_util::sync::CancellationToken;

use super::credentials::{self, Credentials};
use super::export::{Export, selectable};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests;
use crate::client::watch::{Detail, Event, Sink, Watch};
use crate::engine::term::Term;
use crate::inputs::live::handles::offer_key;
use crate::model::json::{items, text};
use crate::model::location::{Extent, Location};
use crate::model::locked::Locked;
use crate::model::object::{DataKind, Key, Object, Strings};
use crate::model::owner::OwnerId;
use crate::model::resource::Resource;

pub(crate) const PULL_TYPE: &str = "kubernetes.io/dockerconfigjson";
pub(super) const PULL_KEY: &str = ".dockerconfigjson";

pub(crate) struct Offers {
    pub(super) term: Arc<Term>,
    /// By the Secret that each offers. Those of every instance count.
    exports: Locked<BTreeMap<Key, Arc<Offer>>>,
    /// As JSON, which takes a fraction of the memory.
    namespaces: Locked<HashMap<Arc<str>, Arc<str>>>,
    /// Cancelled once no change to an export or a Namespace can be missed.
    pub(crate) listed: CancellationToken,
    /// Tells that an export or its Secret has changed.
    pub(super) changes: watch::Sender<()>,
    /// How many watches are in the middle of a list. Exports may be missing meanwhile.
    listing: AtomicUsize,
    /// Held while a selector is evaluated, so that all placeholders together take turns with the operator's other work.
    selecting: Mutex<()>,
}

/// It is replaced when its Secret changes, so all placeholders together read each version once.
struct Offer {
    export: Export,
    /// `None` within if the Secret is absent or of another type.
    credentials: OnceCell<Option<Result<Credentials, &'static str>>>,
}

/// What a placeholder is to hold.
pub(super) struct Merged {
    pub(super) json: String,
    /// As `NAMESPACE/NAME`, sorted.
    pub(super) sources: Vec<String>,
    /// The Namespace as it was seen, if some source is offered to it by `*` or a selector.
    pub(super) relies_on: Option<Value>,
}

impl Offer {
    fn new(export: Export) -> Arc<Self> {
        Arc::new(Self { export, credentials: OnceCell::new() })
    }
}

impl Offers {
    /// The second result is for the operator's watch on Namespaces. `None` under `--namespaces`, where there is none.
    pub(crate) fn start(term: &Arc<Term>) -> (Arc<Self>, Option<Box<Sink<'static>>>) {
        let offers = Arc::new(Self {
            term: term.clone(),
            exports: Locked::default(),
            namespaces: Locked::default(),
            listed: CancellationToken::new(),
            changes: watch::Sender::default(),
            listing: AtomicUsize::new(0),
            selecting: Mutex::default(),
        });
        let mut lists = Vec::new();
        for extent in term.replica.settings.extents() {
            let (path, api) = (Resource::of(OwnerKind::SecretExport).collection(&extent), term.replica.api.clone());
            let health = term.replica.health.of_watch(&format!("{path} of every instance"));
            let (watch, mut sink) =
                (Watch::new(path, Query::default(), Detail::Whole), offers.sink(Self::see_export, &mut lists));
            term.tasks.spawn(async move { watch.absent_in(&extent).run(&api, &health, &mut *sink).await });
        }
        let sink = term.replica.settings.namespaces.is_empty().then(|| offers.sink(Self::see_namespace, &mut lists));
        let listed = offers.listed.clone();
        term.tasks.spawn(async move {
            futures::future::join_all(lists.iter().map(CancellationToken::cancelled)).await;
            listed.cancel();
        });
        (offers, sink)
    }

    /// Takes the events of one watch. `see` gets each object, or `None` for one that is gone, and returns whether that is a change.
    /// `lists` gains a token that is cancelled at the end of the first list.
    fn sink(
        self: &Arc<Self>,
        see: fn(&Self, &Key, Option<Value>) -> bool,
        lists: &mut Vec<CancellationToken>,
    ) -> Box<Sink<'static>> {
        let (offers, listed) = (self.clone(), CancellationToken::new());
        let (mut known, mut unlisted, mut is_listing) = (HashSet::new(), HashSet::new(), false);
        lists.push(listed.clone());
        let tell = move |offers: &Self, key: &Key, object| {
            if see(offers, key, object) {
                offers.term.inputs.offers.fire(key, &Strings::new());
            }
        };
        Box::new(move |event| match event {
            Event::Listing => {
                unlisted.clone_from(&known);
                offers.listing.fetch_add((!std::mem::replace(&mut is_listing, true)).into(), Ordering::Relaxed);
            }
            Event::Complete => {
                unlisted.drain().filter(|key| known.remove(key)).for_each(|key| tell(&offers, &key, None));
                offers.listing.fetch_sub(std::mem::take(&mut is_listing).into(), Ordering::Relaxed);
                listed.cancel();
            }
            Event::Listed { json, .. } | Event::Changed(json) | Event::Deleted(json) => {
                let Ok(object) = requests::parse::<Value>(json) else { return };
                let [namespace, name] = ["namespace", "name"].map(|field| text(&object["metadata"][field]));
                let (key, exists) =
                    (offer_key(&Location::from_stored(namespace), name), !matches!(event, Event::Deleted(_)));
                unlisted.remove(&key);
                known.remove(&key);
                known.extend(exists.then(|| key.clone()));
                tell(&offers, &key, exists.then_some(object));
            }
        })
    }

    fn see_namespace(&self, key: &Key, namespace: Option<Value>) -> bool {
        let Some(mut namespace) = namespace else { return self.namespaces.lock().remove(&key.name).is_some() };
        namespace["metadata"].as_object_mut().map(|metadata| metadata.remove("managedFields"));
        let json: Arc<str> = selectable(namespace["metadata"].take()).to_string().into();
        self.namespaces.lock().insert(key.name.clone(), json.clone()) != Some(json)
    }

    fn see_export(&self, key: &Key, manifest: Option<Value>) -> bool {
        let (export, mut exports) = (manifest.as_ref().and_then(Export::offered_by), self.exports.lock());
        if exports.get(key).map(|it| &it.export) == export.as_ref() {
            return false;
        }
        match export {
            Some(export) => exports.insert(key.clone(), Offer::new(export)),
            None => exports.remove(key),
        };
        self.changes.send_replace(());
        true
    }

    /// Drops the cached credentials of the Secret at `key`, or with `None` of every one.
    pub(super) fn forget_source(&self, key: Option<&Key>) {
        let mut exports = self.exports.lock();
        let offers: Vec<_> = match key {
            Some(key) => exports.get_mut(key).into_iter().collect(),
            None => exports.values_mut().collect(),
        };
        for offer in offers {
            *offer = Offer::new(offer.export.clone());
            self.changes.send_replace(());
        }
    }

    /// Whether the cluster has the kind SecretExport. If not, whatever placeholders hold must stay.
    pub(super) async fn are_possible(&self) -> Result<bool, ApiError> {
        if !self.exports.lock().is_empty() {
            return Ok(true);
        }
        let path = Resource::of(OwnerKind::SecretExport).collection(&Extent::Everywhere);
        let live: Option<Value> = self.term.replica.api.get(Query::default().with("limit", "100").on(&path)).await?;
        // The watch looks for a missing kind only now and then, and a restore may just have brought it.
        if live.iter().flat_map(|list| items(&list["items"])).any(|it| Export::offered_by(it).is_some()) {
            return Err(ApiError::unanswered("the exports are not listed yet"));
        }
        Ok(live.is_some())
    }

    /// The inner error is for the placeholder's status.
    pub(super) async fn merged(&self, namespace: &str) -> Result<Result<Merged, String>, ApiError> {
        if self.listing.load(Ordering::Relaxed) > 0 {
            return Err(ApiError::unanswered("the exports or the Namespaces are being listed"));
        }
        let json = self.namespaces.lock().get(namespace).cloned();
        let object: Value =
            requests::parse(json.ok_or_else(|| ApiError::unanswered("its Namespace is not known yet"))?.as_bytes())?;
        let (all, mut sources) = (self.exports.lock().clone(), Vec::new());
        for (key, offer) in &all {
            tokio::task::coop::consume_budget().await;
            if matches!(offer.credentials.get(), Some(None)) || !self.reaches(&offer.export, namespace, &object).await {
                continue;
            }
            match offer.credentials.get_or_try_init(|| self.read(key, &offer.export)).await? {
                Some(Ok(credentials)) => sources.push((key, &offer.export, credentials)),
                Some(Err(why)) => {
                    return Ok(Err(format!("The {PULL_KEY} of the exported {key} {why}, so nothing is changed")));
                }
                None => {}
            }
        }
        let mut names: Vec<_> = sources.iter().map(|(key, ..)| key.location.qualify(&key.name)).collect();
        names.sort();
        let relies_on = sources.iter().any(|(_, export, _)| !export.is_for(namespace)).then_some(object);
        Ok(Ok(Merged { json: credentials::merge(namespace, sources), sources: names, relies_on }))
    }

    async fn reaches(&self, export: &Export, name: &str, namespace: &Value) -> bool {
        if export.terms.is_empty() {
            return export.is_for(name) || export.matches(namespace);
        }
        let _turn = self.selecting.lock().await;
        tokio::task::yield_now().await;
        export.is_for(name) || export.matches(namespace)
    }

    async fn read(&self, key: &Key, export: &Export) -> Result<Option<Result<Credentials, &'static str>>, ApiError> {
        let api = self.term.inputs.api_for(&OwnerId::new(OwnerKind::SecretExport, &key.location, &key.name));
        let path = |resource: Resource| resource.object(&key.location, &key.name);
        let secret: Option<Object> = api.get(path(Resource::new("v1", DataKind::Secret.plural()))).await?;
        let Some(secret) = secret.filter(|it| it.body.type_or_signer == PULL_TYPE) else { return Ok(None) };
        // The watch may lag, and new data must not go where only an older offer allows it.
        let live: Option<Value> = api.get(path(Resource::of(OwnerKind::SecretExport))).await?;
        if live.as_ref().and_then(Export::offered_by).as_ref() != Some(export) {
            return Err(ApiError::unanswered("an export has just changed"));
        }
        Ok(Some(credentials::read(secret.body.get(PULL_KEY).unwrap_or_default())))
    }
}
