//! The spec types that several kinds share to say where their copies go.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::selector::{self, LabelSelector};
use crate::{patterns, rules};

/// A choice of namespaces. Every part that is given must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NamespaceSelection {
    /// Whole namespace names, in which `*` is any run of characters. One must match.
    #[schemars(length(min = 1, max = 1000), inner(length(max = 63), pattern(patterns::NAMESPACE_GLOB)))]
    #[schemars(extend("x-kubernetes-validations" = [rules::FEW_PATTERNS]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names: Option<Vec<String>>,
    /// Names to leave out, written like `names`.
    #[schemars(length(max = 1000), inner(length(max = 63), pattern(patterns::NAMESPACE_GLOB)))]
    #[schemars(extend("x-kubernetes-validations" = [rules::FEW_PATTERNS]))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Labels that the Namespace must have.
    #[schemars(schema_with = "selector::schema")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
}

/// What a namespace's own object of a copy's name means for the owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnConflict {
    /// It is a failure.
    #[default]
    Report,
    /// The namespace is left out.
    Skip,
}

/// Labels and annotations for every copy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TargetMetadata {
    /// Labels for every copy. Keys under `killick.dev/` are refused.
    #[schemars(extend("x-kubernetes-validations" = [rules::LABEL_KEYS, rules::NO_RESERVED_KEYS]))]
    #[schemars(extend("maxProperties" = 64, "additionalProperties" = {"type": "string", "pattern": patterns::LABEL_VALUE}))]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Annotations for every copy. Keys under `killick.dev/` are refused.
    #[schemars(extend("x-kubernetes-validations" = [rules::LABEL_KEYS, rules::NO_RESERVED_KEYS]))]
    #[schemars(extend("maxProperties" = 64))]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

/// What becomes of the copies when their owner is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    /// They go with it.
    #[default]
    Delete,
    /// They have no ownerReference, and stay.
    Retain,
}

/// The part of a [`NamespaceSelection`] that leaves a namespace out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mismatch<'a> {
    /// This entry of `exclude` matches it.
    Excluded(&'a str),
    /// Its labels do not match.
    Selector(&'a LabelSelector),
    /// No entry of `names` matches it.
    Names,
}

impl NamespaceSelection {
    /// Whether the namespace with this name and these labels is chosen.
    pub fn matches(&self, name: &str, labels: &BTreeMap<String, String>) -> bool {
        self.mismatch(name, labels).is_none()
    }

    /// Why it is not chosen, if it is not.
    pub fn mismatch(&self, name: &str, labels: &BTreeMap<String, String>) -> Option<Mismatch<'_>> {
        let lists_it = |glob: &&String| glob_matches(glob, name);
        if let Some(glob) = self.exclude.iter().find(lists_it) {
            Some(Mismatch::Excluded(glob))
        } else if let Some(selector) = self.selector.as_ref().filter(|selector| !selector::matches(selector, labels)) {
            Some(Mismatch::Selector(selector))
        } else {
            self.names.as_ref().filter(|names| !names.iter().any(|glob| lists_it(&glob))).map(|_| Mismatch::Names)
        }
    }

    /// Whether `names` and `exclude` let the namespace in.
    pub fn allows_name(&self, name: &str) -> bool {
        let lists_it = |globs: &Vec<String>| globs.iter().any(|glob| glob_matches(glob, name));
        !lists_it(&self.exclude) && self.names.as_ref().is_none_or(lists_it)
    }
}

/// Whether the whole text matches a pattern in which `*` is any run of characters. Takes linear time.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    // Match each part at its first occurrence. That leaves the most text for the next part, so no backtracking is
    // needed.
    text.strip_prefix(prefix)
        .and_then(|text| text.strip_suffix(suffix))
        .and_then(|text| middle.split('*').try_fold(text, |text, part| Some(&text[text.find(part)? + part.len()..])))
        .is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn words(alphabet: &str, longest: usize) -> Vec<String> {
        let mut all = vec![String::new()];
        for length in 0..longest {
            let stems: Vec<_> = all.iter().filter(|word| word.len() == length).cloned().collect();
            all.extend(stems.iter().flat_map(|stem| alphabet.chars().map(move |last| format!("{stem}{last}"))));
        }
        all
    }

    #[test]
    fn every_short_glob_agrees_with_a_regular_expression() {
        let texts = words("ab", 5);
        for glob in words("ab*", 5) {
            let regex = regex::Regex::new(&format!("^{}$", glob.replace('*', "[ab]*"))).unwrap();
            for text in &texts {
                assert_eq!(glob_matches(&glob, text), regex.is_match(text), "{glob} on {text}");
            }
        }
    }

    #[test]
    fn every_given_part_must_hold() {
        let selection = json!({"names": ["team-*"], "exclude": ["*-old"], "selector": {"matchLabels": {"a": "b"}}});
        let selection: NamespaceSelection = serde_json::from_value(selection).unwrap();
        let labels = BTreeMap::from([("a".into(), "b".into())]);
        assert!(selection.matches("team-a", &labels));
        assert!(!selection.matches("billing", &labels));
        assert!(!selection.matches("team-old", &labels));
        assert!(!selection.matches("team-a", &BTreeMap::new()));
        assert!(NamespaceSelection::default().matches("anything", &BTreeMap::new()));
    }
}
