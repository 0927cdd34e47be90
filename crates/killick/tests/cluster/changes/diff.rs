//! `killick diff`: its output, its exit status, and what it needs and never does.

use base64::prelude::*;
use serde_json::{Value, json};

use super::{diff, native, owner, selecting, teams};
use crate::fixtures::{assert_mentions, root};
use crate::harness::*;

fn secret(name: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"token": value}})
}

/// Each change as `action namespace/name keys`.
fn changes(s: &Scenario, output: &Output) -> Vec<String> {
    let line = |it: &Value| {
        format!("{} {}/{} {}", it["action"], it["namespace"], it["name"], it["keys"])
            .replace('"', "")
            .replace(&s.id, "$ID")
    };
    output.json()["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn it_needs_no_operator_stores_nothing_and_reads_inputs_as_their_account() {
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({"removalLimit": 1}));
    let mut operator = s.start();
    teams(&s, 7);
    s.apply(secret("input", "one"));
    let reader = s.account("reader");
    let right = s.grant(&reader, "$ID", "[{apiGroups: [''], resources: [secrets], verbs: [get]}]");
    let input = json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "input"}});
    let template = json!({"serviceAccountName": "reader", "inputResources": [input], "template": {"data": {"url": "$(.in.data.token)"}}});
    s.apply(native("SecretTemplate", "source", template));
    let copier = |team: &str| {
        let target = json!({"name": "copy", "namespaces": selecting(team)});
        native("ClusterSecret", "copier", json!({"source": {"namespace": "$ID", "name": "source"}, "target": target}))
    };
    s.apply(copier("$ID"));
    s.killick(&["wait", "kcs/copier"]).ok();
    operator.stop();

    let user = s.account("reviewer");
    s.grant(&user, "", "[{apiGroups: ['*'], resources: ['*'], verbs: [get, list]}]");
    let edit = secret("input", "two");
    let refused = diff(&user, &[&edit], &[]);
    assert!(refused.code == 2 && refused.stderr.contains("neither impersonate"), "{refused:?}");
    // A template that the files cannot affect does not matter.
    assert_eq!(diff(&user, &[&secret("unrelated", "a")], &[]).ok(), "No change.\n");
    for rule in
        ["resources: [serviceaccounts], verbs: [impersonate]", "resources: [serviceaccounts/token], verbs: [create]"]
    {
        let binding = s.grant(&user, "$ID", format!("[{{apiGroups: [''], {rule}}}]"));
        let output = diff(&user, &[&edit], &[]);
        let expected = "ClusterSecret copier\n  update   7 Secrets named copy in $ID-00, $ID-01, $ID-02, $ID-03, $ID-04 and 2 more. Keys: url\n\n\
                        SecretTemplate $ID/source\n  update   1 Secret named source in $ID. Keys: url\n";
        assert_eq!((output.code, &output.stdout), (1, &s.expand(expected)), "{output:?}");
        assert_eq!(diff(&user, &[&edit], &["--fail-on", "removal"]).code, 0);
        s.delete(&binding);
    }
    let stored: Vec<_> =
        user.settled_requests().into_iter().filter(|it| !["get", "list"].contains(&&*it.verb)).collect();
    assert!(stored.iter().all(|it| it.resource == "serviceaccounts/token"), "{stored:?}");

    let typo = diff(&s, &[&copier("typo")], &["--all", "--fail-on", "removal"]);
    assert!(
        typo.code == 1 && typo.stdout.contains(&s.expand("$ID-06\n")) && typo.stdout.contains("held until"),
        "{typo:?}"
    );
    let deletion = diff(&s, &[&copier("$ID")], &["--delete", "-o", "json"]);
    assert!(changes(&s, &deletion).len() == 7 && !deletion.stdout.contains("held"), "{deletion:?}");
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "$ID-00"}});
    assert_eq!(changes(&s, &diff(&s, &[&namespace], &["--delete", "-o", "json"])), ["remove $ID-00/copy []"]);
    assert_eq!(diff(&s, &[], &[]).code, 0);
    s.delete("Secret $ID-01/copy");
    assert_eq!(changes(&s, &diff(&s, &[], &["-o", "json"])), ["create $ID-01/copy [url]"]);

    let lease = s.object("Lease killick-$ID");
    let forged =
        json!({"metadata": {"name": lease["metadata"]["name"], "annotations": lease["metadata"]["annotations"]}});
    s.send("POST", "Lease $ID-00/killick-$ID", &forged).unwrap();
    assert_mentions(&diff(&s, &[], &[]).stderr, &["--operator-namespace"]);
    assert_eq!(diff(&s, &[], &["--operator-namespace=$ID"]).code, 1);
    s.delete("Lease $ID-00/killick-$ID");

    s.delete(&right);
    eventually("the account's right to go", || diff(&s, &[&edit], &[]).stdout.contains("InputForbidden"));
}

