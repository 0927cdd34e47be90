//! The cluster as the caller's rights show it. Each Secret and ConfigMap is read once, so that all plans see the same.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use killick_api::{labels, reasons};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::OnceCell;

use super::access::{Access, allowed};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, JSON, METADATA_LIST};
use crate::deliver::compact::{Compact, Compactor};
use crate::deliver::{Availability, marks};
use crate::engine::trust_bundle_api;
use crate::model::location::Extent;
use crate::model::locked::Locked;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Object};
use crate::model::problem::Problem;
use crate::model::request::{Request, pushed_from};
use crate::model::resource::Resource;

const PAGE: usize = 500;
/// After this many reads of objects of one name, the others of that name are listed.
const SINGLE_READS: usize = 8;

pub(crate) struct Snapshot {
    pub(crate) access: Access,
    state: Locked<State>,
    trust_bundles: OnceCell<Availability>,
    namespaces: OnceCell<Option<Vec<Namespace>>>,
}

#[derive(Default)]
struct State {
    objects: BTreeMap<Key, Option<Compact>>,
    compactor: Compactor,
    names: HashMap<(DataKind, Arc<str>), Known>,
    /// The kinds all of whose copies have been listed.
    listed: BTreeSet<DataKind>,
    /// The kinds all of whose placeholders have been read.
    surveyed: BTreeSet<DataKind>,
    /// The lists that the caller may not make.
    forbidden: BTreeSet<String>,
}

/// What is known of all objects of one kind and name.
#[derive(Clone, Copy)]
enum Known {
    ReadSingly(usize),
    Listed,
    Forbidden,
}

impl Snapshot {
    pub(crate) fn new(access: &Access) -> Self {
        let (state, trust_bundles, namespaces) = Default::default();
        Self { access: access.clone(), state, trust_bundles, namespaces }
    }

    pub(crate) async fn availability(&self, kind: DataKind) -> Result<Availability, ApiError> {
        match kind {
            DataKind::ClusterTrustBundle => {
                self.trust_bundles.get_or_try_init(|| trust_bundle_api::discover(&self.access.api)).await.cloned()
            }
            _ => Ok(Ok(Resource::new("v1", kind.plural()))),
        }
    }

    /// `None` if the caller may not list them.
    pub(crate) async fn namespaces(&self) -> Result<Option<&[Namespace]>, ApiError> {
        let list = async || {
            let (path, mut all) = (Resource::NAMESPACES.collection(&Extent::Everywhere), Vec::new());
            let mut each = |item: &[u8]| all.extend(requests::parse::<Object>(item).as_ref().map(Namespace::from));
            let listed = self.access.api.list(&path, &Query::default(), METADATA_LIST, PAGE, &mut each).await;
            Ok::<_, ApiError>(self.allowed(listed, "namespaces")?.map(|_| all))
        };
        Ok(self.namespaces.get_or_try_init(list).await?.as_deref())
    }

    /// `None`, and a note in [`Self::forbidden`], if RBAC has refused the list of `plural`.
    pub(crate) fn allowed<T>(&self, listed: Result<T, ApiError>, plural: &str) -> Result<Option<T>, ApiError> {
        let listed = allowed(listed)?;
        self.state.lock().forbidden.extend(listed.is_none().then(|| format!("{plural} across the cluster")));
        Ok(listed)
    }

    pub(crate) fn forbidden(&self) -> BTreeSet<String> {
        self.state.lock().forbidden.clone()
    }

    /// Reads the copies of every owner. Returns false if the caller may not.
    pub(crate) async fn list_copies(&self, kind: DataKind, extent: &Extent) -> Result<bool, ApiError> {
        for selector in marks::copy_selectors() {
            if self.allowed(self.list(kind, extent, &Query::labels(&selector)).await, kind.plural())?.is_none() {
                return Ok(false);
            }
        }
        self.state.lock().listed.extend((*extent == Extent::Everywhere).then_some(kind));
        Ok(true)
    }

    /// Reads every placeholder, filled or not, and every copy that reflector has pushed, if the caller may.
    pub(crate) async fn list_placeholders(&self, kind: DataKind) -> Result<(), ApiError> {
        let (is_new, has_copies) = {
            let mut state = self.state.lock();
            (state.surveyed.insert(kind), state.listed.contains(&kind))
        };
        if !is_new || !(has_copies || self.list_copies(kind, &Extent::Everywhere).await?) {
            return Ok(());
        }
        let mut keys = Vec::new();
        let mut each = |item: &[u8]| {
            let Ok(object) = requests::parse::<Object>(item) else { return };
            let key = object.key(kind);
            keys.extend(
                (Request::of(&key, &object.metadata).is_some() || pushed_from(&key, &object.metadata).is_some())
                    .then_some(key),
            );
        };
        let (path, unmarked) =
            (Resource::new("v1", kind.plural()).collection(&Extent::Everywhere), format!("!{}", labels::MANAGED));
        self.access.api.list(&path, &Query::labels(&unmarked), METADATA_LIST, PAGE, &mut each).await?;
        futures::stream::iter(&keys)
            .map(|key| self.get(key))
            .buffer_unordered(SINGLE_READS)
            .try_collect::<Vec<_>>()
            .await
            .map(drop)
    }

