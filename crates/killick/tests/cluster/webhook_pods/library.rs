//! `killick-webhook`: its certificate, its example and its rules.

#[path = "../../../../killick-webhook/examples/widgets/widgets.rs"]
mod widgets;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use k8s_openapi::api::core::v1::{ConfigMap, ServiceAccount};
use killick_webhook::{Entry, Level, Operation, Verdict, Webhook};
use serde_json::{Value, json};

use super::{assert_rights_fit, listen};
use crate::harness::*;
use crate::webhook_certificates::library_process;
use crate::webhook_certificates::outside::https;
use crate::webhook_certificates::promises::{self, assert_writes_stop};
use crate::webhook_certificates::rig::*;

#[test]
fn no_request_fails_as_certificates_age() {
    promises::no_request_fails_as_certificates_age(Form::Library);
}

#[test]
fn no_request_fails_with_a_kill_in_each_state() {
    promises::no_request_fails_with_a_kill_in_each_state(Form::Library);
}

#[test]
fn five_replicas_make_one_ca_and_stop_writing() {
    library_process::take_over_if_asked();
    promises::five_replicas_make_one_ca_and_stop_writing(Form::Library);
}

#[test]
fn start_up_after_everything_has_expired_recovers() {
    promises::start_up_after_everything_has_expired_recovers(Form::Library);
}

#[test]
fn taking_over_and_losing_the_authority_fail_no_request() {
    promises::taking_over_and_losing_the_authority_fail_no_request(Form::Library);
}

#[test]
fn the_manual_quotes_the_example_controller() {
    let read = |path| std::fs::read_to_string(repository(path)).unwrap();
    let manual = read("docs/webhook-library.md");
    let quoted = manual.split_once("```rust\n").unwrap().1.split_once("```").unwrap().0;
    assert!(read("crates/killick-webhook/examples/widgets/widgets.rs").contains(quoted), "{quoted}");
}

#[test]
fn the_example_controller_defaults_validates_converts_and_drains() {
    let s = Scenario::bare(&cluster());
    let (listener, port) = listen();
    let account = s.account("widgets");
    s.apply(external_name("widgets"));
    let mut manifests = widgets::manifests(&s.id, port).unwrap();
    // A field that the webhook's type does not know, as after an upgrade of the CRD alone.
    for version in manifests[0]["spec"]["versions"].as_array_mut().unwrap() {
        version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["newer"] = json!({"type": "string"});
    }
    grant(&s, &account, manifests);
    let controller = InProcess::start(&account, async move |client, stop| {
        widgets::run(client, port, listener.try_into().unwrap(), stop.cancelled()).await
    });

    s.namespace("$ID-a");
    let widget = |version: &str, name: &str, spec: Value| json!({"apiVersion": format!("example.com/{version}"), "kind": "Widget", "metadata": {"namespace": "$ID-a", "name": name}, "spec": spec});
    let new = widget("v2", "new", json!({"width": 0, "height": 1, "newer": "kept"}));
    s.write("new.json", s.expand(&new.to_string()));
    eventually("both webhooks", || {
        let output = s.kubectl(&["create", "--dry-run=server", "--output=json", "-f", "new.json"]);
        output.stderr.contains("Warning: a Widget with no width") && output.json()["spec"]["colour"] == "grey"
    });
    assert_eq!(s.apply(new)["spec"], json!({"width": 0, "height": 1, "newer": "kept", "colour": "grey"}));
    let refusal = s.send("PATCH", "example.com/v2/Widget $ID-a/new", &json!({"spec": {"colour": "red"}})).unwrap_err();
    assert!(refusal.to_string().contains("a Widget keeps its colour"), "{refusal}");

    s.apply(widget("v1", "old", json!({"size": "3x4"})));
    let converted = s.wait_until("example.com/v2/Widget $ID-a/old", |widget| widget["status"]["area"] == 12);
    assert_eq!(converted["spec"], json!({"width": 3, "height": 4, "colour": "grey"}));
    let refusal = s.try_apply(widget("v1", "bad", json!({"size": "big"}))).unwrap_err();
    assert!(refusal.to_string().contains("size must be WIDTHxHEIGHT"), "{refusal}");
    assert_eq!(account.requests().iter().find(|request| request.code == 403), None);

    let ca = bytes(&s.object("Secret widgets-tls"), "ca.crt");
    let status =
        |request: &str, body: &str| https(port, &s.expand("widgets.$ID.svc"), &ca, request, body).map(|reply| reply.0);
    assert_eq!(status("GET /readyz", ""), Some(200));
    assert_eq!(status("POST /convert", "{\"request\": 5"), Some(400));
    assert_eq!(status("POST /convert", "[]"), Some(400));
    assert_eq!(status("GET /convert", ""), Some(405));
    assert_eq!(status("POST /validate/other", "{}"), Some(404));

    crate::tenants::ports::crowd(&format!("127.0.0.1:{port}"), 512, b"", || status("GET /readyz", "") == Some(200));
    s.apply(widget("v1", "after", json!({"size": "1x1"})));

    controller.stop();
    eventually("/readyz to fail while it still answers", || status("GET /readyz", "") == Some(503));
    eventually("the controller to end", || controller.has_ended());
    assert_eq!(status("GET /healthz", ""), None);
    s.delete("CustomResourceDefinition widgets.example.com");
}

