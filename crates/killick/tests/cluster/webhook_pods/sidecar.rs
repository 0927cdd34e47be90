//! `killick sidecar`.

use std::time::Duration;

use serde_json::{Value, json};

use super::assert_rights_fit;
use crate::harness::*;
use crate::webhook_certificates::promises::{self, assert_writes_stop};
use crate::webhook_certificates::rig::*;

#[test]
fn no_request_fails_as_certificates_age() {
    promises::no_request_fails_as_certificates_age(Form::Sidecar);
}

#[test]
fn no_request_fails_with_a_kill_in_each_state() {
    promises::no_request_fails_with_a_kill_in_each_state(Form::Sidecar);
}

#[test]
fn five_replicas_make_one_ca_and_stop_writing() {
    promises::five_replicas_make_one_ca_and_stop_writing(Form::Sidecar);
}

#[test]
fn taking_over_and_losing_the_authority_fail_no_request() {
    promises::taking_over_and_losing_the_authority_fail_no_request(Form::Sidecar);
}

#[test]
fn start_up_after_everything_has_expired_recovers() {
    promises::start_up_after_everything_has_expired_recovers(Form::Sidecar);
}

#[test]
fn the_printed_policy_allows_ca_bundle_and_nothing_else() {
    let rig = Rig::new(Form::Sidecar, ON_REQUEST);
    rig.cluster.wait_for_policies();
    let mut sidecar = rig.start_process();
    rig.wait_steady("");
    for (target, path, value) in [
        (MUTATING, "/webhooks/0/rules/0/resources/-", json!("secrets")),
        (MUTATING, "/webhooks/0/clientConfig/service/name", json!("other")),
        (VALIDATING, "/webhooks/0/failurePolicy", json!("Ignore")),
        (VALIDATING, "/webhooks", json!([])),
        (VALIDATING, "/metadata/labels", json!({"a": "b"})),
        (CRD, "/spec/conversion/webhook/clientConfig/service/path", json!("/other")),
        (CRD, "/spec/versions/0/served", json!(false)),
        (API_SERVICE, "/spec/service/name", json!("other")),
    ] {
        let refusal =
            rig.keeper.send("PATCH", target, &json!([{"op": "add", "path": path, "value": value}])).unwrap_err();
        assert!(refusal.to_string().contains("may change only caBundle"), "{path}: {refusal}");
    }
    sidecar.stop();
}

