//! Plans every owner and rehearses delivery, again and again until what one owner writes no longer changes what another
//! reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use serde_json::value::to_raw_value;

use super::access::PreviewError;
use super::layer::{Id, Layer, Read};
use super::operators::Operator;
use super::overlay::Owners;
use super::planner::{Planned, Planner, Plans};
use super::snapshot::Snapshot;
use crate::deliver::compact::{Compact, Compactor};
use crate::deliver::rehearsal::{Cluster, Rehearsal, Rehearsed};
use crate::deliver::{Order, marks};
use crate::engine::controller::Making;
use crate::inputs::files::api_version;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

/// Owners can read each other's copies in a circle, which never comes to rest.
const LONGEST_CHAIN: usize = 16;

/// One state of the cluster.
pub(crate) struct Scene<'a> {
    /// Those that exist in it.
    pub(crate) owners: &'a Owners,
    /// Those that exist now. The copies of the ones that are missing from `owners` go with them.
    pub(crate) live: &'a Owners,
    pub(crate) layer: &'a Layer,
}

pub(crate) struct Forecast {
    pub(crate) plans: Plans,
    pub(crate) rehearsed: Rehearsed,
}

/// The cluster as one operator finds it.
struct OperatorsCluster<'a> {
    scene: &'a Scene<'a>,
    snapshot: &'a Snapshot,
    operator: &'a Operator,
    /// The layer's Secrets, ConfigMaps and ClusterTrustBundles.
    given: &'a BTreeMap<Key, Option<Compact>>,
}

impl Scene<'_> {
    pub(crate) async fn forecast(&self, planner: &Planner<'_>) -> Result<Forecast, PreviewError> {
        let (mut layer, mut generators) = (self.layer.clone(), Plans::new());
        for _ in 0..LONGEST_CHAIN {
            let mut plans = planner.plan(self.owners, &layer).await?;
            // A generator reads its own Secret, so in the next round it would take its stand-ins for values.
            plans.append(&mut generators);
            generators.extend(
                plans.iter().filter(|(_, it)| it.plan.making.is_some()).map(|(id, it)| (id.clone(), it.clone())),
            );
            let forecast = Forecast { rehearsed: self.rehearse(planner, &plans).await?, plans };
            let mut next = self.layer.clone();
            next.objects.extend(forecast.written_sources());
            if std::mem::replace(&mut layer, next) == layer {
                return Ok(forecast);
            }
        }
        Err(PreviewError(format!(
            "owners read each other's copies in a circle, or in a chain of more than {LONGEST_CHAIN}"
        )))
    }

    /// Delivers these plans, with no regard to what that does to any source.
    pub(crate) async fn rehearse(&self, planner: &Planner<'_>, plans: &Plans) -> Result<Rehearsed, PreviewError> {
        let (given, mut all) = (self.given(), Rehearsed::default());
        for (index, operator) in planner.operators.0.iter().enumerate() {
            let plans: Vec<_> = plans.values().map(|it| &**it).filter(|it| it.operator == index).collect();
            let cluster = OperatorsCluster { scene: self, snapshot: planner.snapshot, operator, given: &given };
            let Rehearsed { steps, failures, written, replaced } = cluster.set_up(&plans).await?.play(&cluster).await;
            all.steps.extend(steps);
            all.failures.extend(failures);
            all.written.extend(written);
            all.replaced.extend(replaced);
        }
        for (id, Making { key, step, after, .. }) in
            plans.iter().filter_map(|(id, it)| Some((id, it.plan.making.as_deref()?)))
        {
            all.steps.entry(id.clone()).or_default().insert(key.clone(), step.clone());
            let after = Compactor::default().compact(key, after.clone(), || None);
            all.written.extend((!step.is_suspended).then(|| (key.clone(), (id.clone(), Some(after)))));
        }
        Ok(all)
    }

    fn given(&self) -> BTreeMap<Key, Option<Compact>> {
        let (files, mut compactor) = (self.layer.files(Timestamp::now()), Compactor::default());
        let compact = |key: Key| {
            let managed_fields = || to_raw_value(&files.manifest(&key)?["metadata"]["managedFields"]).ok();
            let object = files.object(&key).ok().flatten().map(|it| compactor.compact(&key, it, managed_fields));
            (key, object)
        };
        self.layer.objects.keys().filter_map(Id::key).map(compact).collect()
    }

    /// The owner of a copy that is deleted with that owner or with its namespace.
    fn collected_for(&self, key: &Key, object: &Compact) -> Option<OwnerId> {
        let owner = marks::owner_of(key, object.metadata()).filter(|_| !marks::is_record(object.metadata()))?;
        let goes_with_owner = marks::is_tied(object.metadata()) && !self.owners.contains_key(&owner);
        (self.live.contains_key(&owner) && (goes_with_owner || self.layer.deletes_namespace(key.location.stored())))
            .then_some(owner)
    }
}

