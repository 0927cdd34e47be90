//! The task of one owner: it plans, submits the order, and keeps status up to date until a change calls for a new plan.

use std::sync::Arc;
use std::time::Duration;

use killick_api::reasons;
use killick_retry::backoff;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::controller::{Controller, Plan};
use super::status::Reporter;
use super::term::Term;
use crate::deliver::{Order, Ticket};
use crate::inputs::live::LiveInputs;
use crate::model::owner_object::OwnerObject;

pub(super) async fn run(
    term: Arc<Term>,
    mut controller: Box<dyn Controller>,
    ticket: Ticket,
    mut versions: watch::Receiver<Arc<OwnerObject>>,
) {
    let inputs = LiveInputs::new(&term.inputs);
    let mut reporter = Reporter::new(&term, versions.borrow().clone());
    let mut last: Option<(String, Arc<Order>)> = None;
    let mut failed_reads = 0;
    loop {
        let object = versions.borrow_and_update().clone();
        reporter.see(object.clone());
        let last_reads = inputs.forget();
        let Plan { order, inherits, basis, mut problem, mut requeue_after, .. } =
            controller.plan(&object, &inputs).await;
        drop(last_reads);
        if problem.is_none() {
            match controller.act(&object, &term, &inputs.subscription).await {
                Ok(due) => requeue_after = requeue_after.into_iter().chain(due).min(),
                Err(failure) => problem = Some(failure),
            }
        }

        let was_served = last.is_none() && !object.status::<Value>().is_null();
        let order = order.map(|mut order| {
            if let Some((_, last)) = last.as_ref().filter(|(old_basis, _)| inherits && *old_basis == basis) {
                order.inherit(last);
            }
            last.insert((basis, Arc::new(order))).1.clone()
        });
        term.deliverer.order(&ticket, order, was_served);
        if problem.as_ref().is_some_and(|problem| problem.reason == reasons::SOURCE_UNREADABLE) {
            let pause = backoff::delay(failed_reads, Duration::from_millis(500), Duration::from_secs(30));
            requeue_after = requeue_after.into_iter().chain([pause]).min();
            failed_reads += 1;
        } else {
            failed_reads = 0;
        }
        let requeue_after = requeue_after.and_then(|requeue_after| Instant::now().checked_add(requeue_after));
        drop(object);

        reporter.mark_stale();
        loop {
            let due = reporter.due(term.deliverer.progress(&ticket));
            tokio::select! {
                () = inputs.subscription.wake.notified() => break,
                () = until(requeue_after) => break,
                changed = versions.changed() => {
                    if changed.is_err() {
                        return;
                    }
                    if reporter.see(versions.borrow_and_update().clone()) {
                        break;
                    }
                }
                () = ticket.news() => reporter.mark_stale(),
                () = until(due) => {
                    let report = term.deliverer.report(&ticket);
                    if controller.learn(&report) {
                        break;
                    }
                    let status = controller.status(reporter.object(), problem.as_ref(), &report);
                    Box::pin(reporter.publish(&term, status, &report)).await;
                }
            }
        }
    }
}

async fn until(at: Option<Instant>) {
    match at {
        Some(at) => sleep_until(at).await,
        None => std::future::pending().await,
    }
}
