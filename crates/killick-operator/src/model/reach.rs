//! Namespaces that are chosen as reflector and replicator choose them: by a list of patterns, or by labels.
//!
//! Tenants write these patterns, and they run while the ledger is locked. So their number, size and steps are bounded.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use killick_api::selector::{self, LabelSelector};
use killick_api::syntax::is_dns_label;
use regex::bytes::{Regex, RegexBuilder};

use super::namespaces::Namespace;

const MOST_PATTERNS: usize = 32;
const MOST_LOOK_AROUNDS: usize = 4;
const LONGEST_PATTERN: usize = 256;
const LARGEST_PROGRAM: usize = 32 << 10;
const MOST_BACKTRACKING: usize = 10_000;

/// Every part must let a namespace in.
#[derive(PartialEq)]
pub(crate) struct Reaches {
    pub(crate) parts: Vec<Reach>,
    /// The namespaces in which nothing is made or removed.
    pub(crate) spared: Arc<NameList>,
}

/// The namespaces of the list, and those that the selector matches.
#[derive(PartialEq)]
pub(crate) struct Reach {
    /// The annotation that has the list.
    pub(crate) annotation: &'static str,
    pub(crate) list: NameList,
    pub(crate) selector: Option<LabelSelector>,
}

#[derive(Default)]
pub(crate) struct NameList {
    pub(crate) names: BTreeSet<String>,
    pub(crate) patterns: Vec<(String, Pattern)>,
    /// The pattern that has run out of steps. From then on the list matches nothing for certain.
    too_slow: OnceLock<String>,
}

pub(crate) enum Pattern {
    /// It matches anywhere in the name.
    Found(Regex),
    /// Its first match is the whole name.
    Spanning(Regex),
    /// The same, for one that needs backtracking.
    LookingAround(Box<fancy_regex::Regex>),
}

impl Reaches {
    /// `None` if the namespace is spared, or a pattern is too slow.
    pub(crate) fn select(&self, namespace: &Namespace) -> Option<bool> {
        let lets_in = |Reach { list, selector, .. }: &Reach| {
            let has_labels = || selector.as_ref().is_some_and(|it| selector::matches(it, &namespace.labels()));
            Some(list.has(&namespace.name)? || has_labels())
        };
        let is_selected = self.parts.iter().try_fold(true, |all, part| Some(lets_in(part)? && all))?;
        (!self.spared.has(&namespace.name)?).then_some(is_selected)
    }

    /// Says which pattern has turned out too slow, if any.
    pub(crate) fn fault(&self) -> Option<String> {
        let (annotation, pattern) = self.parts.iter().find_map(|it| Some((it.annotation, it.list.too_slow.get()?)))?;
        Some(format!("{annotation}: {pattern:?} takes over {MOST_BACKTRACKING} steps for some namespace. Simplify it"))
    }

    /// About how much memory it may take.
    pub(crate) fn cost(&self) -> usize {
        self.parts.iter().map(|it| 2 * LARGEST_PROGRAM * it.list.patterns.len() + 128 * it.list.names.len()).sum()
    }
}

impl NameList {
    /// Takes entries that are plain names as such, and compiles the others.
    pub(crate) fn new<'a>(
        entries: impl Iterator<Item = &'a str>,
        compile: fn(&str) -> Result<Pattern, String>,
    ) -> Result<Self, String> {
        let (names, patterns): (Vec<_>, Vec<_>) = entries.partition(|entry| is_dns_label(entry));
        Ok(Self { names: names.into_iter().map(str::to_owned).collect(), ..Self::of_patterns(&patterns, compile)? })
    }

    pub(crate) fn of_patterns(texts: &[&str], compile: fn(&str) -> Result<Pattern, String>) -> Result<Self, String> {
        if texts.len() > MOST_PATTERNS {
            return Err(format!("it has {} patterns; the limit is {MOST_PATTERNS}, beside plain names", texts.len()));
        }
        let mut list = Self::default();
        for text in texts {
            if text.len() > LONGEST_PATTERN {
                return Err(format!("a pattern is above the limit of {LONGEST_PATTERN} bytes"));
            }
            let pattern = compile(text).map_err(|why| format!("{text:?} is no pattern that killick can use: {why}"))?;
            list.patterns.push(((*text).to_owned(), pattern));
            if list.patterns.iter().filter(|(_, it)| matches!(it, Pattern::LookingAround(_))).count()
                > MOST_LOOK_AROUNDS
            {
                return Err(format!("at most {MOST_LOOK_AROUNDS} patterns may use look-around"));
            }
        }
        Ok(list)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.patterns.is_empty()
    }

    /// `None` once a pattern has been too slow.
    pub(crate) fn has(&self, name: &str) -> Option<bool> {
        if self.too_slow.get().is_some() {
            return None;
        }
        self.patterns.iter().try_fold(self.names.contains(name), |found, (text, pattern)| {
            let matches = pattern.matches(name);
            if matches.is_none() {
                self.too_slow.get_or_init(|| text.clone());
            }
            Some(matches? || found)
        })
    }
}