#[test]
fn no_output_holds_a_secrets_value_its_length_or_its_hash() {
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({"compat": {"clusterSecret": true}}));
    let _operator = s.start();
    s.tenants("a");
    let value = format!("hunter2{}", "x".repeat(700_006));
    s.apply(secret("source", &value));
    let input = json!([{"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}}]);
    let ytt = |code: &str| {
        let start = "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@ytt:sha256\", \"sha256\")\n#@ value = data.values[\"in\"].stringData.token\n";
        native("SecretTemplate", "built", json!({"inputResources": input, "ytt": format!("{start}{code}")}))
    };
    let twice = json!({"data": {"a": "$(.in.data.token)", "b": "$(.in.data.token)"}});
    let target = json!({"namespaces": {"names": ["$ID-a"]}, "configMap": [{"key": "a"}]});
    let as_root =
        json!({"sources": [{"secret": {"namespace": "$ID", "name": "source", "key": "token"}}], "target": target});
    let with = |field: &str, content: Value| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "source"}, field: content});
    for (manifest, sign) in [
        (ytt("#@ fail(value[:7] + str(len(value)) + sha256.sum(value))"), "TemplateFailed"),
        (ytt("a: #@ value[len(value)]"), "TemplateFailed"),
        (ytt("stringData: #@ {sha256.sum(value): \"a\", str(len(value)): \"b\"}"), "not in the template"),
        (ytt("type: #@ len(value)"), "InvalidOutput"),
        (native("SecretTemplate", "built", json!({"inputResources": input, "template": twice})), "OutputTooLarge"),
        (native("ClusterBundle", "roots", as_root), "InvalidSource"),
        (owner("clustersecret.io/v1", "ClusterSecret", "inline", json!({"data": {"a": "hunter2!"}})), "InvalidSpec"),
        (owner("clustersecret.io/v1", "ClusterSecret", "inline", json!({"data": "hunter2"})), "InvalidSpec"),
        (with("data", json!({"token": "hunter2!"})), "not base64"),
        (with("data", json!("hunter2")), "must be a map"),
        (with("stringData", json!("hunter2")), "must be a map"),
    ] {
        for format in ["text", "json"] {
            let output = diff(&s, &[&manifest], &["-o", format]);
            let said = output.stdout + &output.stderr;
            assert!(output.code != 0 && said.contains(sign), "{sign}: {said}");
            for secret in [
                "hunter2",
                &BASE64_STANDARD.encode("hunter"),
                "700013",
                &killick_pki::sha256_hex(value.as_bytes())[..8],
            ] {
                assert!(!said.contains(secret), "{said}");
            }
        }
    }
}

