//! What a bundle last delivered: which certificates, where each came from, and when those left that are still retained.
//!
//! It outlasts the operator, so that a certificate which leaves meanwhile is retained, a key which turns bad is
//! noticed, and a bundle whose sources are broken still has content to remove certificates from.

pub(super) mod stored;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use killick_api::{BundleKey, BundleTarget};
use killick_pki::{Bundle, Certificate};
use serde::{Deserialize, Serialize};

use super::origins::{self, Origin, Origins};
use crate::model::object::DataKind;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub(super) present: Origins,
    /// With the time at which each left the sources.
    pub(super) removed: BTreeMap<Certificate, Timestamp>,
    /// `None` in a record of version 1, which also does not list the default roots.
    pub(super) keys: Option<TargetKeys>,
    /// The bundle that delivered this, which may be an earlier one of the same name. `None` in version 1, which
    /// Kubernetes deleted with its bundle.
    pub(super) uid: Option<String>,
}

/// The keys of the copies, in which the recorded certificates are known to fit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TargetKeys {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    config_map: Option<Vec<BundleKey>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    secret: Option<Vec<BundleKey>>,
}

impl TargetKeys {
    pub(super) fn new(target: &BundleTarget) -> Self {
        Self { config_map: target.config_map.clone(), secret: target.secret.clone() }
    }

    pub(super) fn of(&self, kind: DataKind) -> Option<&[BundleKey]> {
        if kind == DataKind::Secret { self.secret.as_deref() } else { self.config_map.as_deref() }
    }
}

impl Record {
    pub(super) fn certificates(&self) -> Bundle {
        origins::each(&self.present).map(|(_, it)| it).chain(self.removed.keys()).cloned().collect()
    }

    /// The record at `now`, when the sources hold `present`. `may_stay` can rule out a certificate that has left.
    pub(super) fn advance(
        &self,
        present: Origins,
        keep: Duration,
        now: Timestamp,
        may_stay: impl Fn(&Certificate) -> bool,
    ) -> Self {
        // Status shows whole seconds, and a certificate must never go early.
        let left_at = now.round(TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil)).unwrap_or(now);
        let mut removed = self.removed.clone();
        removed.extend(retainable(&self.present).iter().map(|certificate| (certificate.clone(), left_at)));
        let still_there = retainable(&present);
        removed.retain(|certificate, since| {
            !still_there.contains(certificate) && !keep.is_zero() && now < end(*since, keep) && may_stay(certificate)
        });
        Self { present, removed, keys: self.keys.clone(), uid: self.uid.clone() }
    }

    /// What stays where every certificate is due to go, since a bundle is never empty: those that left last.
    pub(super) fn last_to_leave(&self, may_stay: impl Fn(&Certificate) -> bool) -> Self {
        let present = origins::filtered(&self.present, |_, certificate| may_stay(certificate));
        let mut removed = self.removed.clone();
        removed.retain(|certificate, _| may_stay(certificate));
        let latest = removed.values().max().copied().filter(|_| origins::each(&present).next().is_none());
        removed.retain(|_, since| Some(*since) == latest);
        Self { present, removed, keys: self.keys.clone(), uid: self.uid.clone() }
    }

    /// The certificates that have left, and until when each stays.
    pub(super) fn retained(&self, keep: Duration) -> impl Iterator<Item = (&Certificate, Timestamp)> {
        self.removed.iter().map(move |(certificate, since)| (certificate, end(*since, keep)))
    }
}

/// A default root that goes has been distrusted by its program, so it never stays.
fn retainable(present: &Origins) -> Bundle {
    let defaults = Origin::defaults();
    origins::each(present).filter(|(origin, _)| **origin != defaults).map(|(_, it)| it.clone()).collect()
}

fn end(since: Timestamp, keep: Duration) -> Timestamp {
    since.checked_add(keep).unwrap_or(Timestamp::MAX)
}