impl PartialEq for NameList {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names && self.patterns.iter().map(|it| &it.0).eq(other.patterns.iter().map(|it| &it.0))
    }
}

impl Pattern {
    pub(crate) fn found(text: &str) -> Result<Self, String> {
        linear(text).map(Self::Found)
    }

    /// As replicator reads an entry: with `^` and `$` added, and no group around it.
    pub(crate) fn anchored(text: &str) -> Result<Self, String> {
        Self::found(&anchored(text))
    }

    /// As reflector reads an entry.
    pub(crate) fn spanning(text: &str) -> Result<Self, String> {
        if !["(?=", "(?!", "(?<=", "(?<!"].iter().any(|it| text.contains(it)) {
            return linear(text).map(Self::Spanning);
        }
        // Names are ASCII, and the classes of Unicode would not fit the size limit.
        let mut builder = fancy_regex::RegexBuilder::new(&text.replace(r"\w", "[0-9A-Za-z_]").replace(r"\d", "[0-9]"));
        builder.backtrack_limit(MOST_BACKTRACKING).delegate_size_limit(LARGEST_PROGRAM);
        let built = builder.delegate_dfa_size_limit(LARGEST_PROGRAM).build();
        built.map(|it| Self::LookingAround(Box::new(it))).map_err(|error| last_line(&error))
    }

    fn matches(&self, name: &str) -> Option<bool> {
        Some(match self {
            Self::Found(regex) => regex.is_match(name.as_bytes()),
            Self::Spanning(regex) => regex.find(name.as_bytes()).is_some_and(|it| it.len() == name.len()),
            Self::LookingAround(regex) => regex.find(name).ok()?.is_some_and(|it| it.as_str() == name),
        })
    }
}

pub(crate) fn anchored(text: &str) -> String {
    format!("{}{text}{}", if text.starts_with('^') { "" } else { "^" }, if text.ends_with('$') { "" } else { "$" })
}

fn linear(text: &str) -> Result<Regex, String> {
    let built =
        RegexBuilder::new(text).unicode(false).size_limit(LARGEST_PROGRAM).dfa_size_limit(LARGEST_PROGRAM).build();
    built.map_err(|error| last_line(&error))
}

/// The lines before it draw the pattern.
fn last_line(error: &dyn std::fmt::Display) -> String {
    error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    type Compile = fn(&str) -> Result<Pattern, String>;

    #[test]
    fn each_tool_reads_a_pattern_in_its_own_way() {
        for (compile, pattern, name, matches) in [
            (Pattern::spanning as Compile, "app|app-dev", "app-dev", false),
            (Pattern::spanning, "app-dev|app", "app-dev", true),
            (Pattern::spanning, "prod", "preprod", false),
            (Pattern::spanning, "Prod", "prod", false),
            (Pattern::spanning, r"team-\w{1,58}", "team-a1", true),
            (Pattern::spanning, r"^(?!kube-)[\w-]+", "kube-system", false),
            (Pattern::spanning, r"^(?!kube-)[\w-]+", "team-a", true),
            (Pattern::spanning, r".*(?<!-test)", "a-test", false),
            (Pattern::anchored, "a|b", "a-x", true),
            (Pattern::anchored, "a|b", "x-b", true),
            (Pattern::anchored, "a|b", "b-a", false),
            (Pattern::anchored, "*", "any", true),
            (Pattern::anchored, "prod", "preprod", false),
        ] {
            assert_eq!(
                NameList::new([pattern].into_iter(), compile).unwrap().has(name),
                Some(matches),
                "{pattern} {name}"
            );
        }
    }

    #[test]
    fn a_pattern_that_is_bad_or_too_dear_is_refused_by_name() {
        for (compile, pattern) in
            [(Pattern::spanning as Compile, "*"), (Pattern::anchored, "(?!a).*"), (Pattern::anchored, "(a{99}){99}")]
        {
            let error = NameList::new([pattern].into_iter(), compile).err().unwrap();
            assert!(error.contains(pattern) && !error.contains('\n'), "{error}");
        }
        assert!(NameList::new(["a.*"; 33].into_iter(), Pattern::spanning).is_err());
        assert!(NameList::new(["(?!a).*"; 5].into_iter(), Pattern::spanning).is_err());
        let slow = NameList::new(["b", "((?=a)a+)+b"].into_iter(), Pattern::spanning).unwrap();
        assert_eq!([slow.has("b"), slow.has(&"a".repeat(63)), slow.has("b")], [Some(true), None, None]);
    }
}
