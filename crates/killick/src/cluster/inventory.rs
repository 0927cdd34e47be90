//! Lists every owner in the cluster, of killick's own kinds and the drop-ins alike, and judges the health of each.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::{Targets, labels, reasons};
use killick_operator::preview::sources::{Source, Sources, sources};
use killick_operator::{Announcement, Readiness, State};
use serde::Deserialize;
use serde_json::Value;

use super::health::Health;
use super::leaders::{Leaders, PATIENCE, time};
use super::reader::{Answer, Cluster, Collection};
use crate::output::Tone;

/// etcd's default limit is 1.5 MiB, so an object above this size leaves little or no room for a status.
const LARGEST_OWNER: usize = 1_550_000;

pub(crate) struct Owner {
    pub(crate) kind: OwnerKind,
    pub(crate) object: Value,
}

pub(crate) struct Inventory {
    pub(crate) owners: Vec<Owner>,
    /// The collections that the user may not list.
    pub(crate) forbidden: Vec<String>,
    /// Whether the cluster has any of killick's own CRDs.
    pub(crate) installed: bool,
    /// Whether the user may list none of them, not even in their own namespace.
    pub(crate) is_blind: bool,
    /// The kinds of annotated source that are served.
    pub(crate) annotated: Vec<OwnerKind>,
    /// The kinds in those collections.
    hidden: Vec<OwnerKind>,
    /// By instance.
    leaders: BTreeMap<Option<String>, Leaders>,
    now: Timestamp,
}

impl Inventory {
    /// `namespace` narrows the namespaced kinds. Without it, a user who may not list a kind across the cluster gets the
    /// objects in their context's namespace.
    pub(crate) fn read(cluster: &Cluster, namespace: Option<&str>) -> anyhow::Result<Self> {
        Self::read_with(cluster, namespace, &[])
    }

    /// With the annotated sources of `drop_ins` too, though no operator serves them yet.
    pub(crate) fn read_with(
        cluster: &Cluster,
        namespace: Option<&str>,
        drop_ins: &[OwnerKind],
    ) -> anyhow::Result<Self> {
        let (mut owners, mut forbidden, mut hidden, mut installed) = (Vec::new(), Vec::new(), Vec::new(), false);
        let mut has_listed = false;
        for kind in OwnerKind::all().filter(|kind| kind.dialect().is_none()) {
            let all =
                Collection::new(kind.row().api_version, kind.row().plural, namespace.filter(|_| kind.row().namespaced));
            let mut answer = cluster.list(&all, None, &|_| ())?;
            // The API server checks RBAC before it looks for the resource, so a kind that is not installed can give a
            // 403 too, and the drop-ins' CRDs are often absent.
            if matches!(answer, Answer::Forbidden) && (kind.is_native() || cluster.serves(&all)?) {
                forbidden.push(all.describe());
                hidden.push(kind);
            }
            if matches!(answer, Answer::Forbidden) && kind.row().namespaced && namespace.is_none() {
                answer = cluster.list(&Collection { namespace: Some(cluster.namespace()), ..all }, None, &|_| ())?;
            }
            installed |= kind.is_native() && !matches!(answer, Answer::Absent);
            if let Answer::Found(objects) = answer {
                has_listed = true;
                owners.extend(objects.into_iter().map(|object| Owner { kind, object }));
            }
        }
        let Sources { all, served: annotated, hidden: unlisted } =
            cluster.block_on(sources(&cluster.access()?, drop_ins))?;
        let all = all.into_iter().map(|Source { kind, object, .. }| Owner { kind, object });
        owners.extend(all.filter(|owner| namespace.is_none() || owner.namespace() == namespace));
        for kind in unlisted {
            let what = format!("{} across the cluster", kind.row().plural);
            forbidden.extend((!forbidden.contains(&what)).then_some(what));
            hidden.push(kind);
        }
        let mut leaders = BTreeMap::new();
        for instance in owners.iter().map(Owner::instance).collect::<BTreeSet<_>>() {
            leaders.insert(instance.map(str::to_owned), Leaders::read(cluster, instance)?);
        }
        let is_blind = !has_listed && !forbidden.is_empty();
        Ok(Self { owners, forbidden, installed, is_blind, annotated, hidden, leaders, now: Timestamp::now() })
    }

    /// The owners as the API server gave them.
    pub(crate) fn objects(&self) -> Vec<Value> {
        self.owners.iter().map(|owner| owner.object.clone()).collect()
    }

    /// Whether objects of this kind may exist that the user cannot list.
    pub(crate) fn hides(&self, kind: OwnerKind) -> bool {
        self.hidden.contains(&kind)
    }

    pub(crate) fn leader(&self, owner: &Owner) -> Option<&Announcement> {
        self.leaders_of(owner)?.serving(owner.kind, owner.namespace())
    }

