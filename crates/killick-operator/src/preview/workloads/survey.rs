//! Finds the workloads that have opted in to restarts, and the leader that serves each.

use std::collections::{BTreeMap, BTreeSet};

use killick_api::annotations::RESTART_RECORD;
use killick_api::labels::INSTANCE;
use killick_api::selector::{self, LabelSelector};
use serde::Deserialize;
use serde_json::Value;

use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, JSON, METADATA, Request};
use crate::engine::announcement::Announcement;
use crate::engine::standings::Standings;
use crate::kinds::restart::reader::Reader;
use crate::kinds::restart::record::{Record, Restart};
use crate::kinds::restart::wish::Wish;
use crate::model::json::{text, version};
use crate::model::location::{Extent, Location};
use crate::model::object::Object;
use crate::model::resource::Resource;
use crate::model::workload::{WorkloadId, WorkloadKind};
use crate::preview::forecast::access::{Access, PreviewError, allowed};
use crate::preview::forecast::operators::leases;
use crate::registry::restart_reader;
use crate::settings::ReloaderOptions;

pub(crate) struct Workload {
    pub(crate) id: WorkloadId,
    pub(crate) uid: String,
    pub(super) version: u64,
    instance: Option<String>,
    pub(crate) wish: Wish,
    /// What read the wish. `None` if no operator serves the annotation.
    pub(crate) reader: Option<Reader>,
    pub(super) rollout: Option<Restart>,
    pub(super) pods: Option<LabelSelector>,
}

pub(crate) struct Survey {
    pub(super) access: Access,
    /// By instance. `None` if the caller may not list its Lease.
    leaders: BTreeMap<Option<String>, Option<Vec<Leader>>>,
    /// The flags with which every operator is taken to serve Reloader's annotations.
    assumed: Option<ReloaderOptions>,
    /// The lists that the caller may not make.
    pub(crate) forbidden: BTreeSet<String>,
}

struct Leader {
    home: String,
    announcement: Announcement,
    reader: Reader,
}

impl Survey {
    pub(crate) fn new(access: &Access, assumed: Option<ReloaderOptions>) -> Self {
        Self { access: access.clone(), leaders: BTreeMap::new(), assumed, forbidden: BTreeSet::new() }
    }

    /// Whether an operator of this instance restarts any workload.
    pub(crate) async fn is_on(&mut self, instance: Option<String>) -> Result<bool, PreviewError> {
        if !self.leaders.contains_key(&instance) {
            let leader = |lease: &Value| {
                let mut announcement = Announcement::last_on(lease)?;
                announcement.settings.reloader = announcement.settings.reloader.or(self.assumed.clone());
                let reader = restart_reader(&announcement.settings)?;
                Some(Leader { home: text(&lease["metadata"]["namespace"]).to_owned(), announcement, reader })
            };
            let leases = allowed(leases(&self.access, instance.as_deref()).await)?;
            self.leaders.insert(instance.clone(), leases.map(|all| all.iter().filter_map(leader).collect()));
        }
        Ok(self.leaders[&instance].as_ref().is_some_and(|all| !all.is_empty()))
    }

    /// Reads the Leases again.
    pub(super) async fn refresh(&mut self) -> Result<(), PreviewError> {
        for instance in std::mem::take(&mut self.leaders).into_keys() {
            self.is_on(instance).await?;
        }
        Ok(())
    }

