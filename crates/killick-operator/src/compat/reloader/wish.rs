//! Turns Reloader's annotations into the objects to follow.

use jiff::Timestamp;
use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

use super::asks::{Asks, container_for, pause_period, refusals};
use super::marks::deletions;
use crate::kinds::restart::references::references;
use crate::kinds::restart::wish::{Interest, MOST_OBJECTS, Matcher, Search, Wish, fault};
use crate::model::json::text;
use crate::model::object::{DataKind, Key};
use crate::model::workload::{WorkloadId, WorkloadKind};
use crate::settings::ReloaderOptions;

/// Each is compiled when the workload changes, and run on every name in its namespace.
const MOST_PATTERNS: usize = 32;
const LARGEST_PATTERN: usize = 32 << 10;

/// `None` if the workload asks for nothing, or refers to nothing.
pub(super) fn wish(options: &ReloaderOptions, id: &WorkloadId, manifest: &Value) -> Option<Wish> {
    let mut wish = Wish { is_drop_in: true, faults: refusals(manifest), ..Wish::default() };
    options.kinds().for_each(|kind| follow(&mut wish, options, kind, id, manifest));
    wish.on_deletion = options.reload_on_delete.then(|| deletions(options, id, manifest));
    let paused_at = text(&manifest["metadata"]["annotations"][&options.pause_deployment_time_annotation]);
    let period = pause_period(options, id, manifest);
    if id.kind == WorkloadKind::Deployment && !paused_at.is_empty() {
        // If someone has resumed it, the annotation goes at once. It would make their next pause look like Reloader's.
        let end = || paused_at.parse::<Timestamp>().ok()?.checked_add(period.clone().ok()??).ok();
        wish.resumes_at = Some(end().filter(|_| manifest["spec"]["paused"] == true).unwrap_or(Timestamp::UNIX_EPOCH));
    }
    let follows = !wish.named.is_empty() || !wish.searches.is_empty();
    let asks = follows || !wish.faults.is_empty() || wish.resumes_at.is_some();
    wish.is_refused = !follows && !wish.faults.is_empty();
    if let Err(message) = period {
        wish.faults.push(fault(&options.pause_deployment_annotation, message));
        wish.is_refused = true;
    }
    asks.then_some(wish)
}

fn follow(wish: &mut Wish, options: &ReloaderOptions, kind: DataKind, id: &WorkloadId, manifest: &Value) {
    let (asks, pod) = (Asks::new(options, kind, manifest), &manifest["spec"]["template"]["spec"]);
    let interest = Interest { on_arrival: options.reload_on_create, ..Interest::default() };
    let (names, patterns): (Vec<&str>, Vec<&str>) = asks.patterns.iter().partition(|it| is_plain(it));
    if patterns.len() > MOST_PATTERNS {
        wish.faults.push(asks.fault(format!("it may have up to {MOST_PATTERNS} patterns, so the rest are skipped")));
    }
    for pattern in patterns.into_iter().take(MOST_PATTERNS) {
        match compile(pattern) {
            Some(compiled) => {
                let matcher = Matcher::Pattern(compiled, asks.excluded.clone());
                wish.searches.push(Search { kind, location: id.location(), matcher, interest: interest.clone() });
            }
            None => {
                let message =
                    format!("{:?} is no regular expression, or too large, so it is skipped", format!("{pattern:.80}"));
                wish.faults.push(asks.fault(message));
            }
        }
    }
    let key = |name: &str| (!asks.excluded.contains(name)).then(|| Key::new(kind, &id.location(), name));
    wish.named.extend(names.into_iter().filter_map(key).map(|key| (key, interest.clone())));
    if asks.is_auto || asks.searches {
        let references = references(pod);
        let used: std::collections::BTreeSet<_> =
            references.iter().filter(|it| it.kind == kind).map(|it| it.name).collect();
        let used = used
            .into_iter()
            .take(4 * MOST_OBJECTS)
            .filter(|name| container_for(pod, &references, kind, name).is_some());
        for key in used.filter_map(key) {
            let needs_match = !asks.is_auto && wish.search_for(&key, None).is_none();
            wish.named.entry(key).or_insert_with(|| Interest { needs_match, ..interest.clone() });
        }
    }
}

/// Whether the pattern matches only itself.
fn is_plain(pattern: &str) -> bool {
    killick_api::syntax::is_object_name(pattern) && !pattern.contains('.')
}

/// Reloader adds the anchors with no group around the pattern, so `a|b` matches `ax` and `xb`.
fn compile(pattern: &str) -> Option<Regex> {
    let mut builder = RegexBuilder::new(&format!("^{pattern}$"));
    builder.unicode(false).size_limit(LARGEST_PATTERN).dfa_size_limit(LARGEST_PATTERN).build().ok()
}
