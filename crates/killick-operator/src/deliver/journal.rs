//! Gathers each owner's changes into batches, of which the engine makes one Event and one log line each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use killick_api::reasons;

use crate::model::owner::OwnerId;
use crate::model::pace::Pace;

/// A batch ends once its owner has nothing left to do and has changed nothing for this long.
const QUIET: Duration = Duration::from_millis(500);
/// A batch ends at this age even if the changes go on.
const OLDEST: Duration = Duration::from_secs(10);
/// After this many batches in quick succession, an owner gets one in each `GAP`. Its changes then add up in that one.
const BURST: u32 = 10;
const GAP: Duration = Duration::from_secs(30);
/// How many namespaces, keys and field managers a batch names.
const NAMED: usize = 5;
const KEYS_NAMED: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    CertificatesAdded,
    CertificatesRemoved,
    /// A retained certificate could not be found again.
    RetainedLost,
    Delivered,
    /// Generated values were replaced.
    Rotated,
    Adopted,
    Repaired,
    /// A copy was made to outlive its owner, or lost its marks.
    Released,
    Removed,
    /// A ServiceAccount has gained or lost a copy as a pull secret.
    Linked,
    Unlinked,
}

/// One change. It never holds a value.
#[derive(Clone)]
pub(crate) struct Line {
    pub(crate) action: Action,
    /// The copy's namespace, the name of an object that has none, or the certificate.
    pub(crate) subject: String,
    pub(crate) keys: BTreeSet<String>,
    /// For a repair: the field manager whose edit it undid.
    pub(crate) editor: Option<String>,
}

/// The changes of one action for one owner.
pub(crate) struct Batch {
    pub(crate) owner: OwnerId,
    pub(crate) uid: String,
    pub(crate) action: Action,
    pub(crate) count: usize,
    pub(crate) subjects: Sample,
    pub(crate) keys: Sample,
    pub(crate) editors: Sample,
}

/// The first few names in alphabetical order, and whether there were others.
#[derive(Default)]
pub(crate) struct Sample {
    names: BTreeSet<String>,
    has_more: bool,
}

#[derive(Default)]
pub(super) struct Journal {
    open: HashMap<OwnerId, Page>,
    paces: HashMap<OwnerId, Pace>,
}

struct Page {
    batches: BTreeMap<Action, Batch>,
    first: Instant,
    last: Instant,
}

impl Action {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::CertificatesAdded => reasons::CERTIFICATES_ADDED,
            Self::CertificatesRemoved => reasons::CERTIFICATES_REMOVED,
            Self::RetainedLost => reasons::RETAINED_LOST,
            Self::Delivered => reasons::DELIVERED,
            Self::Rotated => reasons::ROTATED,
            Self::Adopted => reasons::ADOPTED,
            Self::Repaired => reasons::REPAIRED,
            Self::Released => reasons::RELEASED,
            Self::Removed => reasons::REMOVED,
            Self::Linked => reasons::LINKED,
            Self::Unlinked => reasons::UNLINKED,
        }
    }
}

impl Line {
    pub(crate) fn new(action: Action, subject: String) -> Self {
        Self { action, subject, keys: BTreeSet::new(), editor: None }
    }
}

impl Journal {
    pub(super) fn record(&mut self, owner: &OwnerId, uid: &str, line: Line, now: Instant) {
        let page =
            self.open.entry(owner.clone()).or_insert_with(|| Page { batches: BTreeMap::new(), first: now, last: now });
        page.last = now;
        let batch = page.batches.entry(line.action).or_insert_with(|| {
            let (subjects, keys, editors) = Default::default();
            Batch { owner: owner.clone(), uid: uid.to_owned(), action: line.action, count: 0, subjects, keys, editors }
        });
        batch.count += 1;
        batch.subjects.extend([line.subject], NAMED);
        batch.keys.extend(line.keys, KEYS_NAMED);
        batch.editors.extend(line.editor, NAMED);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Takes out the batches that have ended. `is_busy` says whether an owner's delivery goes on.
    pub(super) fn take_due(&mut self, is_busy: &dyn Fn(&OwnerId) -> bool, now: Instant) -> Vec<Batch> {
        self.paces.retain(|_, pace| !pace.owed(now).is_zero());
        let paces = &mut self.paces;
        let due = self.open.extract_if(|owner, page| {
            let has_ended = now >= page.first + OLDEST || (now >= page.last + QUIET && !is_busy(owner));
            let is_due = has_ended && paces.get(owner).is_none_or(|pace| pace.owed(now) + GAP <= GAP * BURST);
            if is_due {
                paces.entry(owner.clone()).or_default().charge(GAP, now);
            }
            is_due
        });
        due.flat_map(|(_, page)| page.batches.into_values()).collect()
    }

    pub(super) fn take_all(&mut self) -> Vec<Batch> {
        self.open.drain().flat_map(|(_, page)| page.batches.into_values()).collect()
    }
}

impl Sample {
    fn extend(&mut self, names: impl IntoIterator<Item = String>, most: usize) {
        for name in names {
            self.names.insert(name);
            if self.names.len() > most {
                self.names.pop_last();
                self.has_more = true;
            }
        }
    }

