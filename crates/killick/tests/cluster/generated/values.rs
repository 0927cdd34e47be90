//! Passwords and keys: made once, kept, and replaced only when asked.

use std::time::Duration;

use super::*;
use crate::fixtures::uid;

#[test]
fn the_pages_example_is_made_once_and_costs_nothing_at_rest() {
    let s = Scenario::new();
    let mut operator = s.start();
    s.apply(docs_block("generated.md", "name: db,").replace("namespace: shop", "namespace: $ID"));
    let (status, secret) = (s.wait_ready("GeneratedSecret db")["status"].take(), s.object("Secret db"));
    assert_eq!(
        keys(&secret),
        ["id_ed25519", "id_ed25519.pub", "jwt.key", "jwt.pub", "password", "session-key", "username"]
    );
    let password = text(&secret, "password");
    assert!(password.len() == 32 && password.matches(['-', '.', '_', '~']).count() >= 2);
    assert_eq!((text(&secret, "username").as_str(), text(&secret, "session-key").len()), ("shop", 64));
    assert!(secret["metadata"]["ownerReferences"].is_null() && secret["type"] == "Opaque");
    let [from, to] =
        ["generatedAt", "nextRotation"].map(|it| status[it].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    assert_eq!((to.duration_since(from).as_hours(), &status["binding"]["name"]), (2160, &json!("db")));
    assert_eq!(status["deletionPolicy"], "Retain");

    s.wait_note("db", "Delivered", "password");
    operator.stop();
    let told =
        format!("{}{:?}{}{}", operator.log(), s.events("db"), s.object("GeneratedSecret db"), secret["metadata"]);
    assert!(!told.contains(&password) && !told.contains(secret["data"]["password"].as_str().unwrap()));
    let writes = || s.operator().settled_requests().into_iter().filter(Request::is_write).count();
    let (before, operator) = (writes(), s.start());
    eventually("the metric", || {
        operator.http("/metrics").1.lines().any(|it| it.starts_with("killick_object_ready{") && it.ends_with(" 1"))
    });
    consistently("nothing is written", Duration::from_secs(1), || writes() == before);
}

#[test]
fn edits_of_the_spec_or_the_secret_cost_no_value() {
    let s = Scenario::new();
    let _operator = s.start();
    let first = generate(&s, "db", passwords(&["a", "b", "c"]));
    s.patch(
        "Secret db",
        json!({"stringData": {"b": "by hand", "theirs": "x"}, "metadata": {"labels": {"theirs": "x"}}}),
    );
    let values = json!([{"key": "a", "password": {"length": 8}}, {"key": "b", "password": {}}, {"key": "d", "random": {"encoding": "uuid"}}]);
    let second = generate(&s, "db", json!({"values": values, "target": {"metadata": {"labels": {"team": "a"}}}}));
    assert_eq!(
        (uid(&second), &second["data"]["a"], &second["data"]["c"]),
        (uid(&first), &first["data"]["a"], &first["data"]["c"])
    );
    assert_eq!([text(&second, "b"), text(&second, "theirs")], ["by hand", "x"]);
    assert_eq!(text(&second, "d").split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
    assert_eq!([&second["metadata"]["labels"]["team"], &second["metadata"]["labels"]["theirs"]], ["a", "x"]);

    let third = rotate(&s, "db", "1");
    assert_eq!((text(&third, "a").len(), text(&third, "b.previous").as_str()), (8, "by hand"));
    assert_eq!([&third["data"]["a.previous"], &third["data"]["c"]], [&first["data"]["a"], &first["data"]["c"]]);
    assert_mentions(&s.wait_note("db", "Rotated", "a.previous"), &["b, "]);
    let fourth = rotate(&s, "db", "2");
    assert_eq!(fourth["data"]["a.previous"], third["data"]["a"]);
    assert_eq!(rotate(&s, "db", "1")["data"], fourth["data"], "a rollback of the annotation has rotated");

    let literal = generate(&s, "db", json!({"values": [{"key": "a", "literal": "fixed"}]}));
    assert_eq!((text(&literal, "a").as_str(), &literal["data"]["a.previous"]), ("fixed", &fourth["data"]["a"]));

    s.apply(manifest("db", json!({"values": values, "target": {"name": "renamed", "type": "example.com/login"}})));
    assert_eq!(s.wait_ready("GeneratedSecret db")["status"]["binding"]["name"], "renamed");
    assert_eq!(s.object("Secret db")["data"], literal["data"]);
    let renamed = s.object("Secret renamed");
    s.patch("GeneratedSecret db", json!({"spec": {"target": {"type": "Opaque"}}}));
    assert_fails(&s, "db", "TargetConflict", "has the type example.com/login");
    assert_eq!(s.object("Secret renamed"), renamed);

    s.patch("GeneratedSecret db", json!({"spec": {"target": {"type": null}}}));
    rotate(&s, "db", "3");
    let back = generate(&s, "db", json!({"values": [{"key": "b", "password": {}}, {"key": "theirs", "literal": "y"}]}));
    assert_eq!(back["data"]["b"], literal["data"]["b"], "going back to the first name has rotated");
    assert_eq!([text(&back, "theirs"), text(&back, "theirs.previous")], ["y", "x"]);
}

#[test]
fn a_schedule_rotates_and_the_old_value_goes_in_time() {
    let s = Scenario::new();
    let _operator = s.start();
    let first = generate(&s, "db", passwords(&["a"]));
    let versions = s.watch("Secret $ID?fieldSelector=metadata.name=db");
    s.patch("GeneratedSecret db", json!({"spec": {"rotateEvery": "5s", "keepPreviousFor": "2s"}}));
    let next = || versions.recv_timeout(Duration::from_secs(120)).unwrap()["object"].take();
    let rotated = next();
    assert!(rotated["data"]["a"] != first["data"]["a"] && rotated["data"]["a.previous"] == first["data"]["a"]);
    s.patch("GeneratedSecret db", json!({"spec": {"rotateEvery": null}}));
    s.wait_until("Secret db", |it| keys(it) == ["a"]);
    assert!(s.wait_ready("GeneratedSecret db")["status"]["nextRotation"].is_null());
}

#[test]
fn a_loss_is_reported_and_only_a_restore_or_a_request_ends_it() {
    let s = Scenario::new();
    let mut operator = s.start();
    generate(&s, "db", passwords(&["a", "b"]));
    let saved = rotate(&s, "db", "1");
    for gone in [Value::Null, json!("")] {
        let damaged = s.patch("Secret db", json!({"data": {"a": gone}}));
        s.apply(manifest("db", passwords(&["a", "b", "new"])));
        assert_fails(&s, "db", "SecretLost", "no longer has what was generated for a.");
        assert_eq!(s.object("Secret db"), damaged);
        s.apply(manifest("db", passwords(&["a", "b"])));
        assert_fails(&s, "db", "SecretLost", "");
        s.patch("Secret db", json!({"data": {"a": saved["data"]["a"]}}));
        s.wait_ready("GeneratedSecret db");
    }

    // While nothing runs, and with the annotation gone as after `kubectl replace`.
    operator.stop();
    s.delete("Secret db");
    s.patch(
        "GeneratedSecret db",
        json!({"metadata": {"annotations": {"killick.dev/generated": null}}, "spec": {"rotateEvery": "3s"}}),
    );
    let _operator = s.start();
    assert_fails(&s, "db", "SecretLost", "is gone");
    assert_eq!(s.killick(&["why", "secret/db"]).code, 1);
    consistently("it stays gone", Duration::from_secs(4), || s.get("Secret db").is_none());
    s.patch("GeneratedSecret db", json!({"spec": {"rotateEvery": null}}));
    assert_mentions(&s.killick(&["rotate", "generatedsecret/db"]).ok(), &["The Secret db has them"]);
    let anew = s.object("Secret db");
    assert!(keys(&anew) == ["a", "b"] && anew["data"]["a"] != saved["data"]["a"]);
}

#[test]
fn a_restore_in_either_order_changes_nothing() {
    let s = Scenario::new();
    let _operator = s.start();
    generate(&s, "db", json!({"values": passwords(&["a"])["values"], "certificate": {"isCA": true}}));
    let secret = rotate(&s, "db", "1");
    let object = s.wait_ready("GeneratedSecret db");
    for is_object_first in [true, false] {
        s.delete("GeneratedSecret db");
        s.delete("Secret db");
        if is_object_first {
            restore(&s, &object);
            assert_fails(&s, "db", "SecretLost", "a, tls.crt, tls.key");
        }
        restore(&s, &secret);
        if !is_object_first {
            restore(&s, &object);
        }
        assert_eq!(s.wait_ready("GeneratedSecret db")["status"]["generatedAt"], object["status"]["generatedAt"]);
        assert_eq!(s.object("Secret db")["data"], secret["data"]);
    }

    // From Git, which has no record and may have any request.
    s.delete("GeneratedSecret db");
    let mut from_git = manifest("db", object["spec"].clone());
    from_git["metadata"]["annotations"] = json!({ROTATE: "other"});
    s.apply(from_git);
    s.wait_ready("GeneratedSecret db");
    assert_eq!(s.object("Secret db")["data"], secret["data"]);
}

#[test]
fn an_existing_secret_is_left_alone_or_adopted_with_its_values() {
    let s = Scenario::new();
    let _operator = s.start();
    let key = rcgen::KeyPair::generate().unwrap();
    let theirs = s.put(
        "Secret source",
        json!({"type": "example.com/login", "stringData": {"a": "theirs", "b": "", "key": key.serialize_pem()}}),
    );
    s.synced_secret("copy", json!({"namespaces": {"names": ["$ID"]}}));
    s.wait_ready("SyncedSecret copy");
    let mut spec = passwords(&["a", "b"]);
    spec["values"].as_array_mut().unwrap().push(json!({"key": "key", "privateKey": {"publicKey": "public"}}));
    s.apply(manifest("source", spec.clone()));
    assert_fails(&s, "source", "TargetConflict", "To keep its values, set spec.target.adoptExisting");
    assert_eq!(s.object("Secret source"), theirs);
    assert_eq!(s.killick(&["rotate", "kgs/source"]).code, 1);

    spec["target"] = json!({"adoptExisting": true});
    let adopted = generate(&s, "source", spec.clone());
    assert_eq!(
        (uid(&adopted), &adopted["type"], text(&adopted, "a").as_str()),
        (uid(&theirs), &theirs["type"], "theirs")
    );
    assert_eq!((text(&adopted, "b").len(), text(&adopted, "public")), (32, key.public_key_pem()));
    s.wait_until("Secret copy", |it| it["data"] == adopted["data"]);

    // A living owner's is not taken. One that a deleted owner has left is.
    spec["target"]["name"] = json!("source");
    s.apply(manifest("second", spec));
    assert_fails(&s, "second", "TargetConflict", "belongs to GeneratedSecret");
    s.delete("GeneratedSecret source");
    s.patch("GeneratedSecret second", json!({"spec": {"target": {"deletionPolicy": "Delete"}}}));
    s.wait_ready("GeneratedSecret second");
    assert_eq!(s.object("Secret source")["data"], adopted["data"]);
    s.delete("GeneratedSecret second");
    s.wait_gone("Secret source");
}

#[test]
fn retain_takes_effect_even_while_a_key_is_lost() {
    let s = Scenario::new();
    let _operator = s.start();
    let tied =
        generate(&s, "db", json!({"values": passwords(&["a", "b"])["values"], "target": {"deletionPolicy": "Delete"}}));
    assert!(tied["metadata"]["ownerReferences"].is_array());
    s.patch("Secret db", json!({"data": {"a": null}}));
    s.patch("GeneratedSecret db", json!({"spec": {"target": null}}));
    s.wait_until("GeneratedSecret db", |it| it["status"]["deletionPolicy"] == "Retain");
    assert!(s.object("Secret db")["metadata"]["ownerReferences"].is_null());
}

#[test]
fn impossible_recipes_are_refused_by_name_and_change_nothing() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::bare(&cluster);
        let value = |generator: Value| json!({"values": [generator]});
        for (spec, words) in [
            (json!({}), "values and certificate"),
            (value(json!({"key": "a", "password": {"length": 4, "digits": 3, "upper": 2}})), "at most length"),
            (value(json!({"key": "a", "password": {"digits": 33}})), "at most length"),
            (value(json!({"key": "a", "password": {"digits": -1}})), "from 0 to 4096"),
            (value(json!({"key": "a", "password": {"length": 0}})), "from 1 to 4096"),
            (value(json!({"key": "a", "password": {"symbols": 1, "symbolSet": ""}})), "symbolSet"),
            (value(json!({"key": "a", "password": {}, "random": {}})), "exactly one of"),
            (value(json!({"key": "a.previous", "random": {}})), "may not end in .previous"),
            (value(json!({"key": "a", "random": {"bytes": 8, "encoding": "uuid"}})), "a uuid takes no bytes"),
            (value(json!({"key": "a", "sshKey": {"bits": 256}})), "Ed25519 (the default) takes none"),
            (value(json!({"key": "a", "privateKey": {"algorithm": "RSA", "bits": 1024}})), "2048, 3072 or 4096"),
            (passwords(&["a", "a"]), "each key may appear once"),
            (json!({"certificate": {"isCA": true, "usages": ["server"]}}), "a CA takes no usages"),
            (json!({"certificate": {"issuer": null}}), "has no value"),
            (json!({"certificate": {"lifetime": "0"}}), "at least 3s"),
            (json!({"certificate": {}, "rotateEvery": "1s"}), "at least 3s"),
        ] {
            let object = manifest("bad", spec);
            let refusal = s.send("POST", "GeneratedSecret -?dryRun=All", &object).expect_err(words).to_string();
            assert_mentions(&refusal, &[words]);
            assert_mentions(&format!("{:?}", killick_api::validate_object(&object)), &[words]);
        }
    }

    let s = Scenario::new();
    let _operator = s.start();
    let before = generate(&s, "db", passwords(&["a"]));
    for (spec, words) in [
        (
            json!({"values": [{"key": "a", "password": {}}, {"key": "b", "sshKey": {"publicKey": "a"}}]}),
            "two generators write the key a",
        ),
        (
            json!({"values": [{"key": "ca.crt", "random": {}}], "certificate": {}}),
            "two generators write the key ca.crt",
        ),
        (
            json!({"values": [{"key": "b", "random": {}}], "target": {"type": "kubernetes.io/tls"}}),
            "needs the key tls.crt",
        ),
        (json!({"certificate": {"issuer": {"secret": "db"}}}), "this object's own Secret"),
    ] {
        s.write("bad.json", s.apply(manifest("db", spec)).to_string());
        assert_fails(&s, "db", "InvalidSpec", words);
        assert_mentions(&s.killick(&["lint", "-f", "bad.json"]).stdout, &[words]);
        assert_eq!(s.object("Secret db"), before);
    }
}

#[test]
fn a_refused_write_is_tried_again_and_its_message_quotes_no_value() {
    let s = Scenario::new();
    let _operator = s.start();
    s.deny(
        "{resourceRules: [{apiGroups: [''], apiVersions: [v1], resources: [secrets], operations: [CREATE], resourceNames: [$ID]}]}",
        json!({"expression": "false", "messageExpression": "'refused ' + dyn(object).data.a + '!'"}),
    );
    s.cluster.wait_for_policies();
    s.apply(manifest("$ID", passwords(&["a"])));
    assert_fails(&s, "$ID", "TargetRefused", "refused ");
    let said = message(&s.object("GeneratedSecret $ID"), "Ready").to_owned();
    assert!(said.split_once("refused ").unwrap().1.split('!').next().unwrap().len() < 20, "{said}");
    s.delete("ValidatingAdmissionPolicyBinding $ID");
    s.wait_ready("GeneratedSecret $ID");
}
