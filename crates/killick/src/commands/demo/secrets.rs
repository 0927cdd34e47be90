//! The scenes in which a killick object makes Secrets.

use killick_api::{Owner, annotations};
use serde_json::Value;

use super::stage::{Stage, items, text};
use crate::output::object_name;

macro_rules! example {
    ($name:literal) => {
        ($name, include_str!(concat!("examples/", $name)))
    };
}

const SCENES: &[(&str, (&str, &str))] = &[
    ("ClusterSecret: one pull secret for every team", example!("cluster-secret.yaml")),
    ("SyncedSecret: a tenant's Secret, for the namespaces that consent", example!("synced-secret.yaml")),
    ("SecretTemplate: one Secret from the fields of other objects", example!("secret-template.yaml")),
    ("SecretTemplate with ytt", example!("secret-template-ytt.yaml")),
];

pub(super) fn play(stage: &Stage) -> anyhow::Result<()> {
    for (title, (file, yaml)) in SCENES {
        stage.heading(&format!("{title} (examples/{file})"));
        let mut rows = Vec::new();
        for object in stage.apply(yaml)?.iter().filter(|object| text(&object["apiVersion"]).starts_with("killick.dev/"))
        {
            stage.wait_ready(object)?;
            let secrets = stage.client().get("/api/v1/secrets?labelSelector=app.kubernetes.io/managed-by=killick")?;
            rows.extend(items(&secrets["items"]).iter().filter(|secret| is_owned(secret, object)).map(|secret| {
                let metadata = &secret["metadata"];
                let keys: Vec<_> = secret["data"].as_object().into_iter().flatten().map(|(key, _)| &**key).collect();
                let place = format!("Secret {}/{}", text(&metadata["namespace"]), text(&metadata["name"]));
                vec![place, object_name(object), keys.join(", ")]
            }));
        }
        stage.table(&["DELIVERED TO", "BY", "KEYS"], rows);
    }
    Ok(())
}

fn is_owned(secret: &Value, object: &Value) -> bool {
    let metadata = &object["metadata"];
    text(&secret["metadata"]["annotations"][annotations::OWNER]).parse().is_ok_and(|owner: Owner| {
        object["kind"] == *owner.kind
            && *text(&metadata["namespace"]) == *owner.namespace
            && metadata["name"] == *owner.name
    })
}
