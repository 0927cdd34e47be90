//! What a workload's annotations ask for: the objects whose change restarts it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use killick_api::selector::{self, LabelSelector};
use killick_api::{Problem, Step};

use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Strings};

/// The record has an entry for each, and must fit among the workload's annotations.
pub(crate) const MOST_OBJECTS: usize = 256;

#[derive(Default)]
pub(crate) struct Wish {
    pub(crate) named: BTreeMap<Key, Interest>,
    pub(crate) searches: Vec<Search>,
    /// What is wrong with the annotations. The rest of them is followed, unless the wish `is_refused`.
    pub(crate) faults: Vec<Problem>,
    /// Nothing is followed, and the record stays as it is until the annotations are corrected.
    pub(crate) is_refused: bool,
    /// It comes from another tool's annotations.
    pub(crate) is_drop_in: bool,
    /// Which objects restart it by being deleted. Only a drop-in has any.
    pub(crate) on_deletion: Option<Deletions>,
    /// Set while the drop-in has the workload paused.
    pub(crate) resumes_at: Option<Timestamp>,
}

pub(crate) type Deletions = Box<dyn Fn(&Key) -> bool + Send + Sync>;

/// Which changes to an object count.
#[derive(Clone, Default)]
pub(crate) struct Interest {
    /// `None` is all of them.
    pub(crate) keys: Option<BTreeSet<String>>,
    pub(crate) on_arrival: bool,
    /// Only while the object [is matched](super::seen::Traits::is_matched).
    pub(crate) needs_match: bool,
}

/// Objects that are chosen, and not named.
pub(crate) struct Search {
    pub(crate) kind: DataKind,
    pub(crate) location: Location,
    pub(crate) matcher: Matcher,
    pub(crate) interest: Interest,
}

pub(crate) enum Matcher {
    /// The names that match, but for these.
    Pattern(regex::bytes::Regex, BTreeSet<String>),
    /// The ClusterTrustBundles of a signer, all of whose names have this prefix.
    Signer(String, LabelSelector),
}

impl Wish {
    pub(crate) fn refused(fault: Problem) -> Self {
        Self { faults: vec![fault], is_refused: true, ..Self::default() }
    }

    /// `labels` is `None` for an object that is gone.
    pub(crate) fn search_for(&self, key: &Key, labels: Option<&Strings>) -> Option<&Search> {
        self.searches.iter().find(|search| search.finds(key, labels))
    }

    /// `None` if it does not follow the object.
    pub(crate) fn interest_in(&self, key: &Key, labels: Option<&Strings>) -> Option<&Interest> {
        self.named.get(key).or_else(|| Some(&self.search_for(key, labels)?.interest))
    }

    /// What it follows, for people.
    pub(crate) fn describe(&self) -> Vec<String> {
        let named = self.named.iter().map(|(key, Interest { keys, needs_match, .. })| {
            let keys = keys.as_ref().map(|keys| format!(", keys {}", Vec::from_iter(keys.clone()).join(", ")));
            let condition = if *needs_match { ", if it has the annotation to match" } else { "" };
            format!("{} {}{}{condition}", key.kind.name(), key.name, keys.unwrap_or_default())
        });
        named.chain(self.searches.iter().map(Search::describe)).collect()
    }
}

impl Search {
    fn finds(&self, key: &Key, labels: Option<&Strings>) -> bool {
        (self.kind, &self.location) == (key.kind, &key.location)
            && match &self.matcher {
                Matcher::Pattern(pattern, except) => {
                    pattern.is_match(key.name.as_bytes()) && !except.contains(&*key.name)
                }
                Matcher::Signer(prefix, wanted) => {
                    key.name.starts_with(prefix) && labels.is_none_or(|labels| selector::matches(wanted, labels))
                }
            }
    }

    fn describe(&self) -> String {
        let (names, narrowed) = match &self.matcher {
            Matcher::Pattern(pattern, except) => {
                (pattern.to_string(), except.iter().map(|name| format!(", not {name}")).collect())
            }
            Matcher::Signer(prefix, labels) => {
                let labels = selector::to_query(labels).ok().filter(|it| !it.is_empty());
                (format!("{prefix}*"), labels.map(|it| format!(", with labels {it}")).unwrap_or_default())
            }
        };
        format!("{}s named {names}{narrowed}", self.kind.name())
    }
}

/// A fault in an annotation of the workload itself.
pub(crate) fn fault(annotation: &str, message: impl Into<String>) -> Problem {
    Problem::new(["metadata", "annotations", annotation].map(Step::from).into(), message)
}
