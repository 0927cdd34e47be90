//! A target goes from one CA to another that its Secret knows nothing of, and no request fails.

use std::time::Duration;

use serde_json::{Value, json};

use super::outside::other_tools_certificate;
use super::promises::assert_writes_stop;
use super::rig::*;
use crate::harness::*;

/// The drain is long enough for a loaded machine to switch the backend in time.
const LIFETIMES: [u64; 4] = [3600, 36_000, 2, 8];
const OTHER: &str = "Secret other-tls";

fn annotate(rig: &Rig, annotations: &Value) {
    for (target, _) in BUNDLES {
        rig.patch(target, json!({"metadata": {"labels": {"killick.dev/instance": "$ID"}, "annotations": annotations}}));
    }
}

/// Has the backend serve `secret` once every target has its CA, as a Pod that starts a little later would.
fn switch_to(rig: &Rig, secret: &'static str) {
    use base64::prelude::*;
    for (target, at) in BUNDLES {
        rig.wait_until(target, |live| {
            let bundle = BASE64_STANDARD.decode(live.pointer(at).unwrap().as_str().unwrap()).unwrap();
            rig.get(secret).is_some_and(|it| String::from_utf8(bundle).unwrap().contains(&text(&it, "ca.crt")))
        });
    }
    rig.mount(secret);
}

#[test]
fn a_new_secret_name_and_its_rollback_fail_no_request() {
    let rig = Rig::new(Form::Operator, LIFETIMES);
    let mut operator = rig.start_process();
    let first = rig.wait_steady("");
    let traffic = rig.traffic();
    rig.patch(CERTIFICATE, json!({"spec": {"secretName": "other-tls"}}));
    switch_to(&rig, OTHER);
    rig.wait_trusts_only(OTHER);

    rig.patch(CERTIFICATE, json!({"spec": {"secretName": "hook-tls"}}));
    switch_to(&rig, SERVING);
    // Only the bundle knows of the CA that is on its way out.
    operator.stop();
    let _operator = rig.start_process();
    assert_eq!(rig.wait_steady(""), first);
    traffic.assert_none_failed();
    assert!(!rig.reasons().iter().any(|reason| reason == "Replaced"));
    assert_writes_stop(&rig.keeper);
}

#[test]
fn an_annotation_that_moves_and_moves_back_fails_no_request() {
    let rig = Rig::new(Form::Operator, LIFETIMES);
    let _operator = rig.start_process();
    let mut spec = rig.object(CERTIFICATE)["spec"].take();
    spec["secretName"] = "other-tls".into();
    rig.apply(json!({"apiVersion": "killick.dev/v1alpha1", "kind": "WebhookCertificate", "metadata": {"name": "other"}, "spec": spec}));
    rig.wait_ready("WebhookCertificate other");
    rig.wait_steady("");
    let traffic = rig.traffic();
    for (certificate, secret) in [("$ID/other", OTHER), ("$ID/hook", SERVING)] {
        annotate(&rig, &json!({"killick.dev/inject-ca-from": certificate}));
        switch_to(&rig, secret);
        rig.wait_trusts_only(secret);
    }
    traffic.assert_none_failed();
    assert!(rig.reasons().iter().any(|reason| reason == "Overlapping"));
}

/// Writes the Secret as another issuer would, with a new CA.
fn issue(rig: &Rig, annotations: &Value) {
    let [ca, certificate, key] = other_tools_certificate(rig, "hook");
    let metadata = json!({"name": "other-tls", "annotations": annotations});
    let data = json!({"ca.crt": ca, "tls.crt": certificate, "tls.key": key});
    rig.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}));
}

fn from_secret() -> Value {
    json!({"killick.dev/inject-ca-from": null, "killick.dev/inject-ca-from-secret": "$ID/other-tls"})
}