impl OperatorsCluster<'_> {
    async fn set_up(&self, plans: &[&Planned]) -> Result<Rehearsal, PreviewError> {
        let mut rehearsal = Rehearsal::new(self.operator.instance.clone(), self.operator.annotated_kinds());
        let orders = plans.iter().filter_map(|it| it.plan.order.as_ref());
        let annotated = plans
            .iter()
            .filter(|it| it.object.owner.kind.dialect().is_some())
            .filter_map(|it| Some(it.named.first()?.kind));
        for kind in orders.flat_map(Order::kinds_on_request).chain(annotated).collect::<BTreeSet<_>>() {
            self.snapshot.list_placeholders(kind).await?;
        }
        let declared = self.operator.declared_namespaces();
        // Before the copies, which bring in their owners: each new namespace is shown to every owner.
        if plans.iter().any(|it| it.object.owner.kind.row().fans_out) {
            let namespaces = match declared.clone() {
                Some(declared) => declared,
                None => self.namespaces().await?,
            };
            namespaces.into_iter().for_each(|namespace| rehearsal.see_namespace(namespace));
        }
        let is_in_reach =
            |key: &Key| declared.as_ref().is_none_or(|all| all.iter().any(|it| *it.name == *key.location.stored()));
        let mut see = |key: &Key, object: &Compact| match self.scene.collected_for(key, object) {
            Some(owner) => rehearsal.collect(owner, key),
            None if is_in_reach(key) && !self.scene.layer.deletes_namespace(key.location.stored()) => {
                rehearsal.see(key, object);
            }
            None => {}
        };
        self.snapshot.for_each(|key, object| {
            if !self.given.contains_key(key) {
                see(key, object);
            }
        });
        self.given.iter().for_each(|(key, object)| object.iter().for_each(|object| see(key, object)));

        let has_bundle = plans.iter().any(|it| it.object.owner.kind.is_bundle() && it.object.owner.kind.is_native());
        for kind in DataKind::ALL.into_iter().filter(|kind| has_bundle || *kind != DataKind::ClusterTrustBundle) {
            rehearsal.complete_list(kind, self.snapshot.availability(kind).await?);
        }
        for Planned { object, plan, named, removals, .. } in plans {
            // A WebhookCertificate's Secrets are not made by delivery, but no other owner may adopt them.
            let order = plan.order.clone().filter(|_| object.owner.kind != OwnerKind::WebhookCertificate);
            rehearsal.order(&object.owner.id, order, named, removals.clone());
            if let Some(order) = plan.order.as_ref().filter(|order| order.foreign.is_some()) {
                rehearsal.mark_strays(order, &object.namespaces_with_strays(), self).await;
            }
        }
        Ok(rehearsal)
    }

    async fn namespaces(&self) -> Result<Vec<Namespace>, PreviewError> {
        let layer = self.scene.layer;
        let live = self.snapshot.namespaces().await?.unwrap_or_default().iter();
        let live = live.filter(|it| !layer.objects.contains_key(&Id::new("v1", "Namespace", "", &it.name))).cloned();
        let given = layer.objects.iter().filter(|(id, _)| id.group.is_empty() && id.kind == "Namespace");
        let given = given.filter_map(|(_, it)| Object::from_metadata(&it.as_ref()?["metadata"].to_string()).ok());
        Ok(live.chain(given.map(|object| Namespace::from(&object))).collect())
    }
}

impl Cluster for OperatorsCluster<'_> {
    async fn read(&self, key: &Key) -> Result<Option<Compact>, Problem> {
        match self.given.get(key) {
            Some(given) => Ok(given.clone()),
            None => self.snapshot.target(key).await,
        }
    }

    fn is_gone(&self, owner: &OwnerId) -> bool {
        let is_served =
            OwnerKind::of_marked(&owner.kind).is_some_and(|kind| self.operator.serves(kind, &owner.location));
        is_served && !self.scene.owners.contains_key(owner)
    }
}

impl Forecast {
    /// What owners are going to write and other owners read, as manifests.
    fn written_sources(&self) -> impl Iterator<Item = (Id, Option<serde_json::Value>)> {
        let mut by_place = HashMap::<[Option<&str>; 2], Vec<(&OwnerId, &Read)>>::new();
        for (owner, planned) in &self.plans {
            for read in &planned.reads {
                by_place.entry([read.namespace.as_deref(), read.name.as_deref()]).or_default().push((owner, read));
            }
        }
        self.rehearsed.written.iter().filter_map(move |(key, (writer, after))| {
            let id = Id::of(key);
            let places = [Some(&*id.namespace), None].into_iter().flat_map(|it| [[it, Some(&*id.name)], [it, None]]);
            let is_read = |(reader, read): &(&OwnerId, &Read)| *reader != writer && read.covers(&id);
            if !places.filter_map(|place| by_place.get(&place)).flatten().any(is_read) {
                return None;
            }
            let manifest = after.as_ref().map(|it| it.object(key).manifest(key.kind, api_version(key.kind)));
            Some((id, manifest))
        })
    }
}
