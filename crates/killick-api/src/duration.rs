//! Durations as Go writes them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{patterns, rules};

/// 100 years. That is well within the range of Go's `time.Duration`, and adding it to a date cannot overflow.
const LONGEST: std::time::Duration = std::time::Duration::from_hours(876_000);

/// A length of time such as `90s`, `1h30m` or `2160h`, from zero to 100 years. It keeps the user's spelling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Duration {
    text: String,
    value: std::time::Duration,
}

/// Why text cannot be parsed as a [`Duration`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DurationError {
    /// Not numbers with units.
    #[error("{}", patterns::explain(patterns::DURATION))]
    Syntax,
    /// More than 100 years.
    #[error("{}", rules::DURATION_IN_RANGE.message)]
    TooLong,
}

impl Duration {
    /// The length of time.
    pub fn get(&self) -> std::time::Duration {
        self.value
    }
}

impl Default for Duration {
    fn default() -> Self {
        Self { text: "0s".into(), value: std::time::Duration::ZERO }
    }
}

impl From<std::time::Duration> for Duration {
    /// To the millisecond, and 100 years at most.
    fn from(value: std::time::Duration) -> Self {
        let millis = value.min(LONGEST).as_millis();
        let text = if millis.is_multiple_of(1000) { format!("{}s", millis / 1000) } else { format!("{millis}ms") };
        text.parse().unwrap_or_default()
    }
}

impl FromStr for Duration {
    type Err = DurationError;

    fn from_str(text: &str) -> Result<Self, DurationError> {
        if !patterns::matches(patterns::DURATION, text) {
            return Err(DurationError::Syntax);
        }
        // kube's parser accepts all that the pattern does, so here it can fail only on an overflow.
        let value = text.parse::<kube::core::Duration>().ok().map(Into::into).filter(|value| *value <= LONGEST);
        Ok(Self { text: text.into(), value: value.ok_or(DurationError::TooLong)? })
    }
}

impl TryFrom<String> for Duration {
    type Error = DurationError;

    fn try_from(text: String) -> Result<Self, DurationError> {
        text.parse()
    }
}

impl From<Duration> for String {
    fn from(duration: Duration) -> Self {
        duration.text
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "maxLength": 32,
            "pattern": patterns::DURATION,
            "x-kubernetes-validations": [rules::DURATION_IN_RANGE],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_go_reads_and_keeps_the_spelling() {
        for (text, millis) in
            [("0", 0), ("90s", 90_000), ("1h30m", 5_400_000), ("1.5h", 5_400_000), ("0.25s1ms", 251), ("2000µs", 2)]
        {
            let duration: Duration = text.parse().unwrap();
            assert_eq!(duration.get(), std::time::Duration::from_millis(millis), "{text}");
            assert_eq!(serde_json::to_value(duration).unwrap(), text);
        }
    }

    #[test]
    fn refuses_the_rest() {
        for text in ["", "5", "1d", "-1s", "1 s", "h", "1h30", "1..5s", "1s\n"] {
            assert_eq!(text.parse::<Duration>(), Err(DurationError::Syntax), "{text:?}");
        }
        for text in ["876000h1s", "99999999999999999999999h"] {
            assert_eq!(text.parse::<Duration>(), Err(DurationError::TooLong), "{text}");
        }
    }
}