#[test]
fn a_change_of_ca_in_an_injected_secret_fails_no_request() {
    let rig = Rig::new(Form::Operator, LIFETIMES);
    let allowed = json!({"killick.dev/allow-injection": "true", "killick.dev/drain": "8s"});
    rig.delete(CERTIFICATE);
    issue(&rig, &allowed);
    // As another injector leaves them.
    let ca = rig.object(OTHER)["data"]["ca.crt"].take();
    rig.set_bundles(&bytes(&rig.object(OTHER), "ca.crt"));
    rig.mount(OTHER);
    let traffic = rig.traffic();
    annotate(&rig, &from_secret());
    let operator = rig.start_process();
    for (target, at) in BUNDLES {
        rig.wait_until(target, |live| live.pointer(at) != Some(&ca));
    }

    // The kubelet takes its time to bring a Secret to the Pod.
    let old = rig.object(OTHER);
    rig.backend.follow_pem(move || Some(["tls.crt", "tls.key"].map(|key| bytes(&old, key))));
    issue(&rig, &allowed);
    let issued = rig.object(OTHER);
    switch_to(&rig, OTHER);
    rig.wait_trusts_only(OTHER);
    traffic.assert_none_failed();
    assert_eq!(rig.object(OTHER), issued);
    assert!(rig.events(&rig.id).iter().any(|event| event["reason"] == "Overlapping"));
    let series = rig.expand(r#"killick_object_ready{kind="InjectedSecret",namespace="$ID",name="other-tls"} 1"#);
    eventually("its metric", || operator.http("/metrics").1.contains(&series));
    assert_writes_stop(&rig.keeper);

    rig.patch(VALIDATING, json!([{"op": "remove", "path": BUNDLES[1].1}]));
    rig.wait_trusts_only(OTHER);
}

#[test]
fn a_secret_that_has_not_opted_in_or_has_no_usable_ca_changes_no_bundle() {
    let rig = Rig::new(Form::Operator, LIFETIMES);
    let _operator = rig.start_process();
    let ca = rig.wait_steady("");
    annotate(&rig, &from_secret());
    let is_refused = |cause: &str| {
        eventually(cause, || {
            let told = |event: &Value| event["type"] == "Warning" && event["note"].as_str().unwrap().contains(cause);
            rig.events(&rig.id).iter().any(told)
        });
        let doctor = rig.killick(&["doctor", "-n", "$ID", "-o", "json"]);
        assert!(doctor.stdout.contains(cause), "{doctor:?}");
        consistently("the bundles stay", Duration::from_secs(1), || rig.wait_steady("") == ca);
    };
    is_refused("does not exist, or lacks");
    issue(&rig, &json!({}));
    is_refused("does not exist, or lacks");
    let allowed = json!({"annotations": {"killick.dev/allow-injection": "true", "killick.dev/drain": "1s"}});
    let good = text(&rig.object(OTHER), "ca.crt");
    for (bad, cause) in [("", "ca.crt is missing or empty"), (&good[..good.len() / 2], "ca.crt cannot be read")] {
        rig.patch(OTHER, json!({"metadata": allowed, "stringData": {"ca.crt": bad}}));
        is_refused(cause);
    }

    // As a file from Windows has it.
    let saved = format!("\u{feff}# our CA\r\n{}", good.replace('\n', "\r\n"));
    rig.patch(OTHER, json!({"stringData": {"ca.crt": saved}}));
    let encoded = json!(base64::Engine::encode(&base64::prelude::BASE64_STANDARD, good));
    rig.wait_until(VALIDATING, |live| live.pointer(BUNDLES[1].1) == Some(&encoded));
    eventually("an Event", || rig.events(&rig.id).iter().any(|event| event["reason"] == "Injected"));

    issue(&rig, &json!({"killick.dev/allow-injection": "true", "killick.dev/drain": "soon"}));
    switch_to(&rig, OTHER);
    eventually("a Warning", || rig.events(&rig.id).iter().any(|event| event["reason"] == "InvalidAnnotation"));
}
