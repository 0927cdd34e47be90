//! Publishes the journal: one log line and one Event for each batch of changes.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use killick_retry::backoff;

use super::events::{Event, Severity};
use super::replica::Replica;
use super::term::Term;
use crate::deliver::journal::{Action, Batch};

const TRIES: u32 = 6;
const AT_ONCE: usize = 4;

/// Runs until the term has ended and its last batches are out. While Events are slow, later changes add up in the
/// journal, so nothing queues here.
pub(crate) async fn publish(term: Arc<Term>) {
    loop {
        tokio::select! {
            batches = term.deliverer.next_batches() => publish_all(&term.replica, batches).await,
            () = term.tasks.ended() => return publish_all(&term.replica, term.deliverer.last_batches()).await,
        }
    }
}

async fn publish_all(replica: &Replica, batches: Vec<Batch>) {
    // Log them all first, since the process may end before the Events are out.
    let events: Vec<_> = batches.iter().map(|batch| log(replica, batch)).collect();
    futures::stream::iter(events).for_each_concurrent(AT_ONCE, |event| create(replica, event)).await;
}

/// Returns the batch's Event.
fn log(replica: &Replica, batch: &Batch) -> Event {
    let Batch { owner, uid, action, count, subjects, keys, editors } = batch;
    let (reason, first, keys, managers) = (action.reason(), subjects.text(), keys.text(), editors.text());
    let severity = if *action == Action::RetainedLost { Severity::Warning } else { Severity::Normal };
    match severity {
        Severity::Normal => tracing::info!(object = %owner, action = reason, count, first, keys, managers, "changed"),
        Severity::Warning => tracing::warn!(object = %owner, action = reason, count, first, "changed"),
    }
    Event::new(replica, owner, uid, severity, reason, &batch.note())
}

async fn create(replica: &Replica, event: Event) {
    for failures in 0..TRIES {
        match event.create(replica).await {
            Err(error) if matches!(error.code, 0 | 429 | 500..) && replica.leadership.is_leader() => {
                tokio::time::sleep(backoff::delay(failures, Duration::from_millis(500), Duration::from_secs(10))).await;
            }
            _ => return,
        }
    }
}
