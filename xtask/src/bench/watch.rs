//! The objects of a collection, as they change.

use std::time::{Duration, Instant};

use anyhow::Context;
use killick_plane::Client;
use serde_json::Value;

const PATIENCE: Duration = Duration::from_secs(900);

type Events = Box<dyn Iterator<Item = Value> + Send>;

/// The API server ends a watch that falls behind, so this goes on from the last version that it saw. It ends at an error, or
/// after a quarter of an hour.
pub(super) struct Watch {
    client: Client,
    path: String,
    version: String,
    events: Events,
    deadline: Instant,
}

impl Watch {
    /// From now on. `admin` finds the version to start at, and `client` watches.
    pub(super) fn open(admin: &Client, client: Client, collection: &str, query: &str) -> anyhow::Result<Self> {
        let list = admin.get(&format!("{collection}?limit=1"))?;
        let version = list["metadata"]["resourceVersion"].as_str().context("a list has no version")?.to_owned();
        let (path, events) = (format!("{collection}?watch=true&{query}"), Box::new(std::iter::empty()));
        let mut watch = Self { client, path, version, events, deadline: Instant::now() + PATIENCE };
        watch.resume().map(|()| watch)
    }

    fn resume(&mut self) -> anyhow::Result<()> {
        let left = self.deadline.checked_duration_since(Instant::now()).context("its time is up")?;
        let path = format!("{}&timeoutSeconds={}&resourceVersion={}", self.path, left.as_secs() + 1, self.version);
        self.events = Box::new(self.client.watch(&path)?);
        Ok(())
    }

    fn next_object(&mut self) -> anyhow::Result<Value> {
        loop {
            let Some(mut event) = self.events.next() else {
                self.resume()?;
                continue;
            };
            let object = event["object"].take();
            // An error comes as a Status, which has no version.
            let version = object["metadata"]["resourceVersion"].as_str();
            version.with_context(|| object["message"].to_string())?.clone_into(&mut self.version);
            return Ok(object);
        }
    }
}

impl Iterator for Watch {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.next_object().inspect_err(|error| eprintln!("the watch {} has ended: {error}", self.path)).ok()
    }
}
