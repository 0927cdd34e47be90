//! What the Secret should hold next, with jobs in place of the values that are yet to be drawn.

use std::time::Duration;

use jiff::Timestamp;

use super::job::Job;
use super::record::Record;
use crate::model::object::Body;

pub(super) struct Draft {
    pub(super) body: Body,
    pub(super) jobs: Vec<Job>,
    pub(super) record: Record,
    pub(super) rotation: Rotation,
    pub(super) now: Timestamp,
    /// When something is next due.
    pub(super) again: Option<Timestamp>,
    /// When the certificate that the Secret has now expires.
    pub(super) expiry: Option<Timestamp>,
    pub(super) settling: Option<Settling>,
}

/// The time in which a new issuer is trusted, and does not sign yet.
#[derive(Clone, Copy)]
pub(super) struct Settling {
    pub(super) until: Timestamp,
    /// Whether a change of the spec waits for it too.
    pub(super) holds_an_edit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rotation {
    None,
    Scheduled,
    Asked,
}

pub(super) fn previous(key: &str) -> String {
    format!("{key}.previous")
}

impl Draft {
    pub(super) fn new(body: Body, record: Record, now: Timestamp) -> Self {
        Self {
            body,
            jobs: Vec::new(),
            record,
            rotation: Rotation::None,
            now,
            again: None,
            expiry: None,
            settling: None,
        }
    }

    /// An empty value counts as none.
    pub(super) fn get(&self, key: &str) -> Option<&[u8]> {
        self.body.get(key).filter(|it| !it.is_empty())
    }

    pub(super) fn set(&mut self, key: &str, value: impl Into<Vec<u8>>) {
        self.body.binary.insert(key.to_owned(), value.into());
    }

    pub(super) fn keep_as_previous(&mut self, key: &str) {
        if let Some(value) = self.get(key).map(Vec::from) {
            self.set(&previous(key), value);
            self.record.previous.insert(key.to_owned(), self.now);
        }
    }

    pub(super) fn drop_previous(&mut self, key: &str) {
        self.record.previous.remove(key);
        self.body.binary.remove(&previous(key));
    }

    pub(super) fn wake_at(&mut self, time: Timestamp) {
        if time > self.now {
            self.again = Some(self.again.map_or(time, |again| again.min(time)));
        }
    }

    /// Whether `time` has come. If not, there will be another look then.
    pub(super) fn has_come(&mut self, time: Timestamp) -> bool {
        self.wake_at(time);
        time <= self.now
    }

    pub(super) fn has_passed(&mut self, wait: Duration, since: Timestamp) -> bool {
        self.has_come(since.checked_add(wait).unwrap_or(Timestamp::MAX))
    }
}
