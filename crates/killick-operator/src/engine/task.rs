//! The task of one owner: it plans, submits the order, and keeps status up to date until a change calls for a new plan.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use killick_api::reasons;
use killick_retry::backoff;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::announcement::BundleState;
use super::board::Notice;
use super::churn::Churn;
use super::conditions::overruled;
use super::controller::{Controller, Entry, Plan};
use super::deletion_policy;
use super::removals::Stored;
use super::status::Reporter;
use super::term::Term;
use crate::deliver::{Brakes, Order, Report, Ticket};
use crate::inputs::live::LiveInputs;
use crate::model::location::Location;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

const RETRY: Duration = Duration::from_secs(5);

type Versions = watch::Receiver<Arc<OwnerObject>>;

/// A panic in one owner's plan must stop no other owner, so it is reported in the status and the owner starts afresh.
pub(super) async fn run(term: Arc<Term>, entry: Arc<Entry>, ticket: Ticket, mut versions: Versions) {
    let mut panics = 0;
    while AssertUnwindSafe(serve(&term, (entry.controller)(), &ticket, &mut versions)).catch_unwind().await.is_err() {
        assert!(!term.deliverer.is_damaged(), "the ledger may be half changed");
        term.deliverer.order(&ticket, None, false);
        let pause = backoff::delay(panics, Duration::from_secs(1), Duration::from_secs(300));
        Box::pin(report_panic(&term, &mut versions, pause)).await;
        panics += 1;
    }
}

/// Returns after `pause`, or once the owner is edited.
async fn report_panic(term: &Term, versions: &mut Versions, pause: Duration) {
    let object = versions.borrow_and_update().clone();
    let mut reporter = Reporter::new(term, object.clone());
    let status = overruled(&object, object.status(), Problem::of_panic(&object.owner.id));
    reporter.publish(term, status, &Report::default()).await;
    let edited = async { versions.wait_for(|next| !next.asks_the_same_as(&object)).await.map(drop) };
    let _ = tokio::time::timeout(pause, edited).await;
}