    /// Such as `a, b, c and more`. `None` if there is no name.
    pub(crate) fn text(&self) -> Option<String> {
        let names: Vec<_> = self.names.iter().map(String::as_str).collect();
        (!names.is_empty()).then(|| names.join(", ") + if self.has_more { " and more" } else { "" })
    }
}

impl Batch {
    /// The Event's text. It starts with the count, so that the counts of many Events can be added up.
    pub(crate) fn note(&self) -> String {
        let (count, subjects, is_one) = (self.count, self.subjects.text().unwrap_or_default(), self.count == 1);
        let certificates = if is_one { "certificate" } else { "certificates" };
        let accounts = if is_one { "ServiceAccount" } else { "ServiceAccounts" };
        let verb = match self.action {
            Action::CertificatesAdded => return format!("{count} {certificates} entered the bundle: {subjects}"),
            Action::CertificatesRemoved => return format!("{count} {certificates} left the bundle: {subjects}"),
            Action::Linked => return format!("{count} {accounts} gained it as a pull secret: {subjects}"),
            Action::Unlinked => return format!("{count} {accounts} lost it as a pull secret: {subjects}"),
            Action::RetainedLost => {
                return format!(
                    "{count} retained {certificates} left early, since neither the record nor a copy is left: {subjects}"
                );
            }
            action => action.reason().to_lowercase(),
        };
        let keys = self.keys.text().map_or_else(|| "No key changed".to_owned(), |keys| format!("Keys: {keys}"));
        let editors = self.editors.text().map(|editors| format!(". Edited by: {editors}")).unwrap_or_default();
        format!("{count} {} {verb}: {subjects}{editors}. {keys}", if is_one { "object" } else { "objects" })
    }
}

#[cfg(test)]
mod tests {
    use killick_api::kinds::OwnerKind;

    use super::*;
    use crate::model::location::Location;

    #[test]
    fn under_any_storm_the_batches_stay_few_and_short_and_their_counts_add_up() {
        let owner = OwnerId::new(OwnerKind::ClusterSecret, &Location::Cluster, "a");
        for seed in 0..50 {
            let (mut random, mut journal) = (fastrand::Rng::with_seed(seed), Journal::default());
            let (start, mut batches) = (Instant::now(), Vec::new());
            let mut now = start;
            for change in 0..2000 {
                now += Duration::from_millis(random.u64(..20 + seed * 20));
                let keys = [format!("key-{}", random.u8(..))].into();
                let line = Line { keys, ..Line::new(Action::Repaired, format!("namespace-{change}")) };
                batches.extend(journal.take_due(&|_| seed % 2 == 0, now));
                journal.record(&owner, "uid", line, now);
            }
            let most = u64::from(BURST) + (now - start).as_secs() / GAP.as_secs();
            assert!((1..=most).contains(&(batches.len() as u64)), "seed {seed}: {}", batches.len());
            batches.extend(journal.take_due(&|_| false, now + GAP));
            assert_eq!(batches.iter().map(|batch| batch.count).sum::<usize>(), 2000, "seed {seed}");
            assert!(journal.is_empty() && batches.iter().all(|batch| batch.note().len() < 300), "seed {seed}");
        }
    }
}
