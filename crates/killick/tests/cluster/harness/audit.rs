//! A user's requests, as the API server logged them.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use serde_json::Value;

use super::Api;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    /// As in RBAC: get, list, watch, create, update, patch or delete.
    pub(crate) verb: String,
    pub(crate) group: String,
    /// As in RBAC: `secrets` or `clusterbundles/status`. Empty for discovery.
    pub(crate) resource: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) uri: String,
    pub(crate) agent: String,
    pub(crate) code: u64,
    pub(crate) annotations: Value,
}

impl Request {
    /// Whether it asks to store something, the Lease apart.
    pub(crate) fn is_write(&self) -> bool {
        !matches!(&*self.verb, "get" | "list" | "watch")
            && !matches!(&*self.resource, "leases" | "serviceaccounts/token")
    }
}

impl Api {
    /// This ServiceAccount's requests so far, oldest first. A watch counts when it starts; any other request is logged
    /// a moment after its effect can be seen.
    pub(crate) fn requests(&self) -> Vec<Request> {
        let mut file = File::open(self.cluster.audit_log()).unwrap();
        file.seek(SeekFrom::Start(self.audit_start)).unwrap();
        let mut log = Vec::new();
        file.read_to_end(&mut log).unwrap();
        let user = format!(r#""username":"{}""#, self.user);
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let request = |event: Value| {
            let object = &event["objectRef"];
            let resource = [text(&object["resource"]), text(&object["subresource"])].join("/");
            Request {
                verb: text(&event["verb"]),
                group: text(&object["apiGroup"]),
                resource: resource.trim_end_matches('/').to_owned(),
                namespace: text(&object["namespace"]),
                name: text(&object["name"]),
                uri: text(&event["requestURI"]),
                agent: text(&event["userAgent"]),
                code: event["responseStatus"]["code"].as_u64().unwrap_or_default(),
                annotations: event["annotations"].clone(),
            }
        };
        (String::from_utf8_lossy(&log).lines())
            .filter(|line| line.contains(&user))
            // The last line may be half written.
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|event| (event["verb"] == "watch") == (event["stage"] == "ResponseStarted"))
            .map(request)
            .collect()
    }

    /// Those of [`Self::requests`] that are writes, refused ones too.
    pub(crate) fn writes(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_write).collect()
    }
}
