//! The annotation `killick.dev/restart-record`. It is a stored format: see `docs/restarts.md`.

use std::collections::{BTreeMap, BTreeSet};

use aws_lc_rs::hmac;
use jiff::Timestamp;
use killick_api::selector;
use serde::{Deserialize, Serialize};

use super::wish::{Interest, Matcher, Search};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key};

const FORMAT: u32 = 1;

/// The entries that are no digest.
pub(super) const ABSENT: &str = "absent";
pub(super) const DELETED: &str = "deleted";
pub(super) const IGNORED: &str = "ignored";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    /// The workload's resourceVersion before this was written, which tells an earlier record that has come back.
    pub(super) at: u64,
    /// By [`entry_name`], the data that the Pods were started with.
    pub(super) objects: BTreeMap<String, String>,
    /// The searches that have been made. An object that one of them finds from now on is new.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) searches: BTreeSet<String>,
    /// The last restart, until it is known to have ended well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rollout: Option<Restart>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Restart {
    /// Those among whose rollouts it has a place.
    pub(crate) causes: BTreeSet<String>,
    /// A restart that follows before this one has ended keeps the time, or edits could hold a place young for ever.
    pub(super) since: Timestamp,
    /// The hashes of the templates that it replaces. Going back to one of those keeps Pods that have the old data.
    pub(super) from: Vec<String>,
    /// It has made no progress for too long, which a new leader could not tell.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) stalled: bool,
    /// The workload was failing before it, with no available Pod.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) unavailable: bool,
}

/// The seal covers the record's text as it is stored, so a later release may add fields to it.
#[derive(Serialize, Deserialize)]
struct Sealed {
    v: u32,
    record: Box<serde_json::value::RawValue>,
    seal: String,
}

/// Makes the digests that may be stored. They differ for each workload, so one workload's tell nothing of another's.
pub(crate) struct Sealer(hmac::Key);

impl Sealer {
    pub(crate) fn new(key: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, key))
    }

    /// `what` keeps equal data under different names from looking equal.
    pub(super) fn digest(&self, uid: &str, what: &str, data: &[u8]) -> String {
        let tag = hmac::sign(&self.0, &[uid.as_bytes(), b"\0", what.as_bytes(), b"\0", data].concat());
        tag.as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The annotation's value, and the seal within it.
    pub(super) fn seal(&self, uid: &str, record: &Record) -> (String, String) {
        let record = serde_json::value::to_raw_value(record).expect("its keys are text");
        let sealed = Sealed { v: FORMAT, seal: self.digest(uid, "seal", record.get().as_bytes()), record };
        (serde_json::to_string(&sealed).expect("its keys are text"), sealed.seal)
    }

    /// `None` for a record that was edited, copied from another workload, or written with another key.
    pub(super) fn open(&self, uid: &str, text: &str) -> Option<Record> {
        let Sealed { v, record, seal } = serde_json::from_str(text).ok()?;
        let is_ours = v == FORMAT && seal == self.digest(uid, "seal", record.get().as_bytes());
        serde_json::from_str(record.get()).ok().filter(|_| is_ours)
    }
}

impl Record {
    /// For someone who does not have the key, and so cannot tell a true record from a false one.
    pub(crate) fn unchecked(text: &str) -> Option<Self> {
        serde_json::from_str(serde_json::from_str::<Sealed>(text).ok()?.record.get()).ok()
    }

    /// The objects that have an entry for all their keys. `here` is the workload's namespace.
    pub(super) fn keys<'a>(&'a self, here: &'a Location) -> impl Iterator<Item = Key> + 'a {
        self.objects.keys().filter(|entry| !entry.contains('#')).filter_map(|entry| {
            let (kind, name) = entry.split_once('/')?;
            let kind = DataKind::named(kind)?;
            Some(Key::new(kind, if kind == DataKind::ClusterTrustBundle { &Location::Cluster } else { here }, name))
        })
    }
}

/// `secret/NAME`, with `#` and a hash of the keys' names if only some count. A template that comes to use other keys thus
/// gets a new entry, and its digest is never compared with one of other keys.
pub(super) fn entry_name(key: &Key, interest: &Interest) -> String {
    let keys = interest.keys.as_ref().map(|keys| format!("#{}", hash(&Vec::from_iter(keys.clone()).join(","))));
    format!("{}/{}{}", key.kind.name().to_ascii_lowercase(), key.name, keys.unwrap_or_default())
}

pub(super) fn search_name(search: &Search) -> String {
    let (names, narrowed) = match &search.matcher {
        Matcher::Pattern(pattern, except) => (pattern.as_str(), Vec::from_iter(except.clone()).join(",")),
        Matcher::Signer(prefix, labels) => (prefix.as_str(), selector::to_query(labels).unwrap_or_default()),
    };
    hash(&format!("{}\n{names}\n{narrowed}", search.kind.name()))
}

/// For text that the workload's readers can see anyway.
pub(super) fn hash(text: &str) -> String {
    format!("{:.12}", killick_pki::sha256_hex(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::restart::seen::{Seen, Traits};
    use crate::model::object::{Body, Object};

    /// A release that changed any of this would restart every workload, or forget what is due.
    #[test]
    fn version_1_is_written_and_read_as_it_always_was() {
        let (sealer, key) = (Sealer::new(&[7; 32]), Key::within(DataKind::Secret, "team", "db"));
        let body = Body { binary: [("a".into(), b"1".into()), ("b".into(), b"2".into())].into(), ..Body::default() };
        let seen = Seen::new(&key, &Object { body, ..Object::default() }, Traits::default());
        let entry = |keys: Option<BTreeSet<String>>| {
            let (data, name) =
                (seen.digest(keys.as_ref()), entry_name(&key, &Interest { keys, ..Interest::default() }));
            (name.clone(), sealer.digest("uid", &name, &data))
        };
        let restart =
            Restart { causes: ["ClusterSecret db".into()].into(), from: vec!["t".into()], ..Restart::default() };
        let matcher = Matcher::Pattern(regex::bytes::Regex::new("^a.*$").unwrap(), ["ab".into()].into());
        let search = Search { kind: key.kind, location: key.location.clone(), matcher, interest: Interest::default() };
        let objects = [entry(None), entry(Some(["a".into()].into()))].into();
        let record = Record { at: 12, objects, searches: [search_name(&search)].into(), rollout: Some(restart) };
        let stored = include_str!("record-v1.json").trim_end();
        assert_eq!(sealer.seal("uid", &record).0, stored);
        assert!(sealer.open("uid", stored) == Some(record));
        assert!(sealer.open("another", stored).is_none() && Sealer::new(&[8; 32]).open("uid", stored).is_none());
        assert!(sealer.open("uid", &stored.replace("ClusterSecret", "ClusterBundle")).is_none());
    }
}
