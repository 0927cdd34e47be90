//! Makes keys and other values off the async thread, and takes namespaces in turn.

use std::sync::Arc;

use killick_api::reasons;
use killick_pki::key::{Algorithm, PrivateKey};
use tokio::sync::{Notify, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::engine::turns::Turns;
use crate::model::location::Location;
use crate::model::problem::Problem;
use crate::telemetry::tasks::Tasks;

/// All generators share one, native and secretgen's alike.
#[derive(Default)]
pub(crate) struct KeyMaker {
    slow: Turns,
    /// Separate, so that work that takes a millisecond never waits for a key that takes seconds.
    quick: Turns,
}

/// The slow keys that one owner waits for. They are made in a task of their own, so that the owner can meanwhile give its order,
/// report its status and let go of what it has read.
#[derive(Default)]
pub(crate) struct SlowKeys(Option<Batch>);

struct Batch {
    algorithms: Vec<Algorithm>,
    made: oneshot::Receiver<Result<Vec<PrivateKey>, Problem>>,
    _task: AbortOnDropHandle<Option<()>>,
}

impl KeyMaker {
    pub(crate) async fn run_quick<T: Send + 'static>(
        &self,
        location: &Location,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        in_turn(&self.quick, location, work).await
    }

    async fn make_slow(&self, location: &Location, algorithms: Vec<Algorithm>) -> Result<Vec<PrivateKey>, Problem> {
        let mut keys = Vec::new();
        for algorithm in algorithms {
            keys.push(in_turn(&self.slow, location, move || PrivateKey::generate(algorithm).map_err(failed)).await?);
        }
        Ok(keys)
    }
}

async fn in_turn<T: Send + 'static>(
    turns: &Turns,
    location: &Location,
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let turn = turns.take_one(location.stored()).await;
    // The thread keeps the turn, since it runs on even if this task is dropped.
    tokio::task::spawn_blocking(move || (work(), turn).0).await.map_err(failed)?
}

impl SlowKeys {
    /// One key for each of `algorithms`. `None` until they are made, and `wake` is notified then.
    pub(crate) fn take(
        &mut self,
        algorithms: Vec<Algorithm>,
        maker: &Arc<KeyMaker>,
        location: &Location,
        tasks: &Tasks,
        wake: &Arc<Notify>,
    ) -> Option<Result<Vec<PrivateKey>, Problem>> {
        if let Some(mut batch) = self.0.take().filter(|batch| batch.algorithms == algorithms) {
            let made = batch.made.try_recv().ok();
            self.0 = made.is_none().then_some(batch);
            return made;
        } else if algorithms.is_empty() {
            return Some(Ok(Vec::new()));
        }
        let (sender, made) = oneshot::channel();
        let (maker, location, wake, wanted) = (maker.clone(), location.clone(), wake.clone(), algorithms.clone());
        let task = tasks.spawn(async move {
            drop(sender.send(maker.make_slow(&location, wanted).await));
            wake.notify_one();
        });
        self.0 = Some(Batch { algorithms, made, _task: AbortOnDropHandle::new(task) });
        None
    }
}

pub(crate) fn failed(error: impl ToString) -> Problem {
    Problem::new(reasons::ISSUE_FAILED, error.to_string())
}
