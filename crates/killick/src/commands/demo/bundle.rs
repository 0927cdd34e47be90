//! The first scene: the system's CA roots reach every namespace.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use base64::prelude::*;
use serde_json::{Value, json};

use super::stage::{Stage, items, text};
use crate::manifests;
use crate::output::count;

/// Where Debian and Alpine, Fedora, SUSE and macOS keep their roots.
const SYSTEM_ROOTS: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

pub(super) struct Roots {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Roots {
    /// Checks the file too, so that a bad one is refused before a cluster is started for it.
    pub(super) fn read(given: Option<PathBuf>) -> anyhow::Result<Self> {
        let path = given.or_else(|| SYSTEM_ROOTS.into_iter().map(PathBuf::from).find(|path| path.is_file()));
        let path = path.context("found no CA certificates on this system: pass --roots FILE")?;
        let bytes = manifests::read_bytes(&path)?;
        ensure!(bytes.len() < 1 << 20, "{} is larger than the 1 MiB that a ConfigMap holds", path.display());
        killick_pki::read(&bytes).with_context(|| format!("cannot use {}", path.display()))?;
        Ok(Self { path, bytes })
    }
}

pub(super) fn play(stage: &Stage, roots: &Roots) -> anyhow::Result<()> {
    stage.heading(&format!("ClusterBundle: {} for every namespace (examples/system-roots.yaml)", roots.path.display()));
    stage.client().apply(&json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"namespace": "killick", "name": "host-roots"},
        "binaryData": {"roots.pem": BASE64_STANDARD.encode(&roots.bytes)},
    }))?;
    let bundle = stage.wait_ready(&stage.apply(include_str!("examples/system-roots.yaml"))?[0])?;

    let mut rows = Vec::new();
    for copy in items(&stage.client().get("/api/v1/configmaps?fieldSelector=metadata.name=system-roots")?["items"]) {
        let pem = text(&copy["data"]["bundle.pem"]);
        let mut content = format!("bundle.pem {}", size(pem.len()));
        for (key, store) in copy["binaryData"].as_object().into_iter().flatten() {
            content += &format!(", {key} {}", size(BASE64_STANDARD.decode(text(store))?.len()));
        }
        rows.push(vec![
            format!("ConfigMap {}/system-roots", text(&copy["metadata"]["namespace"])),
            certificates(pem),
            content,
        ]);
    }
    let trust_bundle = trust_bundle(stage)?;
    let pem = text(&trust_bundle["spec"]["trustBundle"]);
    rows.push(vec![
        "ClusterTrustBundle system-roots".to_owned(),
        certificates(pem),
        format!("PEM {}", size(pem.len())),
    ]);
    stage.table(&["DELIVERED TO", "CERTIFICATES", "CONTENT"], rows);
    if let Some(skipped) = bundle["status"]["skippedCount"].as_u64().filter(|skipped| *skipped > 0) {
        stage
            .say(&format!("{} left out of a target; status.skipped says why.", count(skipped as usize, "certificate")));
    }

    let copy = "/api/v1/namespaces/newcomer/configmaps/system-roots";
    let wait_for_copy = |what| {
        stage.wait(what, &mut || {
            let copy = stage.client().get(copy).unwrap_or_default();
            Ok(copy["data"]["bundle.pem"].as_str().filter(|pem| !pem.is_empty()).map(certificates))
        })
    };
    stage.apply("{apiVersion: v1, kind: Namespace, metadata: {name: newcomer}}")?;
    stage.say("");
    stage.say(&format!("Made the namespace newcomer: it got all {}.", wait_for_copy("a copy in a new namespace")?));
    stage.client().send("PATCH", copy, &json!({"data": {"bundle.pem": ""}}))?;
    stage.say(&format!("Emptied that copy: killick put all {} back.", wait_for_copy("a copy to be repaired")?));
    Ok(())
}

fn trust_bundle(stage: &Stage) -> anyhow::Result<Value> {
    let get =
        |version| stage.client().get(&format!("/apis/certificates.k8s.io/{version}/clustertrustbundles/system-roots"));
    Ok(get("v1").or_else(|_| get("v1beta1")).or_else(|_| get("v1alpha1"))?)
}

fn certificates(pem: &str) -> String {
    pem.matches("-----BEGIN CERTIFICATE-----").count().to_string()
}

fn size(bytes: usize) -> String {
    format!("{} kB", bytes.div_ceil(1000))
}
