//! A diff, for people and for programs.

use std::collections::{BTreeMap, BTreeSet};

use killick_operator::preview::diff::{Change, Diff, Outlook, Verb};
use killick_pki::Certificate;
use serde_json::{Value, json};

use crate::output::{Tone, count, plain};

/// How many namespaces a line names, without `--all`.
const NAMED: usize = 5;

pub(super) fn json(diff: &Diff) -> Value {
    let (mut changes, mut certificates, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for outlook in &diff.owners {
        let owner = &outlook.owner;
        for Change { verb, kind, namespace, name, keys, is_held, is_suspended } in &outlook.changes {
            let change = json!({"owner": owner, "action": verb, "kind": kind.name(), "namespace": namespace, "name": name, "keys": keys});
            changes.push(flagged(flagged(change, "held", *is_held), "suspended", *is_suspended));
        }
        certificates.extend(turnover(outlook).map(|(action, it)| {
            let entry = json!({"owner": owner, "action": action, "subject": it.subject(), "fingerprint": it.fingerprint(), "expiry": it.not_after()});
            flagged(entry, "suspended", outlook.is_suspended)
        }));
        problems.extend(
            outlook
                .problem
                .iter()
                .map(|(reason, message)| json!({"owner": owner, "reason": reason, "message": message})),
        );
    }
    let mut report =
        json!({"certificates": certificates, "problems": problems, "restarts": [], "notChecked": diff.not_checked});
    // Moved in and not copied, since there may be very many.
    report["changes"] = changes.into();
    report
}

fn flagged(mut entry: Value, flag: &str, is_so: bool) -> Value {
    if is_so {
        entry[flag] = true.into();
    }
    entry
}

pub(super) fn text(diff: &Diff, names_all: bool) -> String {
    if diff.owners.is_empty() {
        return if diff.not_checked.is_empty() { "No change.\n" } else { "No change in what could be checked.\n" }
            .into();
    }
    diff.owners.iter().map(|outlook| of_owner(outlook, names_all)).collect::<Vec<_>>().join("\n")
}

fn of_owner(outlook: &Outlook, names_all: bool) -> String {
    let mut groups = BTreeMap::<_, Vec<&Change>>::new();
    for it in &outlook.changes {
        groups.entry((it.verb, it.kind, &it.name, it.is_held, it.is_suspended)).or_default().push(it);
    }
    let mut text = format!("{}\n", plain(&outlook.owner));
    let mut line = |tone: Tone, label: &str, rest: &str| {
        text += &format!("  {} {}\n", tone.paint(&format!("{label:8}")), plain(rest));
    };
    for ((verb, _, _, is_held, is_suspended), changes) in groups {
        let (tone, label) = match verb {
            Verb::Create => (Tone::Good, "create"),
            Verb::Update => (Tone::Warning, "update"),
            Verb::Adopt => (Tone::Warning, "adopt"),
            Verb::Remove => (Tone::Bad, "remove"),
            Verb::Conflict => (Tone::Bad, "conflict"),
        };
        line(tone, label, &of_group(&changes, if names_all { usize::MAX } else { NAMED }));
        if is_held {
            line(tone, "", "That is above the removal limit, so it is held until `killick approve`");
        }
        if is_suspended {
            line(tone, "", "That waits for `killick resume`");
        }
    }
    for (action, it) in turnover(outlook) {
        let about = format!(
            "certificate {}, which expires {}, SHA-256 {}",
            it.subject(),
            it.not_after().strftime("%F"),
            it.fingerprint()
        );
        line(if action == "add" { Tone::Good } else { Tone::Bad }, action, &about);
    }
    if let Some((reason, message)) = &outlook.problem {
        line(Tone::Bad, "fails", &format!("{reason}: {message}"));
    }
    text
}

/// Changes that differ only in their namespace and their keys.
fn of_group(changes: &[&Change], most: usize) -> String {
    let Change { verb, kind, name, .. } = changes[0];
    let namespaces: Vec<_> = changes.iter().filter_map(|it| it.namespace.as_deref()).take(most).collect();
    let place = match (namespaces.join(", "), changes.len() - namespaces.len()) {
        (named, _) if named.is_empty() => String::new(),
        (named, 0) => format!(" in {named}"),
        (named, more) => format!(" in {named} and {more} more"),
    };
    let keys: Vec<_> =
        changes.iter().flat_map(|it| &it.keys).map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect();
    let keys = match verb {
        Verb::Remove | Verb::Conflict => String::new(),
        _ if keys.is_empty() => ". No key changes".to_owned(),
        _ => format!(". Keys: {}", keys.join(", ")),
    };
    format!("{} named {name}{place}{keys}", count(changes.len(), kind.name()))
}

fn turnover(outlook: &Outlook) -> impl Iterator<Item = (&'static str, &Certificate)> {
    outlook.added.iter().map(|it| ("add", it)).chain(outlook.removed.iter().map(|it| ("remove", it)))
}
