//! What the controllers share during one term as leader.

use std::sync::Arc;

use super::budget::Budgets;
use super::injections::Index;
use super::linker::Linker;
use super::replica::Replica;
use super::surveys::Surveys;
use crate::deliver::Deliverer;
use crate::inputs::live::handles::Handles;
use crate::telemetry::tasks::Tasks;

pub(crate) struct Term {
    pub(crate) replica: Arc<Replica>,
    pub(crate) deliverer: Arc<Deliverer>,
    pub(crate) inputs: Arc<Handles>,
    pub(crate) budgets: Budgets,
    pub(crate) surveys: Surveys,
    /// It stays empty while the controller `webhook-certificate` is off.
    pub(crate) injections: Arc<Index>,
    /// `None` while the controller `service-account` is off.
    pub(crate) linker: Option<Arc<Linker>>,
    /// They end with the term.
    pub(crate) tasks: Tasks,
}

impl Term {
    pub(crate) fn new(replica: Arc<Replica>) -> Self {
        let (deliverer, tasks) =
            (Arc::new(Deliverer::new(&replica.settings, replica.metrics.clone())), replica.tasks.child());
        let inputs = Handles::new(replica.api.clone(), deliverer.clone(), replica.settings.extents(), tasks.clone());
        let inputs = Arc::new(inputs);
        let linker =
            replica.settings.serves_accounts().then(|| Arc::new(Linker::new(deliverer.clone(), inputs.clone())));
        let (budgets, surveys, injections) = Default::default();
        Self { replica, deliverer, inputs, budgets, surveys, injections, linker, tasks }
    }
}
