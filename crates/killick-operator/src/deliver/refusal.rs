//! Turns a refused request into a failure that is safe to show.

use std::time::Duration;

use super::claim;
use crate::mask::mask;
use crate::object::{Body, Key, Kind};
use crate::problem::Problem;
use crate::server::ApiError;

const LONGEST_MESSAGE: usize = 600;
/// A run of this many bytes of a value is masked. Shorter runs would match the message's own words.
const RUN: usize = 8;

/// Why a target is not as it should be.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trouble {
    /// `None` where the caches are only a moment behind, which status need not show.
    pub(crate) problem: Option<Problem>,
    /// The certificates that the server refuses in a ClusterTrustBundle, by position.
    pub(crate) refused_entries: Vec<usize>,
    pub(super) retry_after: Option<Duration>,
}

impl Trouble {
    /// A conflict lasts until an event says otherwise, so trying again on a timer would only cost requests.
    pub(super) fn is_conflict(&self) -> bool {
        self.problem.as_ref().is_some_and(|problem| problem.reason == claim::CONFLICT)
    }
}

impl From<Problem> for Trouble {
    fn from(problem: Problem) -> Self {
        Self { problem: Some(problem), ..Self::default() }
    }
}

/// `sent` is what the request held, which a webhook or a policy may have quoted in its answer.
pub(super) fn explain(key: &Key, error: &ApiError, sent: Option<&Body>) -> Trouble {
    if error.has_cause("NamespaceTerminating") {
        return Trouble::default();
    }
    let said = &error.message;
    let from_admission = said.starts_with("admission webhook") || said.contains("ValidatingAdmissionPolicy");
    let (reason, remedy) = match error.code {
        _ if from_admission => ("TargetRefused", "Change the rule or leave the namespace out"),
        403 if said.contains("exceeded quota") => ("QuotaExceeded", "Raise the quota or leave the namespace out"),
        403 if key.kind == Kind::ClusterTrustBundle && said.contains("attest") => {
            ("SignerNotGranted", "Add the signer to the chart's value `signers`, which grants `attest`")
        }
        403 => ("TargetForbidden", "Check the operator's RBAC"),
        400 | 413 | 422 => ("TargetInvalid", "Correct the source or the target"),
        _ => ("TargetUnreachable", "It is tried again"),
    };
    // What follows this phrase is a parser's complaint, which quotes a character of the value.
    let said = said.split_inclusive("<secret contents redacted>").next().unwrap_or_default();
    let said = &said[..said.floor_char_boundary(LONGEST_MESSAGE)];
    let said = match sent {
        Some(body) if key.kind == Kind::Secret && reason != "QuotaExceeded" => {
            mask(said, &body.entries().map(|(_, value)| value).collect::<Vec<_>>(), RUN)
        }
        _ => said.to_owned(),
    };
    Trouble {
        problem: Some(Problem::new(reason, format!("{key}: {said}. {remedy}"))),
        refused_entries: if key.kind == Kind::ClusterTrustBundle { refused_entries(error) } else { Vec::new() },
        retry_after: error.retry_after,
    }
}

fn refused_entries(error: &ApiError) -> Vec<usize> {
    let position = |message: &str| message.split_once("entry ")?.1.split(' ').next()?.parse().ok();
    error.causes().iter().filter_map(|cause| position(&cause.message)).collect()
}
