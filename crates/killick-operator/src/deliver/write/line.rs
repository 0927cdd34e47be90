//! What the journal is told of one write.

use killick_api::annotations;

use crate::deliver::change::Change;
use crate::deliver::journal::{Action, Line};
use crate::deliver::ledger::copies::CachedCopy;
use crate::deliver::ledger::job::{Job, Task};
use crate::deliver::marks;
use crate::model::fingerprint::Fingerprint;
use crate::model::object::listed;

/// `before` is the object as the job found it, and `after` the data that it left, if it left an object.
pub(in crate::deliver) fn describe(
    job: &Job,
    change: Change,
    before: Option<&CachedCopy>,
    after: Option<&Fingerprint>,
) -> Line {
    let order = match &job.task {
        Task::Write(order, _) | Task::Remove(order) => Some(order),
        Task::Revoke | Task::Strip | Task::Collect | Task::Release | Task::Disown | Task::HandOver(_) => None,
    };
    let editor = before.and_then(|copy| copy.editor.as_deref());
    let was_own = before.is_some_and(|copy| marks::owner_of(&job.key, &copy.metadata).as_ref() == Some(&job.owner));
    // A new leader has never seen the copy right, but an edit to the data that was made while none led has left a trace.
    let was_edited = was_own
        && editor.is_some_and(|it| it.wrote_data)
        && order.is_some_and(|it| it.shared_keys.is_none())
        && before.is_some_and(|it| !it.metadata.is_filled());
    let action = match (change, &job.task) {
        (Change::Remove, _) => Action::Removed,
        (Change::Adopt, _) => Action::Adopted,
        (_, Task::Release | Task::Disown) => Action::Released,
        (_, Task::Write(..)) if job.was_right || was_edited => Action::Repaired,
        (Change::Replace, Task::Write(order, _)) if !was_own && order.foreign.is_none() => Action::Adopted,
        _ => Action::Delivered,
    };
    let held = before.and_then(|copy| Some(&*copy.holds.as_ref()?.0));
    let is_shown = |key: &str| order.is_none_or(|order| order.may_name(key));
    // The cache does not know a placeholder's own keys, so they could pass for changed. They are not the sender's to see.
    let (output, written) = (job.output(), before.and_then(|copy| copy.metadata.annotation(annotations::KEYS)));
    let is_the_owners = |key: &String| {
        let is_wanted = output.iter().flat_map(|it| &it.content).any(|it| it.body.get(key).is_some());
        is_wanted || listed(written).any(|it| it == key)
    };
    let is_placeholder = written.is_some() || output.as_ref().is_some_and(|it| it.on_request);
    let keys = Fingerprint::changed_keys(held, after).into_iter().filter(|key| !is_placeholder || is_the_owners(key));
    Line {
        action,
        subject: job.key.location.namespace().unwrap_or(&job.key.name).to_string(),
        keys: keys.map(|key| if is_shown(&key) { key } else { "(not in the template)".to_owned() }).collect(),
        editor: editor.filter(|_| action == Action::Repaired).map(|editor| editor.manager.clone()),
    }
}
