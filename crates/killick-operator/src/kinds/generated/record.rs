//! The annotation `killick.dev/generated`. It is a stored format: see `docs/generated.md`.
//!
//! The Secret's is written with the values, so the two never disagree. The GeneratedSecret has a part of it, which is all that
//! tells of the values once the Secret is gone.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use killick_api::{annotations, reasons};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::object::Metadata;
use crate::model::problem::Problem;

const VERSION: u64 = 1;
const MOST_REQUESTS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record {
    /// Only on the GeneratedSecret: which Secret it is about.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) secret: String,
    /// The keys whose values cannot be made again.
    pub(super) keys: BTreeSet<String>,
    /// The keys that hold a literal of the spec, so that nothing is lost when they are overwritten.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) literals: BTreeSet<String>,
    /// The latest values of `killick.dev/rotate`, newest first, as [`request_id`]s. A rollback or a GitOps tool that puts
    /// one back asks for nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) requests: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) generated_at: Option<Timestamp>,
    /// The keys that have a `KEY.previous`, and since when.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) previous: BTreeMap<String, Timestamp>,
    /// A hash of what the spec asked of the certificate when that was issued or adopted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) certificate: Option<String>,
    /// The keys that hold that certificate and its private key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) certificate_keys: Option<[String; 2]>,
    /// Whether someone else has issued it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) certificate_is_adopted: bool,
    /// The identity of a CA that is to sign the certificate, and since when `ca.crt` has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) next_issuer: Option<(String, Timestamp)>,
    /// The identities of the CAs that the certificate has left, and when.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) retiring: BTreeMap<String, Timestamp>,
}

/// The annotation can be of any length.
pub(super) fn request_id(value: &str) -> String {
    format!("{:.12}", killick_pki::sha256_hex(value.as_bytes()))
}

impl Record {
    /// `holder` names the object in a message.
    pub(super) fn read(metadata: &Metadata, holder: &dyn std::fmt::Display) -> Result<Option<Self>, Problem> {
        let Some(text) = metadata.annotation(annotations::GENERATED) else { return Ok(None) };
        let json: Value = serde_json::from_str(text).unwrap_or_default();
        let whose = format!("the annotation {} of {holder}", annotations::GENERATED);
        if json["version"].as_u64() > Some(VERSION) {
            return Err(Problem::new(
                reasons::NEWER_FORMAT,
                format!("{whose} is from a later killick. Upgrade this one"),
            ));
        }
        let record = Self::deserialize(&json).ok().filter(|_| json["version"] == VERSION);
        let damaged =
            format!("{whose} is damaged. Check that the Secret has its values, and then remove the annotation");
        record.map(Some).ok_or_else(|| Problem::new(reasons::INVALID_ANNOTATION, damaged))
    }

    pub(super) fn text(&self) -> String {
        let mut json = json!(self);
        json["version"] = VERSION.into();
        json.to_string()
    }

    /// The GeneratedSecret's part, which changes only with the spec or a request.
    pub(super) fn for_owner(&self, secret: &str) -> Self {
        Self { secret: secret.to_owned(), keys: self.keys.clone(), requests: self.requests.clone(), ..Self::default() }
    }

    /// Puts `latest` first, and adds those that only `other` knows.
    pub(super) fn remember(&mut self, latest: Option<String>, other: Option<&Self>) {
        let others = other.iter().flat_map(|it| &it.requests).cloned();
        let (all, mut seen) = (latest.into_iter().chain(self.requests.drain(..)).chain(others), BTreeSet::new());
        self.requests = all.filter(|it| seen.insert(it.clone())).take(MOST_REQUESTS).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Option<Record>, Problem> {
        let annotations = [(annotations::GENERATED.to_owned(), text.to_owned())].into();
        Record::read(&Metadata { annotations, ..Metadata::default() }, &"it")
    }

    #[test]
    fn version_1_opens_whole() {
        let stored = include_str!("record-v1.json").trim_end();
        let written = read(stored).expect("it is valid").expect("it is there").text();
        assert_eq!(serde_json::from_str::<Value>(&written).ok(), serde_json::from_str(stored).ok());
        assert_eq!(request_id("1"), "6b86b273ff34");
    }

    #[test]
    fn what_cannot_be_read_never_passes_for_nothing_generated() {
        let reason = |text| read(text).expect_err(text).reason;
        assert_eq!(reason(r#"{"version":2,"keys":7}"#), reasons::NEWER_FORMAT);
        for text in ["", "{}", "[]", r#"{"version":1,"keys":"password"}"#] {
            assert_eq!(reason(text), reasons::INVALID_ANNOTATION);
        }
    }
}
