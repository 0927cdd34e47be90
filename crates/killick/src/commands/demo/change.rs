//! The scene in which a typo is seen first, and then held.

use anyhow::ensure;
use serde_json::{Value, json};

use super::stage::{Stage, items};

const SHOPS: usize = 12;

fn pull_secret(tier: &str) -> Value {
    let target = json!({"namespaces": {"selector": {"matchLabels": {"tier": tier}}}});
    let spec = json!({"source": {"namespace": "infra", "name": "registry"}, "target": target});
    json!({"apiVersion": killick_api::API_VERSION, "kind": "ClusterSecret", "metadata": {"name": "shop-registry"}, "spec": spec})
}

/// It copies the Secret of `examples/cluster-secret.yaml`.
pub(super) fn play(stage: &Stage) -> anyhow::Result<()> {
    stage.heading("A typo in a selector: seen first, and held");
    for number in 1..=SHOPS {
        let metadata = json!({"name": format!("shop-{number:02}"), "labels": {"tier": "production"}});
        stage.client().apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))?;
    }
    let (right, typo) = (pull_secret("production"), pull_secret("prodution"));
    let owner = stage.wait_ready(&stage.client().apply(&right)?)?;
    stage.say(&format!(
        "A pull secret is in the {SHOPS} namespaces with tier: production. Someone writes tier: prodution."
    ));
    stage.say("$ killick diff -f typo.json");
    stage.killick_ending_in(1, &["diff", "-f", &stage.file("typo.json", &typo.to_string())?])?;

    stage.client().apply(&typo)?;
    let path = stage.client().path_of(&owner)?;
    let held = stage.wait("the removals to be held", &mut || {
        Ok(stage.client().get(&path)?["status"]["targets"]["held"].as_u64())
    })?;
    let left = items(&stage.client().get("/api/v1/secrets?fieldSelector=metadata.name=shop-registry")?["items"]).len();
    ensure!(left == SHOPS, "only {left} copies are left");
    stage.say(&format!("It is applied all the same. {held} removals are held, and all {left} copies are still there."));

    stage.client().apply(&right)?;
    stage.say("The typo is undone.");
    stage.say("$ killick wait clustersecret/shop-registry");
    stage.killick(&["wait", "clustersecret/shop-registry"])
}
