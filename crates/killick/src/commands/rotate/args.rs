//! What is to be rotated, and for how long it is followed.

use std::str::FromStr;
use std::time::{Duration, Instant};

use killick_api::WebhookStatus;
use killick_api::kinds::OwnerKind;

use crate::output;

pub(super) const POLL: Duration = Duration::from_millis(500);
/// How long to wait before saying that no operator has started the rotation. A running one takes about a second.
pub(super) const SILENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// generatedsecret/NAME, or the name of a WebhookCertificate or of a sidecar's or the library's serving Secret
    #[arg(value_name = "NAME")]
    pub(super) object: Rotated,
    /// Return once the rotation is asked for
    #[arg(long)]
    pub(super) no_wait: bool,
    /// Stop following after this long, with exit status 1. The rotation goes on
    #[arg(long, value_name = "DURATION", conflicts_with = "no_wait")]
    timeout: Option<killick_api::Duration>,
}

#[derive(Clone)]
pub(super) struct Rotated {
    /// `None` for a bare name.
    pub(super) kind: Option<Kind>,
    pub(super) name: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Generated,
    Certificate,
    /// What a sidecar or the library keeps.
    Kept,
}

impl FromStr for Rotated {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "expected the name of a WebhookCertificate, generatedsecret/NAME, or webhook/SECRET";
        let (kind, name) = match text.split_once('/') {
            None => (None, text),
            Some((kind, name)) if kind.eq_ignore_ascii_case(WebhookStatus::KIND) => (Some(Kind::Kept), name),
            Some((kind, name)) => match OwnerKind::named(kind)[..] {
                [OwnerKind::GeneratedSecret, ..] => (Some(Kind::Generated), name),
                [OwnerKind::WebhookCertificate, ..] => (Some(Kind::Certificate), name),
                _ => return Err(FORMS),
            },
        };
        // The name goes into a URL path.
        killick_api::syntax::is_object_name(name).then(|| Self { kind, name: name.to_owned() }).ok_or(FORMS)
    }
}

impl Args {
    /// Says so if the timeout has passed.
    pub(super) fn gives_up(&self, began: Instant) -> bool {
        let is_late = self.timeout.as_ref().is_some_and(|timeout| began.elapsed() >= timeout.get());
        if is_late {
            output::eprint_line("stopped following: the rotation has not finished, and goes on");
        }
        is_late
    }
}