    /// Reads every object of this name, if the caller may.
    pub(crate) async fn list_named(&self, kind: DataKind, name: &Arc<str>) -> Result<(), ApiError> {
        let has_copies = self.state.lock().listed.contains(&kind);
        let others =
            if has_copies { format!("{}!={}", labels::MANAGED, labels::MANAGED_OBJECT) } else { String::new() };
        let query = Query::labels(&others).with("fieldSelector", &Query::name_field(name));
        let known = self.allowed(self.list(kind, &Extent::Everywhere, &query).await, kind.plural())?;
        self.state.lock().names.insert((kind, name.clone()), known.map_or(Known::Forbidden, |()| Known::Listed));
        Ok(())
    }

    async fn list(&self, kind: DataKind, extent: &Extent, query: &Query) -> Result<(), ApiError> {
        let Ok(resource) = self.availability(kind).await? else { return Ok(()) };
        let mut each = |item: &[u8]| self.keep(kind, item);
        self.access.api.list(&resource.collection(extent), query, JSON, PAGE, &mut each).await.map(drop)
    }

    /// Takes an object that was just read, unless one was read there before.
    pub(crate) fn keep(&self, kind: DataKind, json: &[u8]) {
        if let Ok(object) = requests::parse(json) {
            self.keep_with(kind, object, || managed_fields(json));
        }
    }

    /// The same, where who wrote which key is not known.
    pub(crate) fn keep_object(&self, kind: DataKind, object: Object) {
        self.keep_with(kind, object, || None);
    }

    fn keep_with(&self, kind: DataKind, object: Object, managed_fields: impl FnOnce() -> Option<Box<RawValue>>) {
        let (key, mut state) = (object.key(kind), self.state.lock());
        if !state.objects.contains_key(&key) {
            let object = state.compactor.compact(&key, object, managed_fields);
            state.objects.insert(key, Some(object));
        }
    }

    /// Takes that there is no object at `key`, unless one was read there before.
    pub(crate) fn keep_absence(&self, key: &Key) {
        self.state.lock().objects.entry(key.clone()).or_default();
    }

    /// The object, if it has been read.
    pub(crate) fn known(&self, key: &Key) -> Option<Compact> {
        self.state.lock().objects.get(key).cloned().flatten()
    }

    pub(crate) async fn get(&self, key: &Key) -> Result<Option<Compact>, ApiError> {
        if let Some(known) = self.state.lock().objects.get(key) {
            return Ok(known.clone());
        }
        if let Ok(resource) = self.availability(key.kind).await? {
            let found: Option<Box<RawValue>> = self.access.api.get(resource.object(&key.location, &key.name)).await?;
            found.iter().for_each(|json| self.keep(key.kind, json.get().as_bytes()));
        }
        Ok(self.state.lock().objects.entry(key.clone()).or_default().clone())
    }

    /// Like [`Self::get`], for one of many objects of the same name.
    pub(crate) async fn target(&self, key: &Key) -> Result<Option<Compact>, Problem> {
        let unread = |why: &dyn std::fmt::Display| Problem::new(reasons::NOT_CHECKED, format!("{key}: {why}"));
        loop {
            let known = {
                let mut state = self.state.lock();
                if let Some(object) = state.objects.get(key) {
                    return Ok(object.clone());
                }
                let known = state.names.entry((key.kind, key.name.clone())).or_insert(Known::ReadSingly(0));
                if let Known::ReadSingly(count) = known {
                    *count += 1;
                }
                *known
            };
            match known {
                Known::ReadSingly(..=SINGLE_READS) => return self.get(key).await.map_err(|error| unread(&error)),
                Known::ReadSingly(_) => self.list_named(key.kind, &key.name).await.map_err(|error| unread(&error))?,
                Known::Listed => return Ok(None),
                Known::Forbidden => return Err(unread(&"you may not list its kind across the cluster")),
            }
        }
    }

    /// Calls `each` on every object that has been read.
    pub(crate) fn for_each(&self, mut each: impl FnMut(&Key, &Compact)) {
        for (key, object) in &self.state.lock().objects {
            object.iter().for_each(|object| each(key, object));
        }
    }
}

fn managed_fields(json: &[u8]) -> Option<Box<RawValue>> {
    #[derive(Deserialize)]
    struct Whole {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata {
        managed_fields: Option<Box<RawValue>>,
    }
    serde_json::from_slice::<Whole>(json).ok()?.metadata.managed_fields
}
