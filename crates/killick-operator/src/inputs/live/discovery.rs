//! API discovery, with a cache: finds the resource that serves a kind.

use std::time::Duration;

use serde::Deserialize;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::client::error::ApiError;
use crate::client::requests::ApiClient;
use crate::model::location::Extent;
use crate::model::resource::Resource;

/// How long cached discovery is trusted if it has the wanted kind. If not, it is soon read again, to find a new CRD.
const KNOWN_FOR: Duration = Duration::from_secs(60);
const UNKNOWN_FOR: Duration = Duration::from_secs(1);

/// The kinds of one `apiVersion`, and when they were read.
#[derive(Default)]
pub(crate) struct Discovery(Mutex<Option<(Instant, Vec<Listed>)>>);

#[derive(Default, Deserialize)]
struct List {
    resources: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    kind: String,
    namespaced: bool,
}

impl Discovery {
    /// The resource, and whether it is namespaced.
    pub(crate) async fn find(
        &self,
        api: &ApiClient,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<(Resource, bool)>, ApiError> {
        let resource =
            |plural: &str| Resource { api_version: api_version.to_owned().into(), plural: plural.to_owned().into() };
        let pick = |all: &[Listed]| {
            // Skip subresources, such as `pods/status`, which discovery lists with their parent's kind.
            let listed = all.iter().find(|listed| listed.kind == kind && !listed.name.contains('/'))?;
            Some((resource(&listed.name), listed.namespaced))
        };
        let mut known = self.0.lock().await;
        if let Some((read_at, all)) = &*known {
            let found = pick(all);
            if read_at.elapsed() < if found.is_some() { KNOWN_FOR } else { UNKNOWN_FOR } {
                return Ok(found);
            }
        }
        let any_collection = resource("any").collection(&Extent::Everywhere);
        let list: Option<List> = api.get(any_collection.trim_end_matches("any").to_owned()).await?;
        Ok(pick(&known.insert((Instant::now(), list.unwrap_or_default().resources.unwrap_or_default())).1))
    }
}
