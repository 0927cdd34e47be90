//! One owner's tally for the removal limit: which removals are due, which were recent, and whether they are held.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_api::{Approvable, Hold, RecentRemovals, Removals, annotations, reasons};

use crate::deliver::order::Order;
use crate::model::fingerprint::digest;
use crate::model::object::Key;
use crate::model::problem::Problem;

/// For how long a removal counts towards the limit.
const WINDOW: SignedDuration = SignedDuration::from_mins(10);
/// Times are rounded up to a multiple of this many seconds, which keeps the stored list short.
const STEP: i64 = 30;

/// How many of a hold's copies a new leader can tell to be approved. It holds the others again.
const MOST_APPROVABLE: usize = 2000;

#[derive(Default)]
pub(super) struct Tally {
    /// The copies that are due to go and not approved, each with a hash of its key and UID.
    due: BTreeMap<Key, u64>,
    /// The sum of those hashes. It names the set, and takes no time to keep current.
    sum: u64,
    approved: BTreeSet<Key>,
    /// `None` until what was stored has been read.
    memory: Option<Removals>,
    /// False while not all the removals that are due are known.
    is_weighed: bool,
}

/// What the limit says of one removal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Go,
    Held,
    Unknown,
}

impl Tally {
    pub(super) fn remember(&mut self, removals: Removals) {
        self.memory = Some(removals);
    }

    /// Takes whether the copy at `key`, which has this UID, is due to go. Returns whether that is news.
    pub(super) fn set_due(&mut self, key: &Key, uid: Option<&str>) -> bool {
        let Some(uid) = uid else {
            let hash = self.due.remove(key);
            self.sum = self.sum.wrapping_sub(hash.unwrap_or_default());
            return self.approved.remove(key) || hash.is_some();
        };
        if self.approved.contains(key) {
            return false;
        }
        let hash = hash(&format!("{key} {uid}"));
        let old = self.due.insert(key.clone(), hash);
        self.sum = self.sum.wrapping_sub(old.unwrap_or_default()).wrapping_add(hash);
        old != Some(hash)
    }

    /// Takes that the copy at `key` has been removed.
    pub(super) fn count(&mut self, key: &Key, now: Timestamp) {
        let counts = self.due.contains_key(key) || self.approved.contains(key);
        let Some(Removals { recent, hold, .. }) = self.memory.as_mut().filter(|_| counts) else { return };
        // Old entries go only now, so that nothing is written just because time has passed.
        recent.retain(|entry| is_recent(entry, hold.as_ref(), now));
        let time = Time(Timestamp::from_second((now.as_second() / STEP + 1) * STEP).unwrap_or(now));
        match recent.last_mut().filter(|last| last.time == time) {
            Some(last) => last.count += 1,
            None => recent.push(RecentRemovals { time, count: 1 }),
        }
    }

    pub(super) fn verdict(&self, key: &Key) -> Verdict {
        match &self.memory {
            _ if self.approved.contains(key) => Verdict::Go,
            Some(memory) if self.is_weighed && self.due.contains_key(key) => {
                if memory.hold.is_some() {
                    Verdict::Held
                } else {
                    Verdict::Go
                }
            }
            _ => Verdict::Unknown,
        }
    }

    /// Begins or ends the hold. `order` is `None` while not all the removals that are due are known, and `copies` is how
    /// many the owner has. Returns the keys whose verdict has changed.
    pub(super) fn weigh(&mut self, order: Option<&Order>, copies: usize, now: Timestamp) -> Vec<Key> {
        let before = (self.is_weighed, self.hold().is_some());
        self.is_weighed = order.is_some() && self.memory.is_some();
        let Some(order) = order.filter(|_| self.is_weighed) else { return Vec::new() };
        let resumed = if before.0 { Vec::new() } else { self.resume_approval(order) };
        let hold = self.hold_due(order, copies, now);
        let is_approved = hold.as_ref().is_some_and(|hold| order.brakes.approval.as_ref() == Some(&hold.token));
        let memory = self.memory.get_or_insert_default();
        if let Some(Hold { token, .. }) = &hold {
            let copies = self.due.values().take(MOST_APPROVABLE).map(|hash| tag(*hash)).collect();
            memory.approvable = Some(Approvable { token: token.clone(), copies });
        } else if self.approved.is_empty() {
            memory.approvable = None;
        }
        memory.hold = hold.filter(|_| !is_approved);
        if !is_approved && before == (true, self.hold().is_some()) {
            return Vec::new();
        }
        let keys = self.due.keys().cloned().chain(resumed).collect();
        if is_approved {
            self.approved.extend(std::mem::take(&mut self.due).into_keys());
            self.sum = 0;
        }
        keys
    }

