//! The authority Secret, and the format in which it is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::certificates;
use super::trust::{Source, Trust};
use crate::issue::{Keyed, key_pair};
use crate::{Bundle, Certificate};

const VERSION: u64 = 1;
/// The bytes of an Ed25519 key in DER. No encoding of any usable key is shorter.
const SHORTEST_KEY: usize = 48;

/// The CAs of one webhook, and how far their rotation has come.
#[derive(Clone, PartialEq)]
pub struct Authority {
    pub(super) active: Active,
    pub(super) next: Option<Keyed>,
    pub(super) retiring: Bundle,
    pub(super) state: State,
}

#[derive(Clone, PartialEq)]
pub(super) enum Active {
    Own(Keyed),
    /// CAs whose key killick does not have: the `ca.crt` of a serving Secret that was adopted, or whose authority
    /// Secret was lost.
    Keyless(Bundle),
}

/// The Secret's `state.json`. Existing clusters hold it, so a field may be added but never renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct State {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) settling_since: Option<Timestamp>,
    /// The ids of the targets that held the next CA at `settling_since`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) settling_targets: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) draining_since: Option<Timestamp>,
    /// Whether each target keeps the certificates already in its `caBundle` until draining ends. Pods may still serve a
    /// leaf from a CA that is recorded nowhere else.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) keep_foreign: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rotate: Option<String>,
    /// There is no `state.json` that can be read, as when a user has supplied the CA.
    #[serde(skip)]
    pub(super) is_missing: bool,
}

/// Where a rotation stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// No rotation is under way.
    Steady,
    /// The next CA exists, and some target lacks it.
    Staged,
    /// Every target has the next CA, and API servers are given time to see it.
    Settling,
    /// The new CA signs, and pods are given time to load its leaf.
    Draining,
}

/// Why an authority Secret can be neither used nor overwritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// A later release has written it.
    #[error("it is in format {0}, and this release of killick reads format {VERSION}: upgrade killick")]
    NewerFormat(u64),
    /// The named CA, `active` or `next`, has a private key, which may exist nowhere else, and cannot sign with it.
    #[error("{0}.key {1}. Correct {0}.crt and {0}.key, or remove both to have a new CA made")]
    Ca(&'static str, &'static str),
}

impl Authority {
    /// The keys of the Secret that are killick's.
    pub const KEYS: [&str; 6] = ["active.crt", "active.key", "next.crt", "next.key", "retiring.crt", "state.json"];

    /// Reads a Secret's data. `None` means that no CA is left in it, which is handled like a deleted
    /// Secret. Any other part that is damaged is made anew.
    pub fn from_data<'a>(get: impl Fn(&str) -> Option<&'a [u8]>) -> Result<Option<Self>, Unreadable> {
        let get = |key: &str| get(key).unwrap_or_default();
        let state: serde_json::Value = serde_json::from_slice(get("state.json")).unwrap_or_default();
        if let Some(version) = state["version"].as_u64().filter(|version| *version > VERSION) {
            return Err(Unreadable::NewerFormat(version));
        }
        let mut next = read_ca("next", get("next.crt"), get("next.key"))?;
        let mut state = State::deserialize(&state).ok();
        let keyless: Bundle = certificates(get("active.crt"));
        let active = match read_ca("active", get("active.crt"), get("active.key"))? {
            Some(ca) => Active::Own(ca),
            None if !keyless.is_empty() && (get("active.key").is_empty() || next.is_some()) => Active::Keyless(keyless),
            // The next CA may be the user's own, so it is used and not replaced. The state was that of the lost one.
            None => {
                let Some(ca) = next.take() else { return Ok(None) };
                state = None;
                Active::Own(ca)
            }
        };
        let state = state.unwrap_or(State { is_missing: true, ..State::default() });
        let mut authority = Self { active, next, retiring: certificates(get("retiring.crt")), state };
        if authority.next.is_none() {
            authority.state.unsettle();
        }
        Ok(Some(authority))
    }

    /// The Secret's data, which holds private keys.
    pub fn data(&self) -> BTreeMap<&'static str, Vec<u8>> {
        let mut state = serde_json::json!(self.state);
        state["version"] = VERSION.into();
        let values = [
            Some(self.active.certificates().pem()),
            self.active.own().map(|ca| ca.key.clone()),
            self.next.as_ref().map(|ca| ca.certificate.pem()),
            self.next.as_ref().map(|ca| ca.key.clone()),
            (!self.retiring.is_empty()).then(|| self.retiring.pem()),
            Some(state.to_string()),
        ];
        Self::KEYS.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?.into_bytes()))).collect()
    }

    /// The retiring, active and next CAs. The switch from one CA to the next does not change it.
    pub fn bundle(&self) -> Bundle {
        let mut bundle = self.signers();
        bundle.extend(self.next.iter().map(|ca| ca.certificate.clone()));
        bundle
    }

    /// What its targets should trust.
    pub fn trust(&self, drain: Duration) -> Trust {
        let source = if self.state.keep_foreign { Source::TakingOver } else { Source::Authority };
        Trust { wanted: self.bundle(), drain, source }
    }

    /// Where its rotation stands.
    pub fn phase(&self) -> Phase {
        match (&self.next, self.state.settling_since) {
            (Some(_), Some(_)) => Phase::Settling,
            (Some(_), None) => Phase::Staged,
            (None, _) if self.has_leftovers() => Phase::Draining,
            (None, _) => Phase::Steady,
        }
    }

    /// When the active CA expires.
    pub fn expiry(&self) -> Timestamp {
        self.active.certificates().iter().map(Certificate::not_after).max().unwrap_or(Timestamp::MIN)
    }

    /// The last value given to [`Policy::rotating`](super::Policy::rotating) that has been handled: its rotation has
    /// started, or it was already set when the authority was created.
    pub fn rotate(&self) -> Option<&str> {
        self.state.rotate.as_deref()
    }

    /// The CAs whose leaves pods may serve.
    pub(super) fn signers(&self) -> Bundle {
        self.retiring.iter().cloned().chain(self.active.certificates()).collect()
    }

    pub(super) fn has_leftovers(&self) -> bool {
        !self.retiring.is_empty() || self.state.keep_foreign
    }
}