    pub(crate) async fn list(&mut self, extent: &Extent) -> Result<Vec<Workload>, PreviewError> {
        let mut workloads = Vec::new();
        for kind in WorkloadKind::ALL {
            let (resource, mut items) = (kind.resource(), Vec::new());
            let mut each = |item: &[u8]| items.push(item.to_vec());
            match self.access.api.list(&resource.collection(extent), &Query::default(), JSON, 500, &mut each).await {
                Err(error) if error.code == 404 => {}
                // RBAC refuses a kind that is not installed, too.
                Err(error) if error.code == 403 && !self.is_installed(kind).await? => {}
                listed => self.forbidden.extend(allowed(listed)?.is_none().then(|| match extent {
                    Extent::Everywhere => format!("{} across the cluster", resource.plural),
                    Extent::Namespace(name) => format!("{} in {name}", resource.plural),
                })),
            }
            for manifest in items.into_iter().filter_map(|json| requests::parse(&json).ok()) {
                workloads.extend(self.take(kind, &manifest).await?);
            }
        }
        Ok(workloads)
    }

    /// `None` if the workload has not opted in.
    pub(super) async fn take(
        &mut self,
        kind: WorkloadKind,
        manifest: &Value,
    ) -> Result<Option<Workload>, PreviewError> {
        let (id, metadata) = (WorkloadId::of(kind, manifest), &manifest["metadata"]);
        let instance = metadata["labels"][INSTANCE].as_str().map(str::to_owned);
        self.is_on(instance.clone()).await?;
        let served =
            self.leader(&instance, &id)?.and_then(|it| Some((it.reader.wish(&id, manifest)?, Some(it.reader.clone()))));
        let unserved = || Some((Reader { is_native: true, ..Reader::default() }.wish(&id, manifest)?, None));
        let Some((wish, reader)) = served.or_else(unserved).filter(|_| metadata["deletionTimestamp"].is_null()) else {
            return Ok(None);
        };
        if let Some(wanted) =
            reader.as_ref().and_then(|it| it.drop_in.as_ref()?.namespaces()).filter(|_| wish.is_drop_in)
        {
            let namespace = self.metadata(&Resource::NAMESPACES, &Location::Cluster, &id.namespace).await;
            if allowed(namespace)?.flatten().is_some_and(|it| !selector::matches(&wanted, &it.metadata.labels)) {
                return Ok(None);
            }
        }
        let rollout = Record::unchecked(text(&metadata["annotations"][RESTART_RECORD])).and_then(|it| it.rollout);
        let (uid, pods) =
            (text(&metadata["uid"]).to_owned(), LabelSelector::deserialize(&manifest["spec"]["selector"]).ok());
        Ok(Some(Workload { id, uid, version: version(manifest), instance, wish, reader, rollout, pods }))
    }

    /// What its leader says now. `None` while that has yet to list the workloads.
    pub(crate) fn standings(&self, workload: &Workload) -> Option<&Standings> {
        self.leader(&workload.instance, &workload.id).ok()??.announcement.restarts.as_ref()
    }

    pub(super) fn hides_lease(&self, workload: &Workload) -> bool {
        self.leaders.get(&workload.instance).is_some_and(Option::is_none)
    }

    pub(super) async fn metadata(
        &self,
        resource: &Resource,
        location: &Location,
        name: &str,
    ) -> Result<Option<Object>, ApiError> {
        self.access.api.find(Request::new(http::Method::GET, resource.object(location, name)).accept(METADATA)).await
    }

    fn leader(&self, instance: &Option<String>, id: &WorkloadId) -> Result<Option<&Leader>, PreviewError> {
        let covers = |it: &&Leader| {
            let only = &it.announcement.settings.namespaces;
            only.is_empty() || only.contains_key(&*id.namespace)
        };
        let mut serving = self.leaders.get(instance).into_iter().flatten().flatten().filter(covers);
        match (serving.next(), serving.next()) {
            (Some(a), Some(b)) => Err(PreviewError::of_rivals([&a.home, &b.home], id)),
            (leader, _) => Ok(leader),
        }
    }

    async fn is_installed(&self, kind: WorkloadKind) -> Result<bool, ApiError> {
        let list: Option<Value> = self.access.api.get(format!("/apis/{}", kind.api_version())).await?;
        Ok(list
            .is_some_and(|it| crate::model::json::items(&it["resources"]).iter().any(|it| it["kind"] == kind.name())))
    }
}
