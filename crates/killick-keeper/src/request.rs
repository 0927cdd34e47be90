//! Sends one request to the API server, and turns its failure into a message that is safe to show.

use std::time::Duration;

use killick_api::reasons;
use killick_retry::refusal::{Admission, NAMESPACE_TERMINATING, is_race, is_too_large};
use kube::api::PostParams;

/// The field manager of every write.
pub const MANAGER: &str = "killick-webhook";
/// Longer than an admission webhook's default timeout of 10 s, so that the API server's error, which names the webhook
/// that hangs, arrives first.
const TIMEOUT: Duration = Duration::from_secs(15);

/// Something that keeps an object from being as it should be. It never holds any part of a Secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// One CamelCase word.
    pub reason: &'static str,
    /// The object, the cause and the remedy.
    pub message: String,
    /// Whether to retry on a timer, because the problem can end with no change to a watched object.
    pub retry: bool,
}

impl Problem {
    /// A problem that may end with no watch event, so it is retried on a timer.
    pub fn transient(reason: &'static str, message: String) -> Self {
        Self { reason, message, retry: true }
    }

    /// A problem that ends only when a watched object changes, so it needs no timer.
    pub fn lasting(reason: &'static str, message: String) -> Self {
        Self { reason, message, retry: false }
    }

    /// Another writer keeps undoing killick's writes to `what` of `object`.
    pub fn contested(object: &str, what: &str) -> Self {
        let message = format!(
            "{object}: another writer keeps changing {what}, so killick now waits longer before each repair. \
             Look in metadata.managedFields for that writer, and make it leave the field alone"
        );
        Self::lasting(reasons::CONTESTED, message)
    }
}

/// Why a request did not succeed.
pub enum Failure {
    /// The object changed or went away after it was read.
    Raced,
    /// Any other failure.
    Refused(Problem),
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Raced => Self::transient(reasons::REQUEST_FAILED, "an object changed while it was in use".into()),
            Failure::Refused(problem) => problem,
        }
    }
}

/// The parameters of a create or an update.
pub fn post_params() -> PostParams {
    PostParams { field_manager: Some(MANAGER.into()), ..PostParams::default() }
}

/// Awaits `request`, with a timeout. `object` must start with its kind, as in `Secret team/tls`: that is how errors
/// about a Secret are recognised and stripped of their details.
pub async fn call<T>(verb: &str, object: &str, request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    match tokio::time::timeout(TIMEOUT, request).await {
        Ok(Ok(reply)) => Ok(reply),
        Ok(Err(error)) => Err(failure(verb, object, Some(error))),
        Err(_) => Err(failure(verb, object, None)),
    }
}

fn failure(verb: &str, object: &str, error: Option<kube::Error>) -> Failure {
    // An error from the API server, an admission policy or a parser can quote a Secret's data, so its text is left out.
    let secret = object.starts_with("Secret ");
    let (reason, cause) = match error {
        Some(kube::Error::Api(status)) => match Admission::of(&status.message) {
            Some(Admission::Unreachable(name)) => {
                let remedy = "repair it, or leave this namespace out of its namespaceSelector";
                (
                    reasons::BLOCKED_BY_WEBHOOK,
                    format!("the admission webhook {name:?} cannot be called and fails closed: {remedy}"),
                )
            }
            Some(Admission::Denied(name)) => (reasons::DENIED, format!("the admission webhook {name:?} denied it")),
            _ if is_race(status.code, &status.message) || (status.code == 404 && verb != "create") => {
                return Failure::Raced;
            }
            None if status
                .details
                .iter()
                .flat_map(|it| &it.causes)
                .any(|cause| cause.reason == NAMESPACE_TERMINATING) =>
            {
                (reasons::NAMESPACE_TERMINATING, "its namespace is being deleted".into())
            }
            None if is_too_large(status.code, &status.message) => {
                (reasons::OUTPUT_TOO_LARGE, "it would be too large for etcd".into())
            }
            Some(Admission::Policy) | None => {
                let reason = if status.code == 403 { reasons::FORBIDDEN } else { reasons::REQUEST_FAILED };
                let detail = if secret { "check RBAC, quotas and admission policies" } else { &status.message };
                (reason, format!("{} {}: {detail}", status.code, status.reason))
            }
        },
        Some(kube::Error::SerdeError(_)) => (reasons::REQUEST_FAILED, "the reply cannot be read".into()),
        Some(error) => (reasons::REQUEST_FAILED, error.to_string()),
        None => (reasons::REQUEST_FAILED, "the request timed out".into()),
    };
    Failure::Refused(Problem::transient(reason, format!("cannot {verb} {object}: {cause}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_server_says_about_a_secret_is_not_passed_on() {
        for message in ["policy: tls.key is hunter2", "admission webhook \"a.b.c\" denied the request: hunter2"] {
            let error = kube::Error::Api(kube::core::Status::failure(message, "Forbidden").with_code(403).boxed());
            let problem = Problem::from(failure("update", "Secret a/b", Some(error)));
            assert!(problem.message.starts_with("cannot update Secret a/b: ") && !problem.message.contains("hunter2"));
        }
    }
}
