//! The list of every Secret or ConfigMap, which finds the placeholders that were made while killick was not watching.
//!
//! They have no label to select them by, and the list is dear. So it is made only once some owner could fill one.

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::model::object::DataKind;

#[derive(Default)]
pub(crate) struct Surveys {
    secrets: Survey,
    config_maps: Survey,
}

#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) wanted: CancellationToken,
    /// Each watch that has yet to make the list holds a receiver.
    watches: watch::Sender<()>,
}

/// Drop it once the watch has made the list, or cannot.
pub(super) type Duty = watch::Receiver<()>;

impl Surveys {
    pub(crate) fn of(&self, kind: DataKind) -> &Survey {
        if kind == DataKind::Secret { &self.secrets } else { &self.config_maps }
    }
}

impl Survey {
    pub(super) fn enlist(&self) -> Duty {
        self.watches.subscribe()
    }

    /// Has it made, unless it has been, and waits for it.
    pub(super) async fn complete(&self) {
        self.wanted.cancel();
        self.watches.closed().await;
    }
}