#[test]
fn it_shows_certificates_conflicts_and_what_a_drop_in_would_do() {
    let cluster = Cluster::start(|_| {});
    let s = Scenario::on(&cluster, json!({}));
    s.write("defaults.pem", root("company default"));
    let mut operator = s.spawn(s.operator_command().arg("--default-cas=defaults.pem")).ready();
    teams(&s, 2);
    let [old, new] = ["old", "new"].map(root);
    let bundle = |name: &str, pem: &str| {
        let target = json!({"namespaces": selecting("$ID"), "configMap": [{"key": "ca.crt"}]});
        native("ClusterBundle", name, json!({"sources": [{"defaultCAs": {}}, {"inline": pem}], "target": target}))
    };
    s.apply(bundle("roots", &old));
    s.killick(&["wait", "kcb/roots"]).ok();
    let output = diff(&s, &[&bundle("roots", &new)], &["-o", "json", "--fail-on", "removal"]);
    let entry = |action: &str, pem: &str| {
        let it = killick_pki::read(pem.as_bytes()).unwrap().certificates.remove(0);
        json!({"owner": "ClusterBundle roots", "action": action, "subject": it.subject(), "fingerprint": it.fingerprint(), "expiry": it.not_after()})
    };
    assert_eq!((output.code, &output.json()["certificates"]), (1, &json!([entry("add", &new), entry("remove", &old)])));
    assert_eq!((&output.json()["restarts"], &output.json()["notChecked"]), (&json!([]), &json!([])));

    s.put("ConfigMap $ID-00/more", json!({}));
    assert_mentions(&diff(&s, &[&bundle("more", &new)], &[]).stderr, &["--default-cas"]);
    let output = diff(&s, &[&bundle("more", &new)], &["--default-cas=defaults.pem", "-o", "json"]);
    assert_eq!(changes(&s, &output), ["conflict $ID-00/more []", "create $ID-01/more [ca.crt]"]);

    // As trust-manager leaves it, with a root that its Bundle has since lost.
    let target = json!({"configMap": {"key": "ca.crt"}, "namespaceSelector": {"matchLabels": {"team": "$ID"}}});
    let theirs = owner(
        "trust.cert-manager.io/v1alpha1",
        "Bundle",
        "theirs",
        json!({"spec": {"sources": [{"inLine": new}], "target": target}}),
    );
    s.apply(&theirs);
    let synced = json!({"type": "Synced", "status": "True", "reason": "Synced", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    s.patch("trust.cert-manager.io/v1alpha1/Bundle theirs/status", json!({"status": {"conditions": [synced]}}));
    let copy = json!({"metadata": {"name": "theirs", "labels": {"trust.cert-manager.io/bundle": "theirs"}}, "data": {"ca.crt": old}});
    s.send("POST", "ConfigMap $ID-00/theirs?fieldManager=trust-manager", &copy).unwrap();
    assert_mentions(&diff(&s, &[&theirs], &[]).stderr, &["no operator would serve"]);
    let output = diff(&s, &[], &["--compat", "trust-manager", "-o", "json"]);
    assert_eq!(changes(&s, &output), ["update $ID-00/theirs [ca.crt]", "create $ID-01/theirs [ca.crt]"]);
    let certificates = output.json()["certificates"].take();
    assert_eq!([&certificates[0]["subject"], &certificates[1]["subject"]], ["CN=new", "CN=old"]);
    operator.stop();
    s.install(json!({"compat": {"trustManager": true}}));
    let _operator = s.spawn(s.operator_command().arg("--default-cas=defaults.pem")).ready();
    s.wait_exists("ConfigMap $ID-01/theirs");
    eventually("nothing to be pending", || diff(&s, &[], &[]).code == 0);
}

#[test]
fn it_predicts_the_examples_on_an_empty_cluster() {
    let (s, _operator) = crate::operations::install();
    for name in ["cluster-secret", "synced-secret", "secret-template", "secret-template-ytt"] {
        let file = repository(&format!("examples/{name}.yaml")).display().to_string();
        let output = s.killick(&["diff", "-f", &file, "-o", "json"]);
        let predicted = output.json()["changes"].as_array().unwrap().clone();
        assert!(output.code == 1 && !predicted.is_empty() && output.json()["problems"] == json!([]), "{output:?}");
        s.kubectl(&["apply", "-f", &file]).ok();
        for change in predicted {
            let copy = s.wait_exists(&format!("Secret {}/{}", change["namespace"], change["name"]).replace('"', ""));
            assert_eq!(copy["data"].as_object().unwrap().len(), change["keys"].as_array().unwrap().len(), "{change}");
        }
        eventually("a second diff to be empty", || s.killick(&["diff", "-f", &file]).code == 0);
    }
}
