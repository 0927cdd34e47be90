//! Lists every owner in the cluster, of killick's own kinds and the drop-ins alike, and judges the health of each.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use killick_api::kinds::OwnerKind;
use killick_api::{Targets, labels, reasons};
use killick_operator::{Readiness, State};
use serde::Deserialize;
use serde_json::Value;

use super::reader::{Answer, Cluster, Collection};
use crate::output::Tone;

/// How long an operator may take to answer a change, and how far its clock may be from this machine's.
const PATIENCE: SignedDuration = SignedDuration::from_secs(30);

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
    /// For each operator's Lease name, whether a Lease of that name is held. Empty if the user may not list Leases.
    leaders: BTreeMap<String, bool>,
    now: Timestamp,
}

/// The health of an owner, or of one of its copies.
#[derive(Clone, Debug)]
pub(crate) struct Health {
    pub(crate) tone: Tone,
    pub(crate) reason: String,
    pub(crate) message: String,
    /// Absent where the message is the operator's, which holds the remedy.
    pub(crate) remedy: Option<String>,
}

impl Inventory {
    /// `namespace` narrows the namespaced kinds. Without it, a user who may not list a kind across the cluster gets the
    /// objects in their context's namespace.
    pub(crate) fn read(cluster: &Cluster, namespace: Option<&str>) -> anyhow::Result<Self> {
        let (mut owners, mut forbidden, mut installed) = (Vec::new(), Vec::new(), false);
        for kind in OwnerKind::all() {
            let all =
                Collection::new(kind.row().api_version, kind.row().plural, namespace.filter(|_| kind.row().namespaced));
            let mut answer = cluster.list(&all, None, &|_| ())?;
            // The API server checks RBAC before it looks for the resource, so a kind that is not installed can give a
            // 403 too. Report only killick's own kinds, since the drop-ins' CRDs are often absent.
            if matches!(answer, Answer::Forbidden) && kind.is_native() {
                forbidden.push(all.describe());
            }
            if matches!(answer, Answer::Forbidden) && kind.row().namespaced && namespace.is_none() {
                answer = cluster.list(&Collection { namespace: Some(cluster.namespace()), ..all }, None, &|_| ())?;
            }
            installed |= kind.is_native() && !matches!(answer, Answer::Absent);
            if let Answer::Found(objects) = answer {
                owners.extend(objects.into_iter().map(|object| Owner { kind, object }));
            }
        }
        let mut leaders = BTreeMap::new();
        let leases = Collection::new("coordination.k8s.io/v1", "leases", None);
        for name in owners.iter().map(Owner::lease).collect::<BTreeSet<_>>() {
            if let Answer::Found(leases) = cluster.list(&leases, Some(&name), &|_| ())? {
                leaders.insert(name, leases.iter().any(is_held));
            }
        }
        Ok(Self { owners, forbidden, installed, leaders, now: Timestamp::now() })
    }

    pub(crate) fn health(&self, owner: &Owner) -> Health {
        self.unserved(owner).unwrap_or_else(|| owner.reported())
    }

    /// Set if the status may be out of date, because no operator is running or none has seen the last change. An
    /// operator that dies leaves `Ready` True.
    pub(crate) fn unserved(&self, owner: &Owner) -> Option<Health> {
        // Skip this check for a drop-in kind. The original tool may be serving it, and holds no Lease of killick's.
        if owner.kind.is_native() && self.leaders.get(&owner.lease()) == Some(&false) {
            let (who, remedy) = match owner.instance() {
                Some(name) => (
                    format!("with --instance {name}"),
                    format!("start one, or correct the object's label {}", labels::INSTANCE),
                ),
                None => ("without --instance".into(), "install killick, or see why its Pods do not run".into()),
            };
            let message = format!("no operator {who} is running: nobody holds a Lease named {}", owner.lease());
            return Some(Health::new(Tone::Bad, reasons::NOT_SERVED, message).with_remedy(remedy));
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

    fn is_observed(&self) -> bool {
        let generation = &self.object["metadata"]["generation"];
        let mut holders = self.conditions().chain([&self.object["status"]]);
        holders.any(|holder| holder["observedGeneration"] == *generation) || self.synced_namespaces().is_some()
    }

    fn last_change(&self) -> Option<Timestamp> {
        let metadata = &self.object["metadata"];
        let writes = metadata["managedFields"].as_array().into_iter().flatten().map(|entry| &entry["time"]);
        writes.chain([&metadata["creationTimestamp"]]).filter_map(time).max()
    }

    fn lease(&self) -> String {
        killick_operator::lease_name(self.instance())
    }
}

impl Health {
    pub(crate) fn new(tone: Tone, reason: &str, message: impl Into<String>) -> Self {
        Self { tone, reason: reason.into(), message: message.into(), remedy: None }
    }

    pub(crate) fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

/// `namespace` is empty for a cluster-scoped object.
pub(crate) fn title(kind: &str, namespace: &str, name: &str) -> String {
    if namespace.is_empty() { format!("{kind} {name}") } else { format!("{kind} {namespace}/{name}") }
}

fn is_held(lease: &Value) -> bool {
    let spec = &lease["spec"];
    let lasts = SignedDuration::from_secs(spec["leaseDurationSeconds"].as_i64().unwrap_or(0)) + PATIENCE;
    spec["holderIdentity"].as_str().is_some_and(|holder| !holder.is_empty())
        && time(&spec["renewTime"]).is_some_and(|renewed| Timestamp::now().duration_since(renewed) < lasts)
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}