    fn leaders_of(&self, owner: &Owner) -> Option<&Leaders> {
        self.leaders.get(&owner.instance().map(str::to_owned))
    }

    pub(crate) fn health(&self, owner: &Owner) -> Health {
        self.unserved(owner).unwrap_or_else(|| owner.reported())
    }

    /// Set if the status may be out of date, because no operator is running or none has seen the last change. An
    /// operator that dies leaves `Ready` True.
    pub(crate) fn unserved(&self, owner: &Owner) -> Option<Health> {
        // The original tool may be serving a drop-in kind, and holds no Lease of killick's.
        let leaders = self
            .leaders_of(owner)
            .filter(|_| owner.kind.is_native() || owner.kind.dialect().is_some() || owner.has_killicks_status());
        if let Some(health) = leaders.and_then(|leaders| leaders.unserved(owner.kind, owner.namespace())) {
            return Some(health);
        }
        if owner.object.to_string().len() > LARGEST_OWNER {
            let health = Health::new(
                Tone::Bad,
                reasons::OBJECT_TOO_LARGE,
                "it leaves no room for its status within etcd's limit",
            );
            return Some(health.with_remedy("make its metadata smaller"));
        }
        if owner.is_observed() {
            return None;
        }
        let health = if owner.last_change().is_some_and(|time| self.now.duration_since(time) < PATIENCE) {
            Health::new(Tone::Warning, reasons::PENDING, "it has just changed, and no operator has answered yet")
        } else {
            Health::new(Tone::Bad, reasons::NOT_SERVED, "no operator has answered its last change")
        };
        let remedy =
            format!("check the operator's log, its --namespaces, and the chart value {}", owner.kind.row().switch);
        Some(health.with_remedy(remedy))
    }
}

impl Owner {
    pub(crate) fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        self.object["metadata"]["namespace"].as_str()
    }

    pub(crate) fn instance(&self) -> Option<&str> {
        self.object["metadata"]["labels"][labels::INSTANCE].as_str()
    }

    /// `Kind NAME` or `Kind NAMESPACE/NAME`.
    pub(crate) fn title(&self) -> String {
        title(&self.kind.marked(), self.namespace().unwrap_or_default(), self.name())
    }

    pub(crate) fn targets(&self) -> Option<Targets> {
        Targets::deserialize(&self.object["status"]["targets"]).ok()
    }

    pub(crate) fn expiry(&self) -> Option<Timestamp> {
        let status = &self.object["status"];
        time(&status["earliestExpiry"]).or_else(|| time(&status["certificateExpiry"]))
    }

    /// What its status says.
    pub(crate) fn reported(&self) -> Health {
        match (Readiness::of(self.kind, &self.object["status"]), self.synced_namespaces()) {
            (Some(Readiness { state, reason, message }), _) => match state {
                State::Ready => Health::new(Tone::Good, reasons::READY, message),
                State::Waiting => Health::new(Tone::Warning, &reason, message),
                State::Failing => Health::new(Tone::Bad, &reason, message),
            },
            (None, Some(synced)) => {
                Health::new(Tone::Good, reasons::READY, format!("namespaces with a copy: {}", synced.len()))
            }
            (None, None) => Health::new(Tone::Warning, reasons::PENDING, "its status has no verdict yet"),
        }
    }

    /// The namespaces that have a copy. This is the only status that clustersecret.io's own operator writes.
    fn synced_namespaces(&self) -> Option<&Vec<Value>> {
        self.object["status"]["create_fn"]["syncedns"].as_array()
    }

    fn conditions(&self) -> impl Iterator<Item = &Value> {
        self.object["status"]["conditions"].as_array().into_iter().flatten()
    }

    pub(crate) fn is_observed(&self) -> bool {
        let generation = &self.object["metadata"]["generation"];
        let mut holders = self.conditions().chain([&self.object["status"]]);
        holders.any(|holder| holder["observedGeneration"] == *generation) || self.synced_namespaces().is_some()
    }

    fn last_change(&self) -> Option<Timestamp> {
        let metadata = &self.object["metadata"];
        let writes = metadata["managedFields"].as_array().into_iter().flatten().map(|entry| &entry["time"]);
        writes.chain([&metadata["creationTimestamp"]]).filter_map(time).max()
    }

    /// Whether killick was the last to write its status.
    fn has_killicks_status(&self) -> bool {
        let writes = self.object["metadata"]["managedFields"].as_array().into_iter().flatten();
        let last =
            writes.filter(|entry| entry["fieldsV1"]["f:status"].is_object()).max_by_key(|entry| time(&entry["time"]));
        last.is_some_and(|entry| entry["manager"] == "killick")
    }
}

/// `namespace` is empty for a cluster-scoped object.
pub(crate) fn title(kind: &str, namespace: &str, name: &str) -> String {
    if namespace.is_empty() { format!("{kind} {name}") } else { format!("{kind} {namespace}/{name}") }
}
