//! What every form promises. Each is a test of the operator here, and of the sidecar or the library in `webhook_pods`.

use std::time::Duration;

use base64::prelude::*;
use killick_pki::rotation::Phase;
use serde_json::json;

use super::library_process::tls_port;
use super::outside::{https, other_tools_certificate};
use super::rig::*;
use crate::harness::*;

/// Renewals come every 12 s and rotations every 24 s, from the lifetimes alone.
pub(crate) fn no_request_fails_as_certificates_age(form: Form) {
    let rig = Rig::new(form, [18, 36, 3, 4]);
    let _running = rig.start_any();
    let traffic = rig.traffic();
    assert_eq!(condition(&rig.object(CRD), "Established")["status"], "True");
    eventually("a third CA", || rig.backend.leaves_and_issuers().1 >= 3);
    rig.wait_steady("");
    traffic.assert_none_failed();
    let (leaves, issuers) = rig.backend.leaves_and_issuers();
    assert!(leaves >= issuers + 2, "{leaves} leaves from {issuers} CAs");
    let mut reasons = rig.reasons();
    assert!(reasons.iter().any(|reason| reason == "Renewed"), "{reasons:?}");
    reasons.retain(|reason| !["Renewed", "Delivered", "Issued", "Ready"].contains(&reason.as_str()));
    assert_eq!(reasons[..5], ["Staged", "Settling", "Draining", "Steady", "Staged"]);
}

pub(crate) fn no_request_fails_with_a_kill_in_each_state(form: Form) {
    let rig = Rig::new(form, ON_REQUEST);
    let mut process = rig.start_process();
    let first = rig.wait_steady("");
    let traffic = rig.traffic();

    // Staged lasts a moment, unless a target cannot be written.
    let release = hold_validating_configuration(&rig);
    for phase in [Phase::Steady, Phase::Staged, Phase::Settling, Phase::Draining] {
        // A slow machine can miss a state, and then takes the next rotation's.
        loop {
            eventually(&format!("{phase:?}"), || {
                let now = rig.phase();
                if now == Some(Phase::Steady) && phase != Phase::Steady {
                    rig.rotate();
                    eventually("the rotation to start", || rig.phase() != Some(Phase::Steady));
                }
                now == Some(phase)
            });
            if phase == Phase::Staged && form == Form::Operator {
                let status = rig.wait_condition(CERTIFICATE, "Ready", "False")["status"].take();
                let failure = &status["targets"]["failures"][0];
                assert_eq!(
                    [&status["phase"], &failure["kind"]],
                    ["Staged", "ValidatingWebhookConfiguration"],
                    "{status}"
                );
            }
            rig.crash(process);
            let died_in = rig.phase();
            if phase == Phase::Staged {
                rig.delete(&release);
            }
            process = rig.start_process();
            if died_in == Some(phase) {
                break;
            }
        }
    }
    rig.wait_steady(&first);
    traffic.assert_none_failed();
}

pub(crate) fn five_replicas_make_one_ca_and_stop_writing(form: Form) {
    let rig = Rig::new(form, ON_REQUEST);
    let replicas: Vec<_> = (0..5).map(|replica| rig.launch(replica)).collect();
    let replicas: Vec<_> = replicas.into_iter().map(Operator::ready).collect();
    let first = rig.wait_steady("");
    let traffic = rig.traffic();
    rig.rotate();
    let second = rig.wait_steady(&first);
    traffic.assert_none_failed();

    let logs: String = replicas.iter().map(Operator::log).collect();
    let counts =
        ["created the authority", "added the next CA", "issued a certificate"].map(|line| logs.matches(line).count());
    assert_eq!(counts, [1, 1, 2], "{logs}");
    assert!(!logs.contains("PRIVATE KEY") && !logs.contains("WARN"), "{logs}");
    if form == Form::Sidecar {
        for replica in 0..5 {
            let file =
                |name: &str| std::fs::read_to_string(rig.folder.join(format!("certs-{replica}/{name}"))).unwrap();
            eventually("the files", || {
                file("ca.crt") == second && file("tls.crt") == text(&rig.object(SERVING), "tls.crt")
            });
        }
    }
    for replica in replicas.iter().filter(|_| form == Form::Library) {
        let reply = https(tls_port(replica), &rig.expand("hook.$ID.svc"), second.as_bytes(), "GET /readyz", "");
        assert_eq!(reply.map(|reply| reply.0), Some(200));
    }
    assert_writes_stop(&rig.keeper);
    let mut reasons = rig.reasons();
    reasons.retain(|reason| ["Staged", "Settling", "Draining", "Steady"].contains(&reason.as_str()));
    reasons.sort();
    assert_eq!(reasons, ["Draining", "Settling", "Staged", "Steady"]);
}

