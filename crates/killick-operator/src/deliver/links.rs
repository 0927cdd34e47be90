//! Decides which copies a ServiceAccount has among its `imagePullSecrets`. Such an entry is called a link.
//!
//! A link lasts as long as its copy, so whatever holds a copy back holds the link too: the removal limit, or `Retain`.

use std::collections::{BTreeMap, BTreeSet};

use killick_api::AccountSelection;
use killick_api::annotations::PULL_SECRETS;
use serde_json::{Value, json};

use crate::model::json::{items, text, version};

/// A tenant can write the annotation too, and each name in it may cost a read.
const MOST_LINKS: usize = 256;

/// What one ClusterSecret asks.
pub(crate) struct Linking {
    /// The name of its copies.
    pub(crate) name: String,
    /// `None` if it wants no link.
    pub(crate) accounts: Option<AccountSelection>,
    /// Its links stay as they are.
    pub(crate) is_frozen: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Add,
    Remove,
    Leave,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Account {
    pub(crate) version: u64,
    /// Its `imagePullSecrets`, in order.
    pub(crate) listed: Vec<String>,
    /// Those that killick has added. It removes no other.
    pub(crate) added: BTreeSet<String>,
}

impl Linking {
    /// For one of this owner's copies, named `secret`, beside the ServiceAccount `account`.
    pub(crate) fn verdict(&self, account: &str, secret: &str) -> Verdict {
        match &self.accounts {
            _ if self.is_frozen => Verdict::Leave,
            Some(accounts) if accounts.matches(account) => {
                if secret == self.name {
                    Verdict::Add
                } else {
                    Verdict::Leave
                }
            }
            _ => Verdict::Remove,
        }
    }
}

impl Account {
    pub(crate) fn new(manifest: &Value) -> Self {
        let added = text(&manifest["metadata"]["annotations"][PULL_SECRETS]).split(',').filter(|it| !it.is_empty());
        Self {
            version: version(manifest),
            listed: items(&manifest["imagePullSecrets"]).iter().map(|it| text(&it["name"]).to_owned()).collect(),
            added: added.take(MOST_LINKS).map(str::to_owned).collect(),
        }
    }

    /// Whether the verdict on this Secret calls for a write.
    pub(crate) fn needs(&self, secret: &str, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Add => !self.listed.iter().any(|it| it == secret),
            Verdict::Remove => self.added.contains(secret),
            Verdict::Leave => false,
        }
    }

    /// The merge patch for these verdicts, if any calls for one.
    pub(crate) fn patch(&self, verdicts: &BTreeMap<String, Verdict>) -> Option<Value> {
        let Self { version, mut listed, mut added } = self.clone();
        for (secret, verdict) in verdicts.iter().filter(|(secret, verdict)| self.needs(secret, **verdict)) {
            if *verdict == Verdict::Add {
                listed.push(secret.clone());
                added.insert(secret.clone());
            } else {
                listed.retain(|it| it != secret);
                added.remove(secret);
            }
        }
        let entries: Vec<_> = listed.iter().map(|name| json!({"name": name})).collect();
        let annotation = (!added.is_empty()).then(|| Vec::from_iter(added.clone()).join(","));
        // The patch replaces the list whole, so without the version it could erase an entry that someone has just added.
        let metadata = json!({"resourceVersion": version.to_string(), "annotations": {PULL_SECRETS: annotation}});
        (listed != self.listed || added != self.added)
            .then(|| json!({"metadata": metadata, "imagePullSecrets": entries}))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sequence_of_verdicts_touches_an_entry_that_was_there_before() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..500 {
            let names = ["a", "b", "c", "d"].map(String::from);
            let theirs: Vec<_> = names.iter().rev().filter(|_| random.bool()).cloned().collect();
            let mut account = Account { listed: theirs.clone(), ..Account::default() };
            for _ in 0..6 {
                let choices = [Verdict::Add, Verdict::Remove, Verdict::Leave];
                let verdicts = names.iter().map(|name| (name.clone(), choices[random.usize(..3)])).collect();
                account = account.patch(&verdicts).map_or(account, |patch| Account::new(&patch));
                assert!(account.patch(&verdicts).is_none(), "one write is enough");
                assert!(account.listed.starts_with(&theirs));
                assert_eq!(BTreeSet::from_iter(account.listed[theirs.len()..].to_vec()), account.added);
            }
        }
    }
}
