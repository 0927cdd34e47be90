//! The removal limit, and what killick remembers in order to keep it.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{patterns, rules};

/// How many copies may be removed within ten minutes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum RemovalLimit {
    /// This many.
    Count(usize),
    /// This share of the owner's copies, rounded up.
    Percent(usize),
}

/// Text that is no [`RemovalLimit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", rules::COUNT_OR_SHARE.message)]
pub struct RemovalLimitError;

/// What the removal limit goes by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Removals {
    /// The latest removals. Those of the last ten minutes count towards the limit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recent: Vec<RecentRemovals>,
    /// Set while the limit holds removals back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    /// Set during a hold, and until its approved removals are made. With it a new leader can finish them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approvable: Option<Approvable>,
}

/// The copies that a token approves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approvable {
    /// The hold's token.
    pub token: String,
    /// For each of the first 2,000 copies, 8 hex digits of a hash of its name and UID.
    pub copies: String,
}

/// Copies that were removed at about the same time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecentRemovals {
    /// When, rounded up to half a minute.
    pub time: Time,
    /// How many.
    pub count: usize,
}

/// Removals that wait for an approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hold {
    /// When it began.
    pub since: Time,
    /// How many copies there were then. A limit in percent is a share of these.
    pub copies: usize,
    /// How many removals it holds.
    pub count: usize,
    /// At most 20 of the copies that would go.
    #[serde(default)]
    pub first: Vec<String>,
    /// The value of the annotation `killick.dev/approve-removal` that lets exactly these copies go.
    pub token: String,
}

impl Hold {
    /// The most entries of `first`.
    pub const MAX_LISTED: usize = 20;
    /// How many hex digits a token has.
    pub const TOKEN_DIGITS: usize = 16;

    /// Whether the text has the form of a token.
    pub fn is_token(text: &str) -> bool {
        text.len() == Self::TOKEN_DIGITS && text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    }
}

impl RemovalLimit {
    /// How many of so many copies may be removed.
    pub fn of(self, copies: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => (copies * percent).div_ceil(100),
        }
    }
}

impl FromStr for RemovalLimit {
    type Err = RemovalLimitError;

    fn from_str(text: &str) -> Result<Self, RemovalLimitError> {
        let number =
            text.trim_end_matches('%').parse().ok().filter(|_| patterns::matches(patterns::REMOVAL_LIMIT, text));
        number.map(if text.ends_with('%') { Self::Percent } else { Self::Count }).ok_or(RemovalLimitError)
    }
}

impl fmt::Display for RemovalLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl TryFrom<Value> for RemovalLimit {
    type Error = RemovalLimitError;

    fn try_from(value: Value) -> Result<Self, RemovalLimitError> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<RemovalLimit> for Value {
    fn from(limit: RemovalLimit) -> Self {
        match limit {
            RemovalLimit::Count(count) => count.into(),
            RemovalLimit::Percent(_) => limit.to_string().into(),
        }
    }
}

impl JsonSchema for RemovalLimit {
    fn schema_name() -> Cow<'static, str> {
        "RemovalLimit".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-int-or-string": true, "x-kubernetes-validations": [rules::COUNT_OR_SHARE]})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn version_1_of_what_is_stored_opens_whole() {
        let stored = json!({
            "recent": [{"time": "2026-12-30T10:00:30Z", "count": 3}],
            "hold": {
                "since": "2026-12-30T10:01:00Z",
                "copies": 150,
                "count": 147,
                "first": ["Secret shop/registry"],
                "token": "0123456789abcdef",
            },
        });
        assert_eq!(json!(Removals::deserialize(&stored).unwrap()), stored);
    }

    #[test]
    fn a_limit_is_a_count_or_a_share_that_is_rounded_up() {
        let of_153 = |value: Value| RemovalLimit::try_from(value).map(|limit| limit.of(153));
        assert_eq!(
            [json!(0), json!(7), json!("7"), json!("10%"), json!("100%")].map(of_153),
            [0, 7, 7, 16, 153].map(Ok)
        );
        for bad in
            [json!(-1), json!(1.5), json!(true), json!(""), json!("+1"), json!("101%"), json!("5 %"), json!("5%%")]
        {
            assert_eq!(of_153(bad.clone()), Err(RemovalLimitError), "{bad}");
        }
    }
}
