//! What every generator shares: how its write is shown beforehand, and the checks around that write.

use std::collections::BTreeSet;
use std::time::Duration;

use killick_api::reasons;
use killick_retry::backoff;
use serde_json::value::RawValue;

use crate::client::requests::ApiClient;
use crate::deliver::rehearsal::{Step, Verb};
use crate::deliver::{Order, OwnSources};
use crate::engine::controller::Making;
use crate::model::fingerprint::Fingerprint;
use crate::model::object::{Body, Key, Metadata, Object};
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;

/// In place of a value that is yet to be drawn.
pub(crate) const STAND_IN: &str = "made-in-the-cluster";

/// `body` has a [`STAND_IN`] in each of the keys that are `drawn`.
pub(crate) fn of(
    key: &Key,
    before: Option<&Object>,
    metadata: Metadata,
    body: Body,
    drawn: BTreeSet<String>,
) -> Box<Making> {
    let keys = changed_keys(before, &body);
    let step = Step {
        verb: if before.is_some() { Verb::Update } else { Verb::Create },
        keys,
        is_held: false,
        is_suspended: false,
    };
    let (location, name) = (key.location.clone(), key.name.to_string());
    let after = Object { location, name, metadata, body, ..before.cloned().unwrap_or_default() };
    Box::new(Making { key: key.clone(), step, drawn, after })
}

pub(crate) fn changed_keys(before: Option<&Object>, after: &Body) -> BTreeSet<String> {
    Fingerprint::changed_keys(before.map(|it| Fingerprint::of(&it.body)).as_deref(), Some(&Fingerprint::of(after)))
}

/// The order that delivery gets for a generator, which writes its Secret itself. The Secret is listed as a source, so delivery
/// neither writes its data nor lets another owner adopt it. The order is not complete, so a Secret of an earlier name stays.
pub(crate) fn order_for_delivery(mut outline: Order) -> Order {
    let secrets = std::mem::take(&mut outline.outputs).into_iter().map(|it| it.key(&outline.owner.id.location));
    outline.sources.extend(secrets);
    Order {
        complete: false,
        own_sources: if outline.retain { OwnSources::Release } else { OwnSources::Keep },
        ..outline
    }
}

/// Reads the owner anew just before a write, and fails unless it still asks the same. The watch may not have told yet that it
/// was deleted or edited, or that another leader has generated its values.
pub(crate) async fn read_unchanged(api: &ApiClient, object: &OwnerObject) -> Result<OwnerObject, Problem> {
    let id = &object.owner.id;
    let json = api.get::<Box<RawValue>>(object.owner.path()).await;
    let json = json.map_err(|error| Problem::new(reasons::TARGET_UNREACHABLE, format!("cannot read {id}: {error}")))?;
    let live = json.and_then(|json| OwnerObject::parse(object.owner.kind, json.get().as_bytes()).ok());
    live.filter(|live| live.asks_the_same_as(object) && !live.header.deleting)
        .ok_or_else(|| Problem::new(reasons::DELIVERING, format!("{id} has just changed")))
}

/// How the last write went.
#[derive(Default)]
pub(crate) struct Attempts {
    pub(crate) trouble: Option<Problem>,
    failures: u32,
}

impl Attempts {
    /// It needs no retry, since the owner is woken once the keys are made.
    pub(crate) fn await_keys(&mut self) {
        self.trouble = Some(Problem::new(reasons::DELIVERING, "its RSA keys are being made, each in its turn"));
    }

    /// Returns when to try again, after a failure.
    pub(crate) fn take(&mut self, result: Result<(), Problem>) -> Option<Duration> {
        self.trouble = result.err();
        let failures = std::mem::take(&mut self.failures);
        self.trouble.is_some().then(|| {
            self.failures = failures.saturating_add(1);
            backoff::delay(failures, Duration::from_millis(250), Duration::from_secs(60))
        })
    }
}
