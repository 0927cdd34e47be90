//! Whether the operator's memory grows with the number of unrelated Secrets and CRDs in the cluster.

use serde_json::{Map, json};

use super::operator::Operator;
use super::rig::{Rig, in_parallel, is_ready, object};
use super::{heading, row};

const TEAMS: usize = 1000;
const CERTIFICATES: &str = "/apis/killick.dev/v1alpha1/namespaces/default/webhookcertificates";

pub(super) fn measure() -> anyhow::Result<()> {
    heading("Peak memory with one ClusterSecret in 1,000 namespaces and one WebhookCertificate");
    let rig = Rig::start(false)?;
    rig.teams(0..TEAMS)?;
    rig.unrelated_secrets(0..2000)?;
    rig.set_source("copy")?;
    let operator = Operator::start(&rig, 0)?;
    rig.deliver_secret("copy", TEAMS)?;
    // A WebhookCertificate makes the operator look at CRDs, whose cost in memory is measured below.
    let certificate = object("WebhookCertificate", "hook", &json!({"service": {"name": "hook"}}));
    rig.time(CERTIFICATES, "hook", &|| rig.create(CERTIFICATES, &certificate), &|_, it| is_ready(it, 0))?;
    drop(operator);

    let operator = Operator::start(&rig, 2)?;
    let base = operator.peak_memory()?;
    row("Beside 2,000 unrelated Secrets of 50 kB", &format!("{base:.1} MiB"), "");
    // Take the higher peak of two operators: one that watched the objects arrive, and a new one that lists them.
    let grown = |what: &str, operator: Operator| {
        let watching = operator.peak_memory()?;
        drop(operator);
        let operator = Operator::start(&rig, 2)?;
        let peak = watching.max(operator.peak_memory()?);
        row(&format!("{what}: {peak:.1} MiB"), &format!("{:+.1}%", (peak / base - 1.0) * 100.0), "+10%");
        anyhow::Ok(operator)
    };
    in_parallel(0..300, &|number| large_crd(&rig, number))?;
    let operator = grown("And 300 CRDs of 100 kB", operator)?;
    rig.unrelated_secrets(2000..20_000)?;
    grown("And ten times the Secrets", operator).map(drop)
}

fn large_crd(rig: &Rig, number: usize) -> anyhow::Result<()> {
    let field = |index| (format!("field{index}"), json!({"type": "string", "description": "A field. ".repeat(110)}));
    let schema = json!({"type": "object", "properties": (0..100).map(field).collect::<Map<_, _>>()});
    let mut crd = json!({
        "metadata": {"name": format!("things.g{number}.example")},
        "spec": {
            "group": format!("g{number}.example"), "scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    });
    // As after `kubectl apply`, which copies the whole schema into an annotation.
    crd["metadata"]["annotations"] = json!({"kubectl.kubernetes.io/last-applied-configuration": crd.to_string()});
    rig.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd).map(drop)
}
