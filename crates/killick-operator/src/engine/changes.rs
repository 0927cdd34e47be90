//! Publishes the journal: one log line and one Event for each batch of changes.

use std::sync::Arc;
use std::time::Duration;

use killick_retry::backoff;
use tokio::task::JoinSet;

use super::events::{Event, Severity, about_owner};
use super::replica::Replica;
use super::term::Term;
use crate::client::requests::ApiClient;
use crate::deliver::journal::{Action, Batch};

const TRIES: u32 = 6;

/// Runs until the term has ended and its last batches are out. The journal paces each owner, so few Events can queue.
pub(crate) async fn publish(term: Arc<Term>) {
    let mut creating = JoinSet::new();
    let mut start = |batches: Vec<Batch>| {
        while creating.try_join_next().is_some() {}
        for batch in batches {
            creating.spawn(create(term.replica.clone(), term.inputs.api_for(&batch.owner), log(&term.replica, &batch)));
        }
    };
    loop {
        tokio::select! {
        batches = term.deliverer.next_batches() => start(batches),
        () = term.tasks.ended() => break,
        }
    }
    start(term.deliverer.last_batches());
    creating.join_all().await;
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
    Event::new(replica, &about_owner(owner, uid), severity, reason, &batch.note())
}

async fn create(replica: Arc<Replica>, api: Arc<ApiClient>, event: Event) {
    for failures in 0..TRIES {
        match event.create(&api).await {
            Err(error) if matches!(error.code, 0 | 429 | 500..) && replica.leadership.is_leader() => {
                tokio::time::sleep(backoff::delay(failures, Duration::from_millis(500), Duration::from_secs(10))).await;
            }
            _ => return,
        }
    }
}
