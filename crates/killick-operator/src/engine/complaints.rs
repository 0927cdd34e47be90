//! Tells each placeholder that is not filled why, in a Warning Event.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::events::{Event, Severity, about_object, log};
use super::term::Term;
use crate::deliver::Complaint;
use crate::model::party::Party;

pub(crate) async fn publish(term: Arc<Term>) {
    let mut creating = JoinSet::new();
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        while creating.try_join_next().is_some() {}
        for Complaint { key, uid, problem } in term.deliverer.take_complaints() {
            log(&key, Severity::Warning, problem.reason, &problem.message);
            let event = Event::new(
                &term.replica,
                &about_object(&key, &uid),
                Severity::Warning,
                problem.reason,
                &problem.message,
            );
            // The receiver pays, since anyone may name any owner.
            let api = term.inputs.api_of(Party::Namespace(key.location.stored().into()));
            creating.spawn(async move { event.create(&api).await });
        }
    }
}
