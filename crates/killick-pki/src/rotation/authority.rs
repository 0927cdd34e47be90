//! The authority Secret, and the format in which it is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::certificates;
use crate::issue::Keyed;
use crate::{Bundle, Certificate};

const VERSION: u64 = 1;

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

/// The authority was written by a later release, and must not be overwritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is in format {0}, and this release of killick reads format {VERSION}: upgrade killick")]
pub struct NewerFormat(u64);

impl Authority {
    /// Reads a Secret's data. `None` means that it is incomplete or damaged, which is handled like a deleted Secret.
    pub fn from_data<'a>(get: impl Fn(&str) -> Option<&'a [u8]>) -> Result<Option<Self>, NewerFormat> {
        let state: serde_json::Value =
            get("state.json").and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default();
        if let Some(version) = state["version"].as_u64().filter(|version| *version > VERSION) {
            return Err(NewerFormat(version));
        }
        let keyed = |certificate, key| Keyed::pair(certificates::<Vec<_>>(get(certificate)?).first()?, get(key)?);
        let read = || {
            let active = match get("active.key") {
                Some(_) => Active::Own(keyed("active.crt", "active.key")?),
                None => Active::Keyless(Some(certificates::<Bundle>(get("active.crt")?)).filter(|ca| !ca.is_empty())?),
            };
            let next = match get("next.crt") {
                Some(_) => Some(keyed("next.crt", "next.key")?),
                None => None,
            };
            let retiring = certificates(get("retiring.crt").unwrap_or_default());
            Some(Self { active, next, retiring, state: State::deserialize(&state).ok()? })
        };
        Ok(read())
    }

    /// The Secret's data, which holds private keys.
    pub fn data(&self) -> BTreeMap<&'static str, Vec<u8>> {
        let mut state = serde_json::json!(self.state);
        state["version"] = VERSION.into();
        let values = [
            ("active.crt", Some(self.active.certificates().pem())),
            ("active.key", self.active.own().map(|ca| ca.key.clone())),
            ("next.crt", self.next.as_ref().map(|ca| ca.certificate.pem())),
            ("next.key", self.next.as_ref().map(|ca| ca.key.clone())),
            ("retiring.crt", (!self.retiring.is_empty()).then(|| self.retiring.pem())),
            ("state.json", Some(state.to_string())),
        ];
        values.into_iter().filter_map(|(key, value)| Some((key, value?.into_bytes()))).collect()
    }

    /// The retiring, active and next CAs. The switch from one CA to the next does not change it.
    pub fn bundle(&self) -> Bundle {
        let mut bundle = self.signers();
        bundle.extend(self.next.iter().map(|ca| ca.certificate.clone()));
        bundle
    }

    /// What a target's `caBundle` should be, given what it is. It is never empty.
    pub fn bundle_for(&self, current: &[u8]) -> Vec<u8> {
        let mut bundle = self.bundle();
        if self.state.keep_foreign {
            bundle.extend(certificates::<Bundle>(current));
        }
        bundle.pem().into()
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

    fn read(data: &BTreeMap<String, String>) -> Result<Option<Authority>, NewerFormat> {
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
    fn a_damaged_authority_is_a_lost_one_and_a_newer_one_is_refused() {
        let with = |key: &str, value: &str| read(&stored().into_iter().chain([(key.into(), value.into())]).collect());
        for key in ["active.crt", "active.key", "next.crt", "next.key", "state.json"] {
            assert_eq!(with(key, "damaged"), Ok(None), "{key}");
        }
        assert_eq!(with("active.key", &stored()["next.key"]), Ok(None));
        assert_eq!(with("state.json", r#"{"version":2}"#), Err(NewerFormat(2)));
    }
}
