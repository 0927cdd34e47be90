//! Turns the API server's refusal into a failure for status and Events, with no Secret value in its message.

use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use killick_retry::refusal::Admission;

use super::closed;
use crate::client::error::ApiError;
use crate::deliver::ledger::job::Trouble;
use crate::model::mask::mask;
use crate::model::object::{Body, DataKind, Key};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;

const LONGEST_MESSAGE: usize = 600;
/// Any this many consecutive bytes of a value are masked. Fewer would also match ordinary words of the message.
const RUN: usize = 8;

/// What a request held, which a webhook or a policy may quote in its answer.
#[derive(Clone, Copy)]
pub(super) enum Sent<'a> {
    Nothing,
    New(&'a Body),
    /// An update. The answer may also quote the old data, which killick may never have read and so cannot mask.
    Change(&'a Body),
}

/// `computed` is what in the labels and annotations may come from a Secret, or `None` if any of it may.
pub(super) fn explain(key: &Key, owner: &OwnerId, error: &ApiError, sent: Sent, computed: Option<&[&str]>) -> Trouble {
    let said = &error.message;
    let from_admission = matches!(Admission::of(said), Some(Admission::Denied(_) | Admission::Policy));
    let (reason, remedy) = match error.code {
        _ if from_admission => (reasons::TARGET_REFUSED, "Change the rule or leave the namespace out"),
        _ if error.is_namespace_terminating() => (reasons::NAMESPACE_TERMINATING, "Nothing can be created in it"),
        _ if error.is_too_large() => (reasons::OUTPUT_TOO_LARGE, "Make its data, labels and annotations smaller"),
        403 if said.contains("exceeded quota") => {
            (reasons::QUOTA_EXCEEDED, "Raise the quota or leave the namespace out")
        }
        403 if key.kind == DataKind::ClusterTrustBundle && said.contains("attest") => {
            (reasons::SIGNER_NOT_GRANTED, "Add the signer to the chart's value `signers`, which grants `attest`")
        }
        403 => (reasons::TARGET_FORBIDDEN, "Check the operator's RBAC"),
        400 | 422 => (reasons::TARGET_INVALID, "Correct the source or the target"),
        _ => (reasons::TARGET_UNREACHABLE, "It is tried again"),
    };
    let closed = OwnerKind::of_marked(&owner.kind).and_then(|kind| closed::remedy(said, key.location.stored(), kind));
    let remedy = closed.as_deref().unwrap_or(remedy);
    let mut said = match sent {
        _ if key.kind != DataKind::Secret || reason == reasons::QUOTA_EXCEEDED => said.clone(),
        _ if from_admission && (computed.is_none() || !matches!(sent, Sent::New(_))) => {
            let who = said.split(" denied").next().unwrap_or_default();
            format!("{who} denied the request. Its words are left out, since they could quote the Secret")
        }
        Sent::New(body) | Sent::Change(body) => {
            // After this phrase the API server appends a parser's error, which quotes a character of the value.
            let said = said.split_inclusive("<secret contents redacted>").next().unwrap_or_default();
            let values: Vec<_> = body
                .entries()
                .map(|(_, value)| value)
                .chain(computed.into_iter().flatten().map(|it| it.as_bytes()))
                .collect();
            // This generous cut only bounds the work. The final one comes after masking, since a cut through a value
            // can leave a piece that is too short to be recognised.
            mask(&said[..said.floor_char_boundary(LONGEST_MESSAGE * 8)], &values, RUN)
        }
        Sent::Nothing => said.clone(),
    };
    said.truncate(said.floor_char_boundary(LONGEST_MESSAGE));
    Trouble {
        problem: Some(Problem::new(reason, format!("{key}: {said}. {remedy}"))),
        refused_entries: if key.kind == DataKind::ClusterTrustBundle { refused_entries(error) } else { Vec::new() },
        retry_after: error.retry_after,
    }
}

fn refused_entries(error: &ApiError) -> Vec<usize> {
    let position = |message: &str| message.split_once("entry ")?.1.split(' ').next()?.parse().ok();
    error.causes().iter().filter_map(|cause| position(&cause.message)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_shows_no_value_old_or_new() {
        let new = Body { binary: [("key".into(), "the new password".into())].into(), ..Body::default() };
        let shown = |words: &str, sent| {
            let status =
                serde_json::json!({"message": format!("admission webhook \"a.b\" denied the request: {words}")});
            let error = ApiError::from_status(400, status.to_string().as_bytes());
            let key = Key::within(DataKind::Secret, "n", "s");
            let owner = OwnerId::new(OwnerKind::SyncedSecret, &key.location, "s");
            explain(&key, &owner, &error, sent, Some(&[])).problem.unwrap().message
        };
        assert!(shown("not the new password here", Sent::New(&new)).contains("not *** here"));
        for sent in [Sent::Change(&new), Sent::Nothing] {
            let message = shown("it was hunter2", sent);
            assert!(message.contains("a.b") && !message.contains("hunter2"), "{message}");
        }
    }
}
