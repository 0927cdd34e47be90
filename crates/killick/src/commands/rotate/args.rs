//! What is to be rotated, and for how long it is followed.

use std::str::FromStr;
use std::time::{Duration, Instant};

use killick_api::kinds::OwnerKind;

use crate::output;

pub(super) const POLL: Duration = Duration::from_millis(500);
/// How long to wait before saying that no operator has started the rotation. A running one takes about a second.
pub(super) const SILENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// generatedsecret/NAME, or the name of a WebhookCertificate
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
    pub(super) kind: OwnerKind,
    pub(super) name: String,
}

impl FromStr for Rotated {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, name) = text.split_once('/').unwrap_or(("webhookcertificate", text));
        let rotates = |kind: &OwnerKind| matches!(kind, OwnerKind::WebhookCertificate | OwnerKind::GeneratedSecret);
        // The name goes into a URL path.
        let kind =
            OwnerKind::named(kind).into_iter().find(rotates).filter(|_| killick_api::syntax::is_object_name(name));
        kind.map(|kind| Self { kind, name: name.to_owned() })
            .ok_or("expected the name of a WebhookCertificate, or generatedsecret/NAME")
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
