//! What the controllers share during one term as leader.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::replica::Replica;
use crate::deliver::Deliverer;
use crate::inputs::triggers::Triggers;
use crate::kinds::template::Commons;

pub(crate) struct Term {
    pub(crate) replica: Arc<Replica>,
    pub(crate) deliverer: Arc<Deliverer>,
    pub(crate) triggers: Arc<Triggers>,
    pub(crate) templates: Commons,
    pub(crate) ended: CancellationToken,
}

impl Term {
    /// Runs a task until it ends or the term does.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> tokio::task::JoinHandle<Option<()>> {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(task))
    }
}