pub(crate) fn taking_over_and_losing_the_authority_fail_no_request(form: Form) {
    let rig = Rig::new(form, ON_REQUEST);
    let [ca, certificate, key] = other_tools_certificate(&rig, "hook");
    let data = json!({"ca.crt": ca, "tls.crt": certificate, "tls.key": key, "note": "kept"});
    let theirs =
        rig.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "hook-tls"}, "stringData": data}));
    rig.set_bundles(ca.as_bytes());
    let traffic = rig.traffic();

    let _running = rig.start_any();
    let first = rig.wait_steady(&ca);
    let ours = rig.object(SERVING);
    assert_eq!([&ours["metadata"]["uid"], &ours["type"]], [&theirs["metadata"]["uid"], &json!("Opaque")]);
    assert_eq!(text(&ours, "note"), "kept");

    rig.delete(AUTHORITY);
    rig.wait_steady(&first);
    traffic.assert_none_failed();
}

pub(crate) fn start_up_after_everything_has_expired_recovers(form: Form) {
    let rig = Rig::new(form, [7, 13, 2, 2]);
    let process = rig.start_process();
    rig.wait_callable();
    rig.crash(process);
    let expired = rig.authority().unwrap().bundle();
    eventually("every CA to expire", || expired.iter().all(|ca| ca.not_after() < jiff::Timestamp::now()));
    assert!(CALLS.iter().all(|name| call(&rig, name).is_err()));

    let process = rig.start_process();
    rig.wait_callable();
    process.wait_log("was not renewed in time");
    eventually("a Warning", || rig.reasons().iter().any(|reason| reason == "Expired"));
}

/// Waits for the last write to reach the audit log, and then for none to follow.
#[track_caller]
pub(crate) fn assert_writes_stop(account: &Api) {
    let mut writes = 0;
    eventually("a pause in writes", || {
        std::thread::sleep(Duration::from_millis(700));
        std::mem::replace(&mut writes, account.writes().len()) == writes
    });
    consistently("nothing is written", Duration::from_secs(3), || match &account.writes()[writes..] {
        [] => Ok(()),
        more => Err(format!("{more:#?}")),
    });
}

/// Refuses every change to the validating configuration, until the returned object is deleted.
pub(crate) fn hold_validating_configuration(rig: &Rig) -> String {
    rig.apply(
        "
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: $ID-hold}
        spec:
          matchConstraints:
            resourceRules:
              - apiGroups: [admissionregistration.k8s.io]
                apiVersions: [v1]
                resources: [validatingwebhookconfigurations]
                resourceNames: [$ID]
                operations: [UPDATE]
          validations: [{expression: 'false'}]
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: $ID-hold}
        spec: {policyName: $ID-hold, validationActions: [Deny]}
        ",
    );
    rig.cluster.wait_for_policies();
    "ValidatingAdmissionPolicyBinding $ID-hold".into()
}

/// The control: the same backend and the same calls do notice a rotation in the wrong order.
#[test]
fn a_leaf_before_its_bundle_or_a_bundle_before_its_leaf_fails_requests() {
    let rig = Rig::new(Form::Library, ON_REQUEST);
    let serve = |[_, certificate, key]: &[String; 3]| {
        let data = json!({"tls.crt": BASE64_STANDARD.encode(certificate), "tls.key": BASE64_STANDARD.encode(key)});
        rig.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "hook-tls"}, "data": data}));
    };
    let all_fail = || CALLS.map(|name| eventually(name, || call(&rig, name).is_err()));
    let [old, new] = [(); 2].map(|()| other_tools_certificate(&rig, "hook"));
    serve(&old);
    rig.set_bundles(old[0].as_bytes());
    rig.wait_callable();

    serve(&new);
    all_fail();
    rig.set_bundles(new[0].as_bytes());
    rig.wait_callable();

    rig.set_bundles(old[0].as_bytes());
    all_fail();
}
