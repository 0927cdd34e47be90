//! What the controllers share during one term as leader.

use std::sync::Arc;

use super::budget::Budgets;
use super::replica::Replica;
use crate::deliver::Deliverer;
use crate::inputs::live::handles::Handles;
use crate::telemetry::tasks::Tasks;

pub(crate) struct Term {
    pub(crate) replica: Arc<Replica>,
    pub(crate) deliverer: Arc<Deliverer>,
    pub(crate) inputs: Arc<Handles>,
    pub(crate) budgets: Budgets,
    /// They end with the term.
    pub(crate) tasks: Tasks,
}

impl Term {
    pub(crate) fn new(replica: Arc<Replica>) -> Self {
        let (deliverer, tasks) =
            (Arc::new(Deliverer::new(&replica.settings, replica.metrics.clone())), replica.tasks.child());
        let inputs = Handles::new(replica.api.clone(), deliverer.clone(), replica.settings.extents(), tasks.clone());
        Self { replica, deliverer, inputs: Arc::new(inputs), budgets: Budgets::default(), tasks }
    }
}
