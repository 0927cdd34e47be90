//! What the controllers share during one term as leader.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::replica::Replica;
use crate::deliver::Deliverer;
use crate::inputs::live::handles::Handles;

pub(crate) struct Term {
    pub(crate) replica: Arc<Replica>,
    pub(crate) deliverer: Arc<Deliverer>,
    pub(crate) inputs: Arc<Handles>,
    pub(crate) ended: CancellationToken,
}

impl Term {
    pub(crate) fn new(replica: Arc<Replica>) -> Self {
        let (deliverer, ended) = (Arc::new(Deliverer::new(&replica.settings)), CancellationToken::new());
        let inputs = Handles::new(replica.api.clone(), deliverer.clone(), replica.settings.extents(), ended.clone());
        Self { replica, deliverer, inputs: Arc::new(inputs), ended }
    }

    /// Runs a task until it ends or the term does.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> tokio::task::JoinHandle<Option<()>> {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(task))
    }
}
