//! What tasks contribute to the leader's announcement.

use std::sync::{Arc, Weak};

use super::announcement::{BundleState, Refusal};
use super::standings::Standings;
use crate::deliver::Seal;
use crate::model::locked::Locked;

pub(crate) enum Notice {
    /// With the bundle's `Kind NAME`.
    Bundle(String, BundleState),
    Refusal(Refusal),
    Restarts(Standings),
    Seal(Seal),
}

#[derive(Default)]
pub(crate) struct Board(Locked<Vec<Weak<Notice>>>);

impl Board {
    /// The notice stays up until the result is dropped.
    pub(crate) fn post(&self, notice: Notice) -> Arc<Notice> {
        let notice = Arc::new(notice);
        self.0.lock().push(Arc::downgrade(&notice));
        notice
    }

    pub(crate) fn notices(&self) -> Vec<Arc<Notice>> {
        let mut posted = self.0.lock();
        posted.retain(|notice| notice.strong_count() > 0);
        posted.iter().filter_map(Weak::upgrade).collect()
    }
}
