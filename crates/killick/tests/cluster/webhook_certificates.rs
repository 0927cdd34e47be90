//! WebhookCertificate, with the real API server calling a real webhook.

pub(crate) mod backend;
mod handover;
pub(crate) mod library_process;
pub(crate) mod outside;
mod own_ca;
mod ownership;
pub(crate) mod promises;
pub(crate) mod rig;

use std::time::Duration;

use base64::prelude::*;
use serde_json::{Value, json};

use self::rig::*;
use crate::harness::*;

#[test]
fn no_request_fails_as_certificates_age() {
    promises::no_request_fails_as_certificates_age(Form::Operator);
}

#[test]
fn no_request_fails_with_a_kill_in_each_state() {
    promises::no_request_fails_with_a_kill_in_each_state(Form::Operator);
}

#[test]
fn five_replicas_make_one_ca_and_stop_writing() {
    promises::five_replicas_make_one_ca_and_stop_writing(Form::Operator);
}

#[test]
fn taking_over_and_losing_the_authority_fail_no_request() {
    promises::taking_over_and_losing_the_authority_fail_no_request(Form::Operator);
}

#[test]
fn start_up_after_everything_has_expired_recovers() {
    promises::start_up_after_everything_has_expired_recovers(Form::Operator);
}

#[test]
fn owners_of_targets_keep_their_freedom_and_a_renamed_service_keeps_the_ca() {
    let rig = Rig::new(Form::Operator, ON_REQUEST);
    let [mut mutating, _, mut crd, _] = rig.targets();
    let mut entry = |name: &str, service: &str| {
        let mut entry = mutating["webhooks"][0].clone();
        (entry["name"], entry["clientConfig"]["service"]["name"]) = (name.into(), service.into());
        entry["rules"] = json!([]);
        mutating["webhooks"].as_array_mut().unwrap().push(entry);
    };
    entry("second.example.com", "hook");
    entry("elsewhere.example.com", "other");
    rig.apply(&mutating);
    rig.wait_until(CRD, |crd| condition(crd, "Established")["reason"] == "InvalidCABundle");

    let _operator = rig.start_process();
    let ca = rig.wait_steady("");
    rig.wait_callable();
    let status = rig.wait_ready(CERTIFICATE)["status"].take();
    assert_eq!((&status["phase"], &status["targets"]), (&json!("Steady"), &json!({"desired": 4, "synced": 4})));
    let live = rig.object(MUTATING);
    assert_eq!([1, 2].map(|at| live["webhooks"][at]["clientConfig"]["caBundle"].is_string()), [true, false]);

    // A term that another writer adds is no reason to write.
    let term = json!([{"op": "add", "path": "/webhooks/0/namespaceSelector/matchLabels", "value": {"kubernetes.io/metadata.name": "$ID"}}]);
    let added = rig.patch(VALIDATING, term);
    promises::assert_writes_stop(&rig.keeper);
    assert_eq!(rig.object(VALIDATING), added);

    mutating["webhooks"].as_array_mut().unwrap().truncate(1);
    assert_eq!(rig.apply(&mutating)["webhooks"].as_array().unwrap().len(), 1);
    crd["spec"]["conversion"] = json!({"strategy": "None"});
    assert_eq!(rig.apply(&crd)["spec"]["conversion"], json!({"strategy": "None"}));
    rig.patch(API_SERVICE, json!({"spec": {"caBundle": null, "insecureSkipTLSVerify": true}}));
    let failing = rig.wait_until(CERTIFICATE, |live| live["status"]["targets"]["synced"] == 2);
    let reasons = [0, 1].map(|at| &failing["status"]["targets"]["failures"][at]["reason"]);
    assert_eq!(reasons, ["NoMatchingEntry", "InsecureSkipTLSVerify"]);

    rig.apply(external_name("renamed"));
    rig.patch(CERTIFICATE, json!({"spec": {"service": {"name": "renamed"}}}));
    rig.patch(
        MUTATING,
        json!([{"op": "replace", "path": "/webhooks/0/clientConfig/service/name", "value": "renamed"}]),
    );
    eventually("a second leaf to be served", || {
        call(&rig, "mutate").is_ok() && rig.backend.leaves_and_issuers() == (2, 1)
    });
    assert_eq!(text(&rig.object(SERVING), "ca.crt"), ca);

    // Targets with nothing to inject into hold up no rotation.
    let output = rig.killick(&["rotate", "hook", "--timeout=2m"]);
    assert!(output.code == 1 && output.stdout.contains("Steady") && output.stdout.contains("not ready"), "{output:?}");
}

#[test]
fn a_wiped_bundle_comes_back_while_the_webhook_blocks_secrets_and_leases() {
    let rig = Rig::new(Form::Operator, ON_REQUEST);
    let operator = rig.start_process();
    let encoded = json!(BASE64_STANDARD.encode(rig.wait_steady("")));
    rig.wait_callable();
    let restored = || rig.wait_until(VALIDATING, |live| live["webhooks"][0]["clientConfig"]["caBundle"] == encoded);
    let wipe = || rig.patch(VALIDATING, json!([{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]));
    let own_namespace = json!({"matchLabels": {"kubernetes.io/metadata.name": "$ID"}});
    let gate = |resources: Value, port: u16| {
        let rules = json!([{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": resources}]);
        let set =
            |field: &str, value: &Value| json!({"op": "add", "path": format!("/webhooks/0/{field}"), "value": value});
        let port = set("clientConfig/service/port", &port.into());
        rig.patch(
            VALIDATING,
            json!([
                set("objectSelector", &json!({})),
                set("namespaceSelector", &own_namespace),
                set("rules", &rules),
                port
            ]),
        );
    };
    let secrets_blocked =
        || rig.send("POST", "Secret probe?dryRun=All", &json!({"metadata": {"name": "probe"}})).is_err();

    // No replica can lead until the bundle is back.
    rig.crash(operator);
    gate(json!(["secrets", "leases"]), rig.backend.port);
    wipe();
    eventually("the webhook to block", secrets_blocked);
    let operator = rig.start_process();
    restored();
    operator.wait_log("leading");

    // A webhook that is down is named.
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    gate(json!(["secrets"]), closed.local_addr().unwrap().port());
    std::thread::spawn(move || closed.incoming().for_each(drop));
    eventually("the webhook to block", secrets_blocked);
    rig.rotate();
    let blocked = rig.wait_condition(CERTIFICATE, "Ready", "BlockedByWebhook");
    assert!(condition(&blocked, "Ready")["message"].as_str().unwrap().contains("\"validate.example.com\""));

    // A writer that never gives up is answered more and more slowly.
    let reverts = std::cell::Cell::new(0);
    eventually("the fight to be reported", || {
        if rig.object(VALIDATING)["webhooks"][0]["clientConfig"]["caBundle"] == encoded {
            wipe();
            reverts.set(reverts.get() + 1);
        }
        rig.object(CERTIFICATE)["status"]["targets"]["failures"][0]["reason"] == "Contested"
    });
    assert!(reverts.get() < 12, "{} repairs", reverts.get());
    restored();
    consistently("the CA is the same", Duration::from_millis(500), || rig.object(SERVING)["data"]["ca.crt"] == encoded);
}
