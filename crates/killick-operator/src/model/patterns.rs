//! Namespaces that are chosen by regular expressions, as a clustersecret.io ClusterSecret chooses them.

use fancy_regex::{Regex, RegexBuilder};

/// Ample for a name of 63 characters. A pattern runs on every namespace, and other objects wait meanwhile.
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

    /// `None` if a pattern backtracks too much to tell.
    pub(crate) fn select(&self, namespace: &str) -> Option<bool> {
        let any_matches = |patterns: &[Regex]| {
            // The leftmost match starts at 0 if any does. Wrapping the pattern in ^( ) would change what `a)(b` means.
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
