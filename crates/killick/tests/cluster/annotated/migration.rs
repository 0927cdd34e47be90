//! From the annotations to killick's own kinds.

use killick_api::dialect::{reflector, replicator};
use serde_json::json;

use super::{annotation, scenario, secret, token};
use crate::fixtures::uid;

#[test]
fn every_copy_and_placeholder_keeps_its_uid_and_goes_on_following() {
    let s = scenario(json!({}));
    let _operator = s.start();
    s.tenants("ab");
    let reflected = json!({reflector::ALLOWED: "true", reflector::ALLOWED_NAMESPACES: "$ID-.*", reflector::AUTO_ENABLED: "true", reflector::AUTO_NAMESPACES: "$ID-a"});
    let replicated =
        json!({replicator::TO: "$ID-a", replicator::ALLOWED: "true", replicator::ALLOWED_NAMESPACES: "$ID-b"});
    let mut manifests = Vec::new();
    for (name, offer, request) in [("one", reflected, reflector::REFLECTS), ("two", replicated, replicator::FROM)] {
        manifests.push(secret(&s, name, offer, token("old")));
        manifests.push(secret(&s, &format!("$ID-b/{name}"), json!({request: format!("$ID/{name}")}), json!({})));
    }
    let places = ["$ID-a/one", "$ID-a/two", "$ID-b/one", "$ID-b/two"];
    let before = places.map(|it| s.wait_token(it, "old"));
    for manifest in &mut manifests {
        manifest["metadata"]
            .as_object_mut()
            .unwrap()
            .retain(|field, _| ["name", "namespace", "labels", "annotations"].contains(&&**field));
    }
    s.write("old.json", json!({"apiVersion": "v1", "kind": "List", "items": manifests}).to_string());
    s.apply(s.killick(&["migrate", "-f", "old.json"]).ok());
    for name in ["one", "two"] {
        s.patch(&format!("Secret {name}"), json!({"stringData": token("new")}));
    }
    for (place, before) in places.into_iter().zip(&before) {
        let after = s.wait_token(place, "new");
        assert_eq!(uid(&after), uid(before));
        assert!(
            ["ClusterSecret/", "SyncedSecret/"]
                .iter()
                .any(|it| annotation(&after, "killick.dev/owner").starts_with(it)),
            "{place}"
        );
        assert!(!after["metadata"]["annotations"].to_string().contains(".v1."), "{after}");
    }
}
