//! Which operator serves an owner and with which settings, going by what was last written on the Leases.

use std::collections::BTreeSet;

use killick_api::RemovalLimit;
use killick_api::kinds::OwnerKind;
use serde_json::Value;

use super::access::{Access, PreviewError, allowed};
use super::snapshot::Snapshot;
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, JSON, METADATA_LIST};
use crate::engine::announcement::{Announcement, Gap};
use crate::engine::controller::{Controller, Entry};
use crate::engine::replica::lease_name;
use crate::model::location::{Extent, Location};
use crate::model::namespaces::Namespace;
use crate::model::owner::Identity;
use crate::model::resource::Resource;
use crate::registry::Registry;
use crate::settings::Options;

const LEASES: Resource = Resource::new("coordination.k8s.io/v1", "leases");

pub(crate) struct Operator {
    pub(crate) instance: Option<String>,
    /// Its namespace. `None` if no Lease was found, and it is taken to be installed with the defaults.
    pub(crate) home: Option<Location>,
    announcement: Option<Announcement>,
    /// The drop-ins that it is taken to serve, though it does not yet.
    added: Vec<OwnerKind>,
    /// For every kind, in the table's order.
    entries: Vec<Entry>,
}

/// What a command is told beyond what the leader has published.
#[derive(Default)]
pub(crate) struct Assumed {
    /// The drop-ins to take as switched on.
    pub(crate) drop_ins: Vec<OwnerKind>,
    /// Their flags, and the default roots.
    pub(crate) options: Options,
}

pub(crate) struct Operators(pub(crate) Vec<Operator>);

/// The Leases that have this instance's name, in the namespace that the user has named or else in any.
pub(crate) async fn leases(access: &Access, instance: Option<&str>) -> Result<Vec<Value>, ApiError> {
    let extent = access.home.as_deref().map_or(Extent::Everywhere, |home| Location::within(home).extent());
    let (query, mut leases) =
        (Query::default().with("fieldSelector", &Query::name_field(&lease_name(instance))), Vec::new());
    let mut each = |item: &[u8]| leases.extend(requests::parse::<Value>(item));
    access.api.list(&LEASES.collection(&extent), &query, JSON, 500, &mut each).await?;
    Ok(leases)
}

/// The instances whose leader has last said that it serves annotated sources. They may have no other owner to be found by.
pub(crate) async fn instances(access: &Access) -> Result<BTreeSet<Option<String>>, ApiError> {
    let extent = access.home.as_deref().map_or(Extent::Everywhere, |home| Location::within(home).extent());
    let (query, mut found) =
        (Query::default().with("fieldSelector", "metadata.namespace!=kube-node-lease"), BTreeSet::new());
    let mut each = |item: &[u8]| {
        let lease: Value = requests::parse(item).unwrap_or_default();
        let serves = |it: Announcement| {
            OwnerKind::all().any(|kind| kind.dialect().is_some() && !matches!(it.gap(kind, None), Some(Gap::Off)))
        };
        let name = lease["metadata"]["name"].as_str().unwrap_or_default();
        let instance = name.split_once('-').map(|(_, instance)| instance);
        found.extend(
            (name == lease_name(instance) && Announcement::last_on(&lease).is_some_and(serves))
                .then(|| instance.map(str::to_owned)),
        );
    };
    allowed(access.api.list(&LEASES.collection(&extent), &query, METADATA_LIST, 500, &mut each).await)?;
    Ok(found)
}

impl Operators {
    pub(crate) async fn read(
        snapshot: &Snapshot,
        instances: BTreeSet<Option<String>>,
        assumed: &Assumed,
    ) -> Result<Self, PreviewError> {
        let mut all = Vec::new();
        for instance in instances {
            let listed = leases(&snapshot.access, instance.as_deref()).await;
            let mut leases = snapshot.allowed(listed, "leases.coordination.k8s.io")?.unwrap_or_default();
            if leases.is_empty() {
                leases.push(Value::Null);
            }
            all.extend(leases.iter().map(|lease| Operator::new(instance.clone(), lease, assumed)));
        }
        Ok(Self(all))
    }