    /// Approves what is left of the removals that an earlier leader had begun, and returns their keys.
    fn resume_approval(&mut self, order: &Order) -> Vec<Key> {
        let stored = self.memory.as_ref().and_then(|it| it.approvable.as_ref());
        let Some(Approvable { copies, .. }) = stored.filter(|it| order.brakes.approval.as_ref() == Some(&it.token))
        else {
            return Vec::new();
        };
        let tags: BTreeSet<_> = copies.as_bytes().chunks(8).collect();
        let left: Vec<_> = self
            .due
            .iter()
            .filter(|(_, hash)| tags.contains(tag(**hash).as_bytes()))
            .map(|(key, _)| key.clone())
            .collect();
        for key in &left {
            self.set_due(key, None);
            self.approved.insert(key.clone());
        }
        left
    }

    /// The hold that the limit asks for, approved or not.
    fn hold_due(&self, order: &Order, copies: usize, now: Timestamp) -> Option<Hold> {
        let recent = self.recent(now);
        let begun_now = || (Time(Timestamp::from_second(now.as_second()).unwrap_or(now)), copies + recent);
        let (since, copies) = self.hold().map_or_else(begun_now, |hold| (hold.since.clone(), hold.copies));
        if self.due.is_empty() || self.due.len() + self.approved.len() + recent <= order.brakes.limit.of(copies) {
            return None;
        }
        // With the time in it, a token does not fit the same mistake made again.
        let token = format!("{:016x}", hash(&format!("{} {} {}", order.owner.uid, since.0, self.sum)));
        let first = self.due.keys().take(Hold::MAX_LISTED).map(ToString::to_string).collect();
        Some(Hold { since, copies, count: self.due.len(), first, token })
    }

    /// What is to be stored.
    pub(super) fn memory(&self) -> Option<&Removals> {
        self.memory.as_ref()
    }

    /// The copies that the limit holds.
    pub(super) fn held(&self) -> impl Iterator<Item = &Key> {
        self.hold().filter(|_| self.is_weighed).into_iter().flat_map(|_| self.due.keys())
    }

    /// What status says of the hold.
    pub(super) fn problem(&self, order: &Order) -> Option<Problem> {
        let Hold { since, copies, count, first, token } = self.hold().filter(|_| self.is_weighed)?;
        let due = if *count == 1 { "1 copy is".to_owned() } else { format!("{count} copies are") };
        let earlier = match self.recent(since.0) + self.approved.len() {
            0 => "which is".to_owned(),
            recent => format!("which with {recent} recent removals is"),
        };
        let message = format!(
            "{due} due to go, {earlier} above the removal limit of {}, so none does: {}{}. Undo the change, or run \
             `killick approve {}`, which sets the annotation {}={token}",
            order.brakes.limit.of(*copies),
            first[..first.len().min(3)].join(", "),
            if *count > 3 { " and more" } else { "" },
            order.owner.argument(),
            annotations::APPROVE_REMOVAL,
        );
        Some(Problem::new(reasons::REMOVAL_HELD, message))
    }

    fn hold(&self) -> Option<&Hold> {
        self.memory.as_ref()?.hold.as_ref()
    }

    fn recent(&self, now: Timestamp) -> usize {
        let entries = self.memory.iter().flat_map(|memory| &memory.recent);
        entries.filter(|entry| is_recent(entry, self.hold(), now)).map(|entry| entry.count).sum()
    }
}

/// During a hold the clock stands still, so that no hold ends merely because nobody has looked at it.
fn is_recent(entry: &RecentRemovals, hold: Option<&Hold>, now: Timestamp) -> bool {
    hold.map_or(now, |hold| hold.since.0).duration_since(entry.time.0) < WINDOW
}

fn tag(hash: u64) -> String {
    format!("{:08x}", hash >> 32)
}

fn hash(text: &str) -> u64 {
    digest(&[text.as_bytes()]).first_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes))
}