#[test]
fn rules_follow_the_handlers_of_the_replica_that_the_application_elects() {
    let s = Scenario::bare(&cluster());
    let account = s.account("hook");
    let (listener, port) = listen();
    s.apply(external_name("hook"));
    let old_leads = Arc::new(AtomicBool::new(true));
    let release = |old: bool| {
        let old_leads = old_leads.clone();
        let webhook = Webhook::new(&s.id, "hook").port(port).manage(Level::Rules).configuration_name(&s.id);
        webhook.shutdown_delay(Duration::ZERO).leader(move || old_leads.load(Ordering::Relaxed) == old)
    };
    let scoped = serde_json::from_value(json!({"matchLabels": {"kubernetes.io/metadata.name": s.id}})).unwrap();
    let entry = Entry::new("check.example.com").namespace_selector(scoped).timeout_seconds(20);
    let old = release(true)
        .defaulting(entry.clone(), async |request: killick_webhook::Request<ServiceAccount>| Ok(request.object))
        .validating(entry.clone(), async |_: killick_webhook::Request<ServiceAccount>| Verdict::allow());
    let new = release(false).validating(
        entry.operations([Operation::Delete]),
        async |request: killick_webhook::Request<ConfigMap>| {
            Verdict::deny(format!("{} stays", request.object.metadata.name.unwrap()))
        },
    );
    let rbac = new.rbac("hook").unwrap();
    assert_eq!(rbac, old.rbac("hook").unwrap());
    grant(&s, &account, rbac.clone());
    s.apply(json!(old.configurations().unwrap()));

    let certificate = new.certificate();
    let _old = InProcess::start(&account, async |client, stop| old.run(client, stop.cancelled()).await);
    let _new = InProcess::start(&account, async |client, stop| {
        new.serve(client, listener.try_into().unwrap(), stop.cancelled()).await
    });
    eventually("the replica that does not lead to load the leaf", || certificate.is_ready());
    assert_writes_stop(&account);
    assert_eq!(s.object(VALIDATING)["webhooks"][0]["rules"][0]["resources"], json!(["serviceaccounts"]));

    old_leads.store(false, Ordering::Relaxed);
    s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: dear}}");
    eventually("the new rule", || {
        s.send("DELETE", "ConfigMap dear?dryRun=All", &Value::Null)
            .is_err_and(|refusal| refusal.to_string().contains("dear stays"))
    });
    s.wait_until(MUTATING, |live| live["webhooks"][0]["rules"].is_null());
    assert_writes_stop(&account);
    assert_rights_fit(&rbac, &account, &["create events"]);
}