#[test]
fn lifecycle_keeps_the_configurations_of_the_example() {
    const CONFIGURATION: &str = "MutatingWebhookConfiguration guestbook-mutating-webhook-configuration";
    let s = Scenario::bare(&cluster());
    let example = |name: &str| std::fs::read_to_string(repository(&format!("examples/sidecar/{name}"))).unwrap();
    s.write("manifests.yaml", example("manifests.yaml"));
    s.kubectl(&["create", "configmap", "webhook-manifests", "-n", "$ID", "--from-file", "manifests.yaml"]).ok();
    let deployment = s.apply(example("deployment.yaml"));
    let account = s.account("controller-manager");
    let print = "sidecar --service webhook-service --manage lifecycle -f manifests.yaml -n $ID --print-rbac --service-account controller-manager";
    let rbac = s.killick(&print.split(' ').collect::<Vec<_>>()).ok().objects();
    grant(&s, &account, rbac.clone());
    // The container's arguments, with its two mounts in the scenario's folder.
    let args = deployment["spec"]["template"]["spec"]["initContainers"][0]["args"].as_array().unwrap().iter();
    let args: Vec<_> =
        args.map(|arg| arg.as_str().unwrap().replace("/etc/webhook/", "").replace("/tmp/", "")).collect();
    let start = |more: &[&str]| {
        s.spawn(account.command(KILLICK, &[]).args(&args).arg("--listen=127.0.0.1:0").args(more)).ready()
    };

    // Someone else's configuration of the same name is left alone, and ours waits for an endpoint.
    let foreign = s.apply(example("manifests.yaml").objects().remove(1));
    let mut sidecar = start(&[]);
    sidecar.wait_log("is not created until the Service webhook-service has a ready endpoint");
    sidecar.wait_log("killick did not make it");
    let endpoint = |ready: bool| {
        s.apply(json!({
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {"name": "pods", "labels": {"kubernetes.io/service-name": "webhook-service"}},
            "addressType": "IPv4",
            // Reserved for documentation, and never called: no kind matches the rules.
            "endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": ready}}],
        }))
    };
    endpoint(false);
    consistently("there is no configuration", Duration::from_secs(3), || s.get(CONFIGURATION).is_none());
    let other = "ValidatingWebhookConfiguration guestbook-validating-webhook-configuration";
    assert_eq!(s.object(other)["metadata"]["resourceVersion"], foreign["metadata"]["resourceVersion"]);
    s.delete(other);
    endpoint(true);
    let created = s.wait_exists(CONFIGURATION);
    s.wait_exists(other);
    let entry = &created["webhooks"][0];
    assert_eq!(created["metadata"]["ownerReferences"][0]["uid"], s.object("Namespace $ID")["metadata"]["uid"]);
    assert_eq!(entry["clientConfig"]["service"]["namespace"], s.id);
    assert_eq!(entry["clientConfig"]["caBundle"], s.object("Secret webhook-service-tls")["data"]["ca.crt"]);
    assert_eq!(entry["namespaceSelector"]["matchExpressions"][0]["values"], json!([s.id]));

    // With the backend down it stays, and drift is still repaired.
    endpoint(false);
    for target in [CONFIGURATION, other] {
        s.patch(target, json!([{"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Ignore"}]));
        s.wait_until(target, |live| live["webhooks"][0]["failurePolicy"] == "Fail");
    }

    // A term as AKS adds it stays, with no write in return, also after a restart.
    let term = json!({"key": "control-plane", "operator": "NotIn", "values": ["true"]});
    let added = s.patch(
        CONFIGURATION,
        json!([{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/0", "value": term}]),
    );
    sidecar.stop();
    let mut sidecar = start(&[]);
    sidecar.wait_log("leading");
    assert_writes_stop(&account);
    assert_eq!(s.object(CONFIGURATION), added);

    s.patch("Secret webhook-service-tls", json!({"metadata": {"annotations": {"killick.dev/rotate": "now"}}}));
    sidecar.wait_log("every target has the next CA");
    eventually("the audit log", || account.writes().iter().any(|request| request.resource == "events"));
    assert_rights_fit(&rbac, &account, &[]);

    // Adoption takes over in place.
    sidecar.stop();
    s.delete(other);
    let foreign = s.apply(example("manifests.yaml").objects().remove(1));
    grant(&s, &account, s.killick(&[print.split(' ').collect(), vec!["--adopt-existing"]].concat()).ok().objects());
    let _sidecar = start(&["--adopt-existing"]);
    let adopted = s.wait_until(other, |live| live["webhooks"][0]["clientConfig"]["service"]["namespace"] == s.id);
    assert_eq!(adopted["metadata"]["uid"], foreign["metadata"]["uid"]);
    assert_eq!(adopted["metadata"]["ownerReferences"], created["metadata"]["ownerReferences"]);
}

#[test]
fn rules_follow_the_leaders_manifests_and_replicas_do_not_fight() {
    let s = Scenario::bare(&cluster());
    let account = s.account("hook");
    let entry = |name: &str, service: &str, resource: &str| {
        json!({
            "name": format!("{name}.example.com"),
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": if resource == "installed" { 3 } else { 20 },
            "clientConfig": {"service": {"namespace": s.id, "name": service, "path": format!("/{resource}")}},
            "rules": [{"apiGroups": ["none.example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [resource]}],
        })
    };
    let configuration = |entries: &[Value]| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": s.id}, "webhooks": entries});
    let installed = s.apply(configuration(&[
        entry("a", "hook", "installed"),
        entry("b", "hook", "installed"),
        entry("c", "other", "installed"),
    ]));
    s.write("old.yaml", configuration(&[entry("a", "hook", "olds"), entry("b", "hook", "olds")]).to_string());
    s.write("new.yaml", configuration(&[entry("a", "hook", "news")]).to_string());
    let command = |file: &str| {
        account.command(
            KILLICK,
            &[
                "sidecar",
                "--service=hook",
                "--manage=rules",
                "--listen=127.0.0.1:0",
                "-f",
                file,
                "--cert-dir",
                &file[..3],
            ],
        )
    };
    let rbac = run(command("old.yaml").arg("--print-rbac")).ok().objects();
    grant(&s, &account, rbac.clone());

    let mut old = s.spawn(&mut command("old.yaml")).ready();
    let first = s.wait_until(VALIDATING, |live| live["webhooks"][1]["rules"][0]["resources"][0] == "olds");
    let _new = s.spawn(&mut command("new.yaml")).ready();
    assert_writes_stop(&account);
    assert_eq!(s.object(VALIDATING), first);

    old.stop();
    let live = s.wait_until(VALIDATING, |live| live["webhooks"][0]["rules"][0]["resources"][0] == "news");
    assert_eq!(live["webhooks"][0]["clientConfig"]["service"]["path"], "/news");
    assert_eq!(live["webhooks"][0]["timeoutSeconds"], 3);
    assert_eq!(live["webhooks"][1]["rules"], Value::Null);
    assert_eq!(live["webhooks"][2], installed["webhooks"][2]);
    assert_writes_stop(&account);
    assert_rights_fit(&rbac, &account, &["create events"]);
}

#[test]
fn other_tools_secrets_are_left_alone_but_an_empty_one_is_filled() {
    let s = Scenario::bare(&cluster());
    let secret = |name: &str, data: Value| {
        s.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}))
    };
    let start = |more: &[&str]| {
        let flags = ["sidecar", "--service=hook", "--crd=none.example.com", "--cert-dir=certs", "--listen=127.0.0.1:0"];
        s.spawn(s.command(KILLICK, &flags).args(more))
    };
    for (name, flags) in [("hook-tls", &[][..]), ("other-ca", &["--secret=other", "--adopt-existing"])] {
        let theirs = secret(name, json!({"tls.key": "theirs"}));
        let sidecar = start(flags);
        sidecar.wait_log(&format!("{name} is left alone"));
        assert_eq!([sidecar.http("/healthz").0, sidecar.http("/readyz").0], [200, 503]);
        assert_eq!(s.object(&format!("Secret {name}")), theirs);
    }
    assert_eq!(s.list("Secret $ID").len(), 2);

    secret("empty", json!({}));
    let _sidecar = start(&["--secret=empty"]).ready();
    assert_eq!(s.object("Secret empty")["type"], "Opaque");
    let verify =
        "verify -x509_strict -purpose sslserver -verify_hostname hook.$ID.svc -CAfile certs/ca.crt certs/tls.crt";
    s.tool(Tool::Openssl, &verify.split(' ').collect::<Vec<_>>()).ok();
}

#[test]
fn a_rolling_update_that_renames_the_service_keeps_the_ca_and_both_names() {
    let s = Scenario::bare(&cluster());
    let start = |service: &str| {
        let flags = ["sidecar", "--secret=tls", "--crd=none.example.com", "--listen=127.0.0.1:0"];
        s.spawn(s.command(KILLICK, &flags).args(["--service", service, "--cert-dir", service])).ready()
    };
    let _old = start("old");
    s.write("first-ca.crt", bytes(&s.object("Secret tls"), "ca.crt"));
    let _new = start("new");
    let shared = s.object("Secret tls");
    eventually("the old replica to reload", || {
        std::fs::read(s.folder.join("old/tls.crt")).is_ok_and(|leaf| leaf == bytes(&shared, "tls.crt"))
    });
    consistently("neither reissues", Duration::from_secs(2), || s.object("Secret tls")["data"] == shared["data"]);
    for host in ["old.$ID.svc", "new.$ID.svc"] {
        s.tool(Tool::Openssl, &["verify", "-verify_hostname", host, "-CAfile", "first-ca.crt", "new/tls.crt"]).ok();
    }
}

#[test]
fn an_emptied_folder_is_filled_again_and_a_full_disk_keeps_no_remains() {
    let s = Scenario::bare(&cluster());
    let flags = ["sidecar", "--service=hook", "--crd=none.example.com", "--cert-dir=certs", "--listen=127.0.0.1:0"];
    let folder = s.folder.join("certs");
    for _ in 0..2 {
        // With this limit a folder can be made and no file can be filled, as on a full disk.
        let mut limited = s.command("sh", &["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" \"$@\"", KILLICK]);
        let output = run(limited.args(flags));
        assert!(output.code == 2 && output.stderr.contains("cannot write to certs"), "{output:?}");
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
    }

    let sidecar = s.spawn(&mut s.command(KILLICK, &flags)).ready();
    let is_filled =
        || std::fs::read(folder.join("tls.key")).ok() == Some(bytes(&s.object("Secret hook-tls"), "tls.key"));
    for gone in ["certs/tls.key", "certs/..data", "certs"] {
        std::fs::rename(s.folder.join(gone), s.folder.join(gone.replace('/', "-") + "-gone")).unwrap();
        assert!(sidecar.http("/readyz").0 == 503 || is_filled(), "{gone}");
        eventually("the files", || is_filled() && sidecar.http("/readyz").0 == 200);
    }
}

#[test]
fn wrong_use_is_named() {
    let s = Scenario::bare(&cluster());
    let example = std::fs::read_to_string(repository("examples/sidecar/manifests.yaml")).unwrap();
    s.write("good.yaml", &example);
    s.write("windows.yaml", format!("\u{feff}---\r\n{}", example.replace('\n', "\r\n")));
    s.write("typo.yaml", example.replace("failurePolicy", "failurPolicy"));
    s.write("other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    let print = |flags: &str| s.killick(&[vec!["sidecar", "--print-rbac"], flags.split(' ').collect()].concat());
    assert_eq!(print("--service=a -f windows.yaml").ok(), print("--service=a -f good.yaml").ok());
    for (flags, message) in [
        ("--service=a -f typo.yaml", "typo.yaml:3: unknown field \"failurPolicy\""),
        ("--service=a -f other.yaml", "holds no MutatingWebhookConfiguration"),
        ("--service=a -f good.yaml -f windows.yaml", "is given twice"),
        ("--service=a/b -f good.yaml", "is no Service name"),
        ("--service=a --crd=a,b", "is no CustomResourceDefinition name"),
        ("--service=a -f good.yaml --certificate-lifetime=45m", "more than 3 times drain"),
    ] {
        let output = print(flags);
        assert!(output.code == 2 && output.stderr.contains(message), "{flags}: {output:?}");
    }
}