/// `None` if `key` is too short to be a private key, so that nothing is lost with it.
fn read_ca(name: &'static str, certificate: &[u8], key: &[u8]) -> Result<Option<Keyed>, Unreadable> {
    let text = String::from_utf8_lossy(key);
    if key.trim_ascii().len() < SHORTEST_KEY {
        return Ok(None);
    }
    let why = match certificates::<Vec<_>>(certificate).iter().find_map(|it| Keyed::pair(it, key)) {
        Some(ca) if crate::issue::may_sign(&ca.certificate) => return Ok(Some(ca)),
        Some(_) => "is the key of a certificate that is no CA",
        None if key_pair(&text).is_some() => "is not the key of the certificate",
        None => {
            "is not PEM, is encrypted or damaged, or is none of RSA from 2048 bits, P-256, P-384, P-521 and Ed25519"
        }
    };
    Err(Unreadable::Ca(name, why))
}

impl State {
    pub(super) fn unsettle(&mut self) {
        self.settling_since = None;
        self.settling_targets.clear();
    }
}

impl Active {
    pub(super) fn own(&self) -> Option<&Keyed> {
        match self {
            Self::Own(ca) => Some(ca),
            Self::Keyless(_) => None,
        }
    }

    pub(super) fn certificates(&self) -> Bundle {
        match self {
            Self::Own(ca) => Bundle::from_iter([ca.certificate.clone()]),
            Self::Keyless(bundle) => bundle.clone(),
        }
    }
}

impl fmt::Debug for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authority").field("bundle", &self.bundle()).field("state", &self.state).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made for this test, and trusted by nothing. Never regenerate it: it stands for what users have stored.
    fn stored() -> BTreeMap<String, String> {
        serde_json::from_str(include_str!("authority-v1.json")).unwrap()
    }

    fn read(data: &BTreeMap<String, String>) -> Result<Option<Authority>, Unreadable> {
        Authority::from_data(|key| data.get(key).map(String::as_bytes))
    }

    #[test]
    fn format_1_opens_and_is_written_back_the_same() {
        let authority = read(&stored()).unwrap().unwrap();
        assert_eq!((authority.phase(), authority.rotate()), (Phase::Settling, Some("ticket-7")));
        assert_eq!(authority.bundle().len(), 3);
        assert_eq!(authority.state.settling_since, Some("2026-01-02T03:04:05.5Z".parse().unwrap()));
        assert!(authority.state.keep_foreign && authority.state.draining_since.is_some());
        assert!(
            authority
                .active
                .own()
                .unwrap()
                .new_leaf(&crate::rotation::requests::leaf(&["a.b".into()], Default::default()), Timestamp::now())
                .is_ok()
        );

        let text = |(key, value): (&str, Vec<u8>)| (key.to_owned(), String::from_utf8(value).unwrap());
        let (mut written, mut stored) = (authority.data().into_iter().map(text).collect::<BTreeMap<_, _>>(), stored());
        let state =
            |data: &mut BTreeMap<String, String>| data.remove("state.json").unwrap().parse::<serde_json::Value>();
        assert_eq!(state(&mut written).unwrap(), state(&mut stored).unwrap());
        assert_eq!(written, stored);
        assert!(!format!("{authority:?}").contains("PRIVATE"));
    }

    #[test]
    fn damage_costs_no_key_that_is_left_and_a_newer_format_is_refused() {
        let with = |key: &str, value: &str| read(&stored().into_iter().chain([(key.into(), value.into())]).collect());
        let next_key = stored()["next.key"].clone().into_bytes();
        assert_eq!(with("active.key", "damaged").unwrap().unwrap().data()["next.key"], next_key);
        let only = |prefix: &str| read(&stored().into_iter().filter(|(key, _)| key.starts_with(prefix)).collect());
        assert_eq!(only("next.").unwrap().unwrap().data()["active.key"], next_key);
        assert_eq!(only("state."), Ok(None));
        assert!(matches!(with("next.key", &stored()["next.key"].replace("PRIVATE KEY", "")), Err(Unreadable::Ca(..))));
        for key in ["next.key", "retiring.crt", "state.json"] {
            assert_eq!(
                with(key, "damaged").unwrap().unwrap().data()["active.key"],
                stored()["active.key"].as_bytes(),
                "{key}"
            );
        }
        for (key, value) in [("active.crt", "damaged"), ("next.crt", "damaged"), ("active.key", &stored()["next.key"])]
        {
            assert!(matches!(with(key, value), Err(Unreadable::Ca(..))), "{key}");
        }
        assert_eq!(with("state.json", r#"{"version":2}"#), Err(Unreadable::NewerFormat(2)));
    }
}
