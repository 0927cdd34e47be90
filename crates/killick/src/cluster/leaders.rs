//! The operators that are running, and what each says that it serves.

use jiff::{SignedDuration, Timestamp};
use killick_api::kinds::OwnerKind;
use killick_api::{labels, reasons};
use killick_operator::{Announcement, Gap};
use serde_json::Value;

use super::health::Health;
use super::reader::{Cluster, Collection};
use crate::output::Tone;

/// How long an operator may take to answer a change, and how far its clock may be from this machine's.
pub(super) const PATIENCE: SignedDuration = SignedDuration::from_secs(30);

/// The holders of one instance's Lease. There may be several, in different namespaces.
pub(crate) struct Leaders {
    instance: Option<String>,
    /// `None` if the user may not list Leases. A leader of an earlier release announces nothing.
    held: Option<Vec<Option<Announcement>>>,
}

impl Leaders {
    pub(crate) fn read(cluster: &Cluster, instance: Option<&str>) -> anyhow::Result<Self> {
        let leases = Collection::new("coordination.k8s.io/v1", "leases", None);
        let leases = cluster.list(&leases, Some(&killick_operator::lease_name(instance)), &|_| ())?;
        let held = leases.found().map(|all| all.iter().filter(|it| is_held(it)).map(Announcement::of_lease).collect());
        Ok(Self { instance: instance.map(str::to_owned), held })
    }

    /// The one leader that serves this kind in `namespace`. `None` if several say that they do: anyone can make a Lease of
    /// that name in a namespace of their own.
    pub(crate) fn serving(&self, kind: OwnerKind, namespace: Option<&str>) -> Option<&Announcement> {
        let mut serving = self.held.iter().flatten().flatten().filter(|leader| leader.gap(kind, namespace).is_none());
        serving.next().filter(|_| serving.next().is_none())
    }

    /// Set if it is known that no leader serves this kind in `namespace`.
    pub(crate) fn unserved(&self, kind: OwnerKind, namespace: Option<&str>) -> Option<Health> {
        let gaps = self.held.as_ref()?.iter().map(|leader| leader.as_ref()?.gap(kind, namespace));
        let (message, remedy) = match (gaps.collect::<Option<Vec<_>>>()?.first(), &self.instance) {
            (Some(Gap::Off), _) => (
                format!("its operator does not serve the kind {}", kind.marked()),
                format!("set the chart value {}", kind.row().switch),
            ),
            (Some(Gap::OtherNamespaces), _) => (
                "its operator's --namespaces leaves it out".into(),
                "add its namespace to the chart value namespaces".into(),
            ),
            (Some(Gap::Refused(request)), _) => (
                format!("its operator may not {request}"),
                "upgrade the chart, which restores the operator's roles".into(),
            ),
            (None, Some(name)) => (
                self.nobody(&format!("with --instance {name}")),
                format!("start one, or correct the object's label {}", labels::INSTANCE),
            ),
            (None, None) => {
                (self.nobody("without --instance"), "install killick, or see why its Pods do not run".into())
            }
        };
        Some(Health::new(Tone::Bad, reasons::NOT_SERVED, message).with_remedy(remedy))
    }

    fn nobody(&self, who: &str) -> String {
        format!(
            "no operator {who} is running: nobody holds a Lease named {}",
            killick_operator::lease_name(self.instance.as_deref())
        )
    }
}

fn is_held(lease: &Value) -> bool {
    let spec = &lease["spec"];
    let lasts = SignedDuration::from_secs(spec["leaseDurationSeconds"].as_i64().unwrap_or(0)) + PATIENCE;
    spec["holderIdentity"].as_str().is_some_and(|holder| !holder.is_empty())
        && time(&spec["renewTime"]).is_some_and(|renewed| Timestamp::now().duration_since(renewed) < lasts)
}

pub(crate) fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}
