//! Namespaces that are chosen by regular expressions, as a clustersecret.io ClusterSecret chooses them.

use fancy_regex::{Regex, RegexBuilder};

/// The backtracking limit of one match, ample for a namespace name of 63 characters. Patterns run on every namespace
/// while the ledger is locked, so a slow one would hold up all other owners.
const MOST_BACKTRACKING: usize = 20_000;

/// `matchNamespace` and `avoidNamespaces`. Each pattern is anchored at the start only.
pub(crate) struct Patterns {
    /// `None` is every namespace.
    pub(crate) matching: Option<Vec<Regex>>,
    pub(crate) avoiding: Vec<Regex>,
}

impl Patterns {
    pub(crate) fn compile(pattern: &str) -> Result<Regex, String> {
        RegexBuilder::new(pattern).backtrack_limit(MOST_BACKTRACKING).build().map_err(|error| error.to_string())
    }

    /// Whether the namespace is selected. `None` if a pattern hits the backtracking limit.
    pub(crate) fn select(&self, namespace: &str) -> Option<bool> {
        let any_matches = |patterns: &[Regex]| {
            // Anchor by position: if any match starts at 0, the leftmost does. Wrapping the pattern in `^( )` instead
            // would change what `a)(b` means.
            let at_start = |pattern: &Regex| Some(pattern.find(namespace).ok()?.is_some_and(|it| it.start() == 0));
            patterns.iter().try_fold(false, |found, pattern| Some(found || at_start(pattern)?))
        };
        Some(!any_matches(&self.avoiding)? && self.matching.as_deref().map_or(Some(true), any_matches)?)
    }
}

impl PartialEq for Patterns {
    fn eq(&self, other: &Self) -> bool {
        fn texts(patterns: &[Regex]) -> Vec<&str> {
            patterns.iter().map(Regex::as_str).collect()
        }
        self.matching.as_deref().map(texts) == other.matching.as_deref().map(texts)
            && texts(&self.avoiding) == texts(&other.avoiding)
    }
}
