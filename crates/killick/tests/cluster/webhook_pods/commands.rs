//! The commands and the metrics, on what a sidecar or the library keeps.

use serde_json::{Value, json};

use crate::harness::*;
use crate::webhook_certificates::promises::hold_validating_configuration;
use crate::webhook_certificates::rig::*;

fn commands_and_metrics_tell_how_it_stands(form: Form) {
    let rig = Rig::new(form, [3600, 36_000, 1, 1]);
    let mut process = rig.start_process();
    let first = rig.wait_steady("");
    let json = |args: &[&str]| rig.killick(&[args, &["-n", "$ID", "-o", "json"]].concat()).json();
    let wait_status = |reason: &str| {
        eventually(reason, || Some(json(&["status"])["items"][0].take()).filter(|item| item["reason"] == reason))
    };
    let wait_metric = |process: &Operator, name: &str, rest: &str| {
        let series = rig.expand(&format!(r#"killick_{name}{{kind="Webhook",namespace="$ID",name="hook-tls"{rest}"#));
        eventually(&series, || process.http("/metrics").1.lines().any(|line| line == series));
    };
    let own_findings = || {
        let mut findings = json(&["doctor"])["findings"].as_array().unwrap().clone();
        findings.retain(|finding| finding["object"] == rig.expand("Webhook $ID/hook-tls"));
        findings.iter().map(|finding| finding["reason"].clone()).collect::<Vec<_>>()
    };

    let item = wait_status("Ready");
    let leaf = killick_pki::read(&bytes(&rig.object(SERVING), "tls.crt")).unwrap().certificates.remove(0);
    assert_eq!(
        [&item["kind"], &item["name"], &item["targets"], &item["expiry"]],
        [&json!("Webhook"), &json!("hook-tls"), &json!({"desired": 4, "synced": 4}), &json!(leaf.not_after())]
    );
    wait_metric(&process, "object_ready", "} 1");
    wait_metric(&process, "object_expiry_timestamp_seconds", &format!("}} {}", leaf.not_after().as_second()));
    assert_eq!(own_findings(), [] as [Value; 0]);
    let certificates = json(&["certificates"])["items"].take();
    assert_eq!([&certificates[0]["fingerprint"], &certificates[2]], [&json!(leaf.fingerprint()), &Value::Null]);
    for secret in ["secret/hook-tls", "secret/hook-tls-ca"] {
        let verdict = json(&["why", secret])["verdicts"][0].take();
        assert_eq!([&verdict["reason"], &verdict["owner"]], ["Current", &rig.expand("Webhook $ID/hook-tls")]);
    }

    // A clone has the label and the status, and is no webhook's.
    let Value::Object(mut metadata) = rig.object(SERVING)["metadata"].take() else { unreachable!() };
    metadata.retain(|field, _| field == "labels" || field == "annotations");
    metadata.insert("name".into(), "clone".into());
    rig.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}));
    assert_eq!(json(&["status"])["items"].as_array().unwrap().len(), 1);
    assert!(rig.killick(&["rotate", "webhook/clone"]).stderr.contains("there is no Webhook"));

    let followed = rig.killick(&["rotate", "hook-tls"]).ok();
    assert!(followed.ends_with("Steady    the old CA is gone\n"), "{followed}");
    let second = rig.wait_steady(&first);

    let release = hold_validating_configuration(&rig);
    let stuck = rig.killick(&["rotate", "webhook/hook-tls", "--timeout=1s"]);
    assert_eq!(stuck.code, 1, "{stuck:?}");
    let failing = wait_status("RequestFailed");
    assert!(failing["message"].as_str().unwrap().contains("ValidatingWebhookConfiguration"), "{failing}");
    wait_metric(&process, "rotation_phase", r#",phase="Staged"} 1"#);
    wait_metric(&process, "object_ready", "} 0");
    assert_eq!(own_findings(), ["RequestFailed"]);
    assert_eq!(rig.killick(&["why", "secret/hook-tls"]).code, 1);
    rig.delete(&release);
    rig.wait_steady(&second);
    eventually("the end of the rotation in status", || {
        rig.object(SERVING)["metadata"]["annotations"]["killick.dev/status-json"].as_str().unwrap().contains("Steady")
    });

    process.kill();
    rig.killick(&["rotate", "hook-tls", "--no-wait"]).ok();
    assert_eq!((wait_status("Pending")["ready"].take(), own_findings()), (json!(false), vec![json!("Pending")]));
}

#[test]
fn of_the_sidecar() {
    commands_and_metrics_tell_how_it_stands(Form::Sidecar);
}

#[test]
fn of_the_library() {
    commands_and_metrics_tell_how_it_stands(Form::Library);
}
