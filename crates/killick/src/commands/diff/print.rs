//! A diff, for people and for programs.

use std::collections::{BTreeMap, BTreeSet};

use killick_operator::preview::diff::{Change, Diff, Link, Outlook, Restart, Verb};
use killick_pki::Certificate;
use serde_json::{Value, json};

use crate::output::{Tone, count, plain};

/// How many namespaces or objects a line names, without `--all`.
const NAMED: usize = 5;

pub(super) fn json(diff: &Diff) -> Value {
    let [mut changes, mut certificates, mut problems, mut links] = <[Vec<Value>; 4]>::default();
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
        links.extend(outlook.links.iter().map(|Link { is_added, namespace, account, secret }| {
            let action = if *is_added { "add" } else { "remove" };
            json!({"owner": owner, "action": action, "namespace": namespace, "name": account, "secret": secret})
        }));
        problems.extend(
            outlook
                .problem
                .iter()
                .map(|(reason, message)| json!({"owner": owner, "reason": reason, "message": message})),
        );
    }
    let restart = |Restart { kind, namespace, name, because, is_halted }: &Restart| {
        flagged(json!({"kind": kind, "namespace": namespace, "name": name, "because": because}), "halted", *is_halted)
    };
    let mut report = json!({"certificates": certificates, "problems": problems, "notChecked": diff.not_checked});
    (report["restarts"], report["serviceAccounts"]) = (diff.restarts.iter().map(restart).collect(), links.into());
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
    if diff.owners.is_empty() && diff.restarts.is_empty() {
        return if diff.not_checked.is_empty() { "No change.\n" } else { "No change in what could be checked.\n" }
            .into();
    }
    let most = if names_all { usize::MAX } else { NAMED };
    let owners = diff.owners.iter().map(|outlook| of_owner(outlook, most));
    owners.chain((!diff.restarts.is_empty()).then(|| of_restarts(&diff.restarts, most))).collect::<Vec<_>>().join("\n")
}

fn line(tone: Tone, label: &str, rest: &str) -> String {
    format!("  {} {}\n", tone.paint(&format!("{label:8}")), plain(rest))
}

/// The first `most`, and how many others there are.
fn some_of(names: &[String], most: usize) -> String {
    let more = names.len().checked_sub(most).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    names[..most.min(names.len())].join(", ") + &more.unwrap_or_default()
}

fn of_restarts(restarts: &[Restart], most: usize) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for Restart { kind, namespace, name, because, is_halted } in restarts {
        groups.entry((kind, is_halted, because)).or_default().push(format!("{namespace}/{name}"));
    }
    let lines = groups.into_iter().map(|((kind, is_halted, because), names)| {
        let why = match (is_halted, Vec::from_iter(because.clone()).join(", ")) {
            (true, _) => "halted by failed rollouts".to_owned(),
            (_, because) if because.is_empty() => "due already".to_owned(),
            (_, because) => format!("for {because}"),
        };
        line(Tone::Warning, "restart", &format!("{}, {why}: {}", count(names.len(), kind), some_of(&names, most)))
    });
    format!("Workloads\n{}", lines.collect::<String>())
}

fn of_owner(outlook: &Outlook, most: usize) -> String {
    let mut groups = BTreeMap::<_, Vec<&Change>>::new();
    for it in &outlook.changes {
        groups.entry((it.verb, it.kind, &it.name, it.is_held, it.is_suspended)).or_default().push(it);
    }
    let mut text = format!("{}\n", plain(&outlook.owner));
    let mut line = |tone: Tone, label: &str, rest: &str| text += &line(tone, label, rest);
    for ((verb, _, _, is_held, is_suspended), changes) in groups {
        let (tone, label) = match verb {
            Verb::Create => (Tone::Good, "create"),
            Verb::Update => (Tone::Warning, "update"),
            Verb::Adopt => (Tone::Warning, "adopt"),
            Verb::Remove => (Tone::Bad, "remove"),
            Verb::Conflict => (Tone::Bad, "conflict"),
        };
        line(tone, label, &of_group(&changes, most));
        if is_held {
            line(tone, "", "That is above the removal limit, so it is held until `killick approve`");
        }
        if is_suspended {
            line(tone, "", "That waits for `killick resume`");
        }
    }
    let mut links = BTreeMap::<_, Vec<_>>::new();
    for Link { is_added, namespace, account, secret } in &outlook.links {
        links.entry((!is_added, secret)).or_default().push(format!("{namespace}/{account}"));
    }
    for ((is_removed, secret), names) in links {
        let (tone, label, word) = if is_removed { (Tone::Bad, "remove", "from") } else { (Tone::Good, "add", "to") };
        let accounts = format!("{}: {}", count(names.len(), "ServiceAccount"), some_of(&names, most));
        line(tone, label, &format!("pull secret {secret} {word} {accounts}"));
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
    let namespaces: Vec<_> = changes.iter().filter_map(|it| it.namespace.clone()).collect();
    let place = if namespaces.is_empty() { String::new() } else { format!(" in {}", some_of(&namespaces, most)) };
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
