//! One object's life: plan, order, and report until something changes.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::context::Context;
use super::controller::{Controller, Plan};
use super::status::Reporter;
use crate::deliver::{Order, Ticket};
use crate::inputs::{Inputs, UNREADABLE};
use crate::model::backoff;
use crate::model::served::Served;

pub(super) async fn run(
    context: Arc<Context>,
    mut controller: Box<dyn Controller>,
    ticket: Ticket,
    mut versions: watch::Receiver<Arc<Served>>,
) {
    let subscription = context.triggers.subscribe();
    let mut reporter = Reporter::new(&context, versions.borrow().clone());
    let mut last: Option<(String, Arc<Order>)> = None;
    let mut failed_reads = 0;
    loop {
        let object = versions.borrow_and_update().clone();
        reporter.see(object.clone());
        subscription.clear();
        let Plan { order, inherits, basis, problem, mut again, .. } =
            controller.plan(&object, Inputs::Live(&context, &subscription)).await;

        let was_served = last.is_none() && !object.status::<Value>().is_null();
        let order = order.map(|mut order| {
            if let Some((_, last)) = last.as_ref().filter(|(old_basis, _)| inherits && *old_basis == basis) {
                order.inherit(last);
            }
            last.insert((basis, Arc::new(order))).1.clone()
        });
        context.deliverer.order(&ticket, order, was_served);
        if problem.as_ref().is_some_and(|problem| problem.reason == UNREADABLE) {
            let pause = backoff::delay(failed_reads, Duration::from_millis(500), Duration::from_secs(30));
            (again, failed_reads) = (Some(again.map_or(pause, |again| again.min(pause))), failed_reads + 1);
        } else {
            failed_reads = 0;
        }
        let again = again.and_then(|again| Instant::now().checked_add(again));
        drop(object);

        reporter.mark_stale();
        loop {
            let due = reporter.due(context.deliverer.progress(&ticket));
            tokio::select! {
                () = subscription.wake.notified() => break,
                () = until(again) => break,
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
                    let report = context.deliverer.report(&ticket);
                    if controller.learn(&report) {
                        break;
                    }
                    let status = controller.status(reporter.object(), problem.as_ref(), &report);
                    Box::pin(reporter.publish(&context, status, &report)).await;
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
