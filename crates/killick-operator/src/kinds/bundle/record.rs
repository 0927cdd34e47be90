//! What a bundle last delivered: its certificates, the origin of each, and when each retained one left the sources.
//!
//! The record is stored in a ConfigMap so that it survives a restart. With it, the operator retains a certificate that
//! was removed while it was down, notices a key that has stopped holding certificates, and can still remove
//! certificates from a bundle whose sources are broken.

pub(crate) mod stored;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use killick_api::{BundleKey, BundleTarget};
use killick_pki::{Bundle, Certificate};
use serde::{Deserialize, Serialize};

use super::origins::{self, Given, Origin, Origins};
use crate::model::object::DataKind;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub(super) present: Origins,
    /// The retained certificates, each with the time at which it left the sources.
    pub(super) removed: BTreeMap<Certificate, Timestamp>,
    /// `None` in a record of version 1, which also does not list the default roots.
    pub(super) keys: Option<TargetKeys>,
    /// The UID of the bundle that wrote the record, which may be a deleted bundle of the same name. `None` in version
    /// 1, whose ConfigMap is garbage-collected with its bundle.
    pub(super) uid: Option<String>,
}

/// The data keys of the copies, as of the last good content. A stopped bundle keeps these, because the recorded
/// certificates are known to fit in them.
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

    /// Each certificate with where it came from, once for each origin.
    pub(crate) fn with_origins(&self) -> impl Iterator<Item = (&Certificate, String)> {
        let retained = self.removed.keys().map(|certificate| (certificate, "keepRemovedFor".to_owned()));
        origins::each(&self.present).map(|(origin, certificate)| (certificate, origin.to_string())).chain(retained)
    }

    /// Those that the user's own sources give.
    pub(super) fn own_certificates(&self) -> Bundle {
        retainable(&self.present)
    }

    /// A record that does not know where its certificates came from, as one of version 1.
    pub(super) fn without_origins(certificates: Bundle, removed: BTreeMap<Certificate, Timestamp>) -> Self {
        let certificates = certificates.into_iter().filter(|it| !removed.contains_key(it)).collect();
        let unknown = (Origin::new("an unknown source", ""), Given { certificates, ..Given::default() });
        Self { present: [unknown].into(), removed, keys: None, uid: None }
    }

    /// The record at `now`, when the sources hold `present`. A certificate that has left them is retained for `keep`,
    /// unless `may_stay` is false for it.
    pub(super) fn advance(
        &self,
        present: Origins,
        keep: Duration,
        now: Timestamp,
        may_stay: impl Fn(&Certificate) -> bool,
    ) -> Self {
        // Status shows whole seconds. Round up, so that a certificate is never removed early.
        let left_at = now.round(TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil)).unwrap_or(now);
        let mut removed = self.removed.clone();
        removed.extend(retainable(&self.present).iter().map(|certificate| (certificate.clone(), left_at)));
        let still_there = retainable(&present);
        removed.retain(|certificate, since| {
            !still_there.contains(certificate) && !keep.is_zero() && now < end(*since, keep) && may_stay(certificate)
        });
        Self { present, removed, keys: self.keys.clone(), uid: self.uid.clone() }
    }

    /// The record to use when every certificate is due for removal. A bundle is never empty, so the certificates that
    /// left the sources last are kept.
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

/// The certificates that `keepRemovedFor` applies to. Default roots are left out: one that leaves that set has been
/// distrusted by its root program, and must go at once.
fn retainable(present: &Origins) -> Bundle {
    let defaults = Origin::defaults();
    origins::each(present).filter(|(origin, _)| **origin != defaults).map(|(_, it)| it.clone()).collect()
}

fn end(since: Timestamp, keep: Duration) -> Timestamp {
    since.checked_add(keep).unwrap_or(Timestamp::MAX)
}