async fn serve(term: &Arc<Term>, mut controller: Box<dyn Controller>, ticket: &Ticket, versions: &mut Versions) {
    let mut reporter = Reporter::new(term, versions.borrow().clone());
    let inputs = LiveInputs::new(&term.inputs, &reporter.object().owner.id);
    let mut budget = term.budgets.part(&reporter.object().owner.id.location, &inputs.subscription.wake);
    let mut churn = Churn::default();
    let (mut _notice, mut _seals) = (None, Vec::new());
    let mut last: Option<(String, Arc<Order>)> = None;
    let mut failed_reads = 0;
    let mut removals = None;
    let mut may_have_strays = true;
    loop {
        reporter.see(versions.borrow_and_update().clone());
        let outline = controller.outline(reporter.object()).ok();
        if let Some(outline) = outline.as_ref().filter(|_| last.is_none()) {
            term.deliverer.name_sources(ticket, &outline.sources);
        }
        let retains = outline.filter(|it| it.owner.kind.is_native()).map(|it| it.retain);
        reporter.set_retains(term, retains).await;
        let object = reporter.object().clone();
        let must_retain = retains == Some(false) && deletion_policy::is_promised(&object);
        let last_reads = inputs.forget();
        let Plan { order, inherits, basis, mut problem, mut requeue_after, changes, public_digest, .. } =
            controller.plan(&object, &inputs).await;
        drop(last_reads);
        changes.into_iter().for_each(|line| term.deliverer.record(&object.owner.id, &object.owner.uid, line));
        _notice = public_digest.map(|digest| {
            let state = BundleState { digest, stopped: problem.is_some() };
            term.replica.board.post(Notice::Bundle(object.owner.id.to_string(), state))
        });
        if problem.is_none() {
            match controller.act(&object, term, &inputs.subscription).await {
                Ok(due) => requeue_after = requeue_after.into_iter().chain(due).min(),
                Err(failure) => problem = Some(failure),
            }
        }

        let was_served = last.is_none() && object.was_served();
        let mut order = order.map(|mut order| {
            order.retain |= must_retain;
            last.iter().for_each(|(_, last)| order.recall_spelt_keys(last));
            order.brakes = Brakes::of(&object, term.replica.settings.removal_limit);
            if let Some((_, last)) = last.as_ref().filter(|(old_basis, _)| inherits && *old_basis == basis) {
                order.inherit(last);
            }
            order
        });
        if let Err(refusal) = budget.pay(order.as_mut()) {
            controller.forgo();
            problem.get_or_insert(refusal);
        }
        let order = order.map(|order| last.insert((basis, Arc::new(order))).1.clone());
        if removals.is_none() {
            removals = Box::pin(recall_removals(term, ticket, &object)).await;
            requeue_after = requeue_after.into_iter().chain(removals.is_none().then_some(RETRY)).min();
        }
        for kind in order.iter().flat_map(|order| order.kinds_on_request()).collect::<Vec<_>>() {
            Box::pin(term.surveys.of(kind).complete()).await;
        }
        term.deliverer.order(ticket, order.clone(), was_served);
        if order.is_none() {
            term.deliverer.vouch(&object.owner);
        }
        if let Some(order) = order.filter(|order| may_have_strays && order.foreign.is_some()) {
            let marked =
                Box::pin(term.deliverer.mark_strays(&term.replica.api, &order, &object.namespaces_with_strays())).await;
            may_have_strays = marked.is_err();
            requeue_after = requeue_after.into_iter().chain(may_have_strays.then_some(RETRY)).min();
            problem = problem.or(marked.err());
        }
        if problem.as_ref().is_some_and(|problem| problem.reason == reasons::SOURCE_UNREADABLE) {
            let pause = backoff::delay(failed_reads, Duration::from_millis(500), Duration::from_secs(30));
            requeue_after = requeue_after.into_iter().chain([pause]).min();
            failed_reads += 1;
        } else {
            failed_reads = 0;
        }
        let mut requeue_after = requeue_after.and_then(|requeue_after| Instant::now().checked_add(requeue_after));
        drop(object);
        churn.planned(Instant::now());

        reporter.mark_stale();
        loop {
            let due = reporter.due(controller.progress(term.deliverer.progress(ticket)));
            let replan = churn.due(reporter.behind_at());
            tokio::select! {
                // A status that is due goes ahead of a plan that has waited, or constant changes would never let it out.
                biased;
                () = inputs.subscription.wake.notified() => {
                    if churn.change(Instant::now()) {
                        break;
                    }
                }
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
                    let report = term.deliverer.report(ticket);
                    _seals = term.deliverer.seals(ticket).into_iter().map(|it| term.replica.board.post(Notice::Seal(it))).collect();
                    let restored = term.deliverer.take_displaced_record(ticket).is_some_and(|it| controller.restore(&it));
                    if controller.learn(&report) || restored {
                        break;
                    }
                    if !Box::pin(store_removals(term, reporter.object(), removals.as_mut(), &report)).await {
                        requeue_after = requeue_after.into_iter().chain([Instant::now() + RETRY]).min();
                    }
                    let status = controller.status(reporter.object(), problem.as_ref(), &report);
                    Box::pin(reporter.publish(term, status, &report)).await;
                    if must_retain && !deletion_policy::is_promised(reporter.object()) {
                        break;
                    }
                }
                () = until(replan) => break,
            }
        }
    }
}

async fn recall_removals(term: &Term, ticket: &Ticket, object: &OwnerObject) -> Option<Stored> {
    let stored = Stored::read(&term.replica.api, Some(&Location::within(&term.replica.namespace)), object).await;
    let warn = |error: &_| tracing::warn!(object = %object.owner.id, %error, "cannot read its recent removals");
    stored.inspect_err(warn).ok().inspect(|stored| term.deliverer.remember(ticket, stored.removals.clone()))
}

/// Returns false if it must be tried again.
async fn store_removals(term: &Term, object: &OwnerObject, stored: Option<&mut Stored>, report: &Report) -> bool {
    let Some((stored, removals)) = stored.zip(report.removals.as_ref()) else { return true };
    let warn = |error: &_| tracing::warn!(object = %object.owner.id, %error, "cannot store its recent removals");
    stored.write(&term.replica, &object.owner, removals).await.inspect_err(warn).is_ok()
}

async fn until(at: Option<Instant>) {
    match at {
        Some(at) => sleep_until(at).await,
        None => std::future::pending().await,
    }
}