    /// The position of the operator that serves the owner, if any does.
    pub(super) fn serving(&self, owner: &Identity) -> Result<Option<usize>, PreviewError> {
        let serves =
            |(_, it): &(usize, &Operator)| it.instance == owner.instance && it.serves(owner.kind, &owner.id.location);
        let serving: Vec<_> = self.0.iter().enumerate().filter(serves).collect();
        match serving[..] {
            [(_, first), (_, second), ..] => {
                let homes = [first, second].map(|it| it.home.as_ref().map_or("", Location::stored));
                Err(PreviewError::of_rivals(homes, &owner.id))
            }
            _ => Ok(serving.first().map(|(index, _)| *index)),
        }
    }

    pub(crate) fn of(&self, owner: &Identity) -> Result<Option<&Operator>, PreviewError> {
        Ok(self.serving(owner)?.map(|index| self.get(index)))
    }

    pub(crate) fn any_serves_accounts(&self) -> bool {
        self.0.iter().any(Operator::serves_accounts)
    }

    pub(crate) fn get(&self, index: usize) -> &Operator {
        &self.0[index]
    }
}

impl Operator {
    fn new(instance: Option<String>, lease: &Value, assumed: &Assumed) -> Self {
        let (home, announcement) =
            (lease["metadata"]["namespace"].as_str().map(Location::within), Announcement::last_on(lease));
        let is_off =
            |kind: &OwnerKind| announcement.as_ref().is_none_or(|it| matches!(it.gap(*kind, None), Some(Gap::Off)));
        let added: Vec<_> = assumed.drop_ins.iter().copied().filter(is_off).collect();
        let settings = announcement.as_ref().map(|it| it.settings.clone()).unwrap_or_default();
        let published = settings.options(&assumed.options);
        let to_be = Options { default_cas: published.default_cas.clone(), ..assumed.options.clone() };
        let [now, then] =
            [&published, &to_be].map(|it| Registry::new(it, home.clone(), settings.namespaces.is_empty()));
        let entries =
            OwnerKind::all().map(|kind| if added.contains(&kind) { &then } else { &now }.entry(kind)).collect();
        Self { instance, home, announcement, added, entries }
    }

    pub(super) fn serves(&self, kind: OwnerKind, location: &Location) -> bool {
        let gap = |it: &'_ Announcement| {
            matches!(it.gap(kind, location.namespace().map(|name| &**name)), Some(Gap::Off | Gap::OtherNamespaces))
        };
        self.is_added(kind) || self.announcement.as_ref().map_or(kind.is_native(), |it| !gap(it))
    }

    /// The kinds of annotated source that it serves.
    pub(crate) fn annotated_kinds(&self) -> Vec<OwnerKind> {
        OwnerKind::all().filter(|kind| kind.dialect().is_some() && self.serves(*kind, &Location::Cluster)).collect()
    }

    /// Whether it is only assumed to serve this drop-in.
    pub(crate) fn is_added(&self, kind: OwnerKind) -> bool {
        self.added.contains(&kind)
    }

    pub(crate) fn controller(&self, kind: OwnerKind) -> Box<dyn Controller> {
        (self.entries[kind as usize].controller)()
    }

    /// Whether it puts pull secrets on ServiceAccounts.
    pub(crate) fn serves_accounts(&self) -> bool {
        self.announcement.as_ref().is_some_and(|it| it.settings.service_account)
    }

    pub(super) fn removal_limit(&self) -> Option<RemovalLimit> {
        self.announcement.as_ref()?.settings.removal_limit
    }

    /// The namespaces of its `--namespaces`. `None` if it serves the whole cluster.
    pub(crate) fn declared_namespaces(&self) -> Option<Vec<Namespace>> {
        let declared = &self.announcement.as_ref()?.settings.namespaces;
        (!declared.is_empty())
            .then(|| declared.iter().map(|(name, senders)| Namespace::declared(name, senders)).collect())
    }
}
