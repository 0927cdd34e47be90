//! The removal limit.

use serde_json::{Value, json};

use super::{A_WHILE, copies, diff, native, owner, selecting, teams};
use crate::fixtures::{assert_mentions, message, names, root};
use crate::harness::*;

const OWNER: &str = "ClusterSecret $ID";
const APPROVAL: &str = "killick.dev/approve-removal";

fn wait_held(s: &Scenario, reference: &str, count: usize) -> Value {
    s.wait_until(reference, |it| {
        it["status"]["targets"]["held"] == count && condition(it, "Ready")["reason"] == "RemovalHeld"
    })
}

fn wait_copies(s: &Scenario, count: usize) {
    eventually(&format!("{count} copies"), || copies(s, "Secret", "copy").len() == count);
}

#[test]
fn a_typo_removes_nothing_and_undoing_it_writes_nothing() {
    let s = Scenario::new();
    let mut operator = s.start();
    teams(&s, 15);
    s.set_source("one");
    s.cluster_secret("$ID", json!({"namespaces": selecting("$ID")}));
    s.wait_ready(OWNER);
    let before = copies(&s, "Secret", "copy");

    s.cluster_secret("$ID", json!({"namespaces": selecting("typo")}));
    let held = wait_held(&s, OWNER, 15);
    assert_mentions(
        message(&held, "Ready"),
        &["15 copies", "limit of 10", &s.expand("killick approve clustersecret/$ID")],
    );
    s.wait_note("$ID", "RemovalHeld", "15 copies");
    assert!(s.events("$ID").iter().any(|it| it["reason"] == "RemovalHeld" && it["type"] == "Warning"));
    let metrics = operator.http("/metrics").1;
    for (name, count) in [("held", 15), ("desired", 0), ("synced", 0)] {
        let series = s.expand(&format!(
            r#"killick_object_{name}_targets{{kind="ClusterSecret",namespace="",name="$ID"}} {count}"#
        ));
        assert!(metrics.lines().any(|line| line == series), "{metrics}");
    }
    assert_mentions(&s.killick(&["status"]).stdout, &["0/0 (15 held)"]);
    assert_eq!(
        s.killick(&["why", "secret/copy", "-n", "$ID-00", "-o", "json"]).json()["verdicts"][0]["reason"],
        "RemovalHeld"
    );

    operator.kill();
    s.delete("Lease killick-$ID");
    let _operator = s.start();
    consistently("the hold outlasts a restart", A_WHILE, || {
        s.object(OWNER) == held && copies(&s, "Secret", "copy") == before
    });
    s.cluster_secret("$ID", json!({"namespaces": selecting("$ID")}));
    assert!(s.wait_ready(OWNER)["status"]["removals"].is_null());
    assert_eq!(copies(&s, "Secret", "copy"), before);
}

#[test]
fn a_held_secret_is_frozen_and_a_held_bundle_follows_its_source() {
    let s = Scenario::with(json!({"removalLimit": 1}));
    let mut operator = s.start();
    s.tenants("abc");
    let set = |version: &str| {
        s.set_source(version);
        s.put("ConfigMap roots", json!({"data": {"ca.pem": root(version)}}));
    };
    let select = |names: &str| {
        let namespaces = json!({"names": [names]});
        s.cluster_secret("$ID", json!({"namespaces": namespaces}));
        let target = json!({"name": "roots", "namespaces": namespaces, "configMap": [{"key": "ca.pem"}], "secret": [{"key": "ca.pem"}]});
        s.apply(native(
            "ClusterBundle",
            "$ID",
            json!({"sources": [{"configMap": {"namespace": "$ID", "name": "roots"}}], "target": target}),
        ));
    };
    set("one");
    select("$ID-*");
    [OWNER, "ClusterBundle $ID"].iter().for_each(|it| drop(s.wait_ready(it)));
    select("$ID-a");
    wait_held(&s, OWNER, 2);
    wait_held(&s, "ClusterBundle $ID", 4);

    for version in ["two", "three"] {
        set(version);
        s.wait_token("$ID-a/copy", version);
        for kind in ["ConfigMap", "Secret"] {
            s.wait_until(&format!("{kind} $ID-b/roots"), |it| names(&text(it, "ca.pem")) == [version]);
        }
        operator.stop();
        operator = s.start();
    }
    s.delete("ConfigMap $ID-c/roots");
    wait_held(&s, "ClusterBundle $ID", 3);
    consistently("it is frozen, and nothing held is made again", A_WHILE, || {
        text(&s.object("Secret $ID-b/copy"), "token") == "one" && s.get("ConfigMap $ID-c/roots").is_none()
    });
}

#[test]
fn relabelling_one_by_one_stops_at_the_limit_also_across_a_restart() {
    let s = Scenario::new();
    let mut operator = s.start();
    let teams = teams(&s, 50);
    s.set_source("one");
    s.cluster_secret("$ID", json!({"namespaces": selecting("$ID")}));
    s.wait_ready(OWNER);
    for (number, team) in teams.iter().enumerate() {
        s.namespace(team);
        if number < 10 {
            s.wait_gone(&format!("Secret {team}/copy"));
        }
        if number == 5 {
            s.wait_until(OWNER, |it| {
                it["status"]["targets"]["desired"] == 44 && condition(it, "Ready")["status"] == "True"
            });
            operator.kill();
            s.delete("Lease killick-$ID");
            operator = s.start();
        }
    }
    assert_mentions(message(&wait_held(&s, OWNER, 40), "Ready"), &["with 10 recent removals"]);
    assert_eq!(copies(&s, "Secret", "copy").len(), 40);
}

#[test]
fn an_approval_covers_its_own_copies_and_no_later_mistake() {
    let s = Scenario::new();
    let _operator = s.start();
    teams(&s, 12);
    s.set_source("one");
    let select = |team: &str| s.cluster_secret("$ID", json!({"namespaces": selecting(team), "removalLimit": "50%"}));
    select("$ID");
    s.wait_ready(OWNER);
    assert_eq!(s.killick(&["approve", "kcs/$ID", "--yes"]).code, 1);

    select("typo");
    wait_held(&s, OWNER, 12);
    let declined = run(&mut s.shell("echo no | killick approve clustersecrets/$ID"));
    assert!(declined.code == 1 && declined.stdout.contains(&s.expand("Secret $ID-11/copy")), "{declined:?}");
    let editor = s.account("editor");
    s.grant(&editor, "", "[{apiGroups: [killick.dev], resources: [clustersecrets], verbs: [get, patch]}]");
    assert_mentions(&editor.killick(&["approve", "kcs/$ID", "--yes"]).stderr, &["lends nobody its rights"]);
    let bad = s.send("PATCH", OWNER, &json!({"metadata": {"annotations": {APPROVAL: "yes"}}}));
    assert_mentions(&bad.unwrap_err().to_string(), &["16 hex digits"]);
    s.patch(OWNER, json!({"metadata": {"annotations": {APPROVAL: "0123456789abcdef"}}}));
    consistently("none of that approves", A_WHILE, || copies(&s, "Secret", "copy").len() == 12);

    run(&mut s.shell("echo y | killick approve ClusterSecret/$ID")).ok();
    wait_copies(&s, 0);
    s.wait_ready(OWNER);
    select("$ID");
    s.wait_ready(OWNER);
    select("typo");
    wait_held(&s, OWNER, 12);
    consistently("the same mistake is held again", A_WHILE, || copies(&s, "Secret", "copy").len() == 12);
    s.cluster_secret("$ID", json!({"namespaces": selecting("typo"), "removalLimit": "100%"}));
    wait_copies(&s, 0);
}

#[test]
fn old_names_count_and_a_handover_a_dying_namespace_and_withdrawn_consent_do_not() {
    let s = Scenario::with(json!({"removalLimit": 0}));
    let _operator = s.start();
    let set = |name: &str, team: &str, sender: &str| {
        s.namespace_with(name, json!({"labels": {"team": team}, "annotations": {"killick.dev/accept-from": sender}}));
    };
    ["$ID-a", "$ID-b", "$ID-c"].iter().for_each(|name| set(name, "$ID", "$ID"));
    s.set_source("one");
    s.cluster_secret("$ID", json!({"namespaces": selecting("$ID")}));
    s.cluster_secret("$ID-canary", json!({"namespaces": selecting("$ID-canary")}));
    s.synced_secret("shared", json!({"name": "shared"}));
    [OWNER, "ClusterSecret $ID-canary", "SyncedSecret shared"].iter().for_each(|it| drop(s.wait_ready(it)));

    set("$ID-a", "$ID-canary", "nobody");
    s.delete("Namespace $ID-c");
    s.wait_gone("Secret $ID-a/shared");
    for owner in [OWNER, "ClusterSecret $ID-canary", "SyncedSecret shared"] {
        s.wait_until(owner, |it| it["status"]["targets"]["desired"] == 1 && condition(it, "Ready")["status"] == "True");
    }
    assert_eq!(s.notes("$ID", "RemovalHeld"), [""; 0]);

    s.synced_secret("shared", json!({"name": "renamed"}));
    wait_held(&s, "SyncedSecret shared", 1);
    s.wait_exists("Secret $ID-b/renamed");
    assert_mentions(&s.killick(&["why", "secret/shared", "-n", "$ID-b"]).stdout, &["RemovalHeld"]);
    // Not even a copy that is held stays against its receiver's will.
    set("$ID-b", "$ID", "nobody");
    s.wait_gone("Secret $ID-b/shared");
}

#[test]
fn a_drop_ins_object_is_held_too() {
    let s = Scenario::with(json!({"compat": {"trustManager": true, "clusterSecret": true}}));
    let mut operator = s.start();
    teams(&s, 11);
    let pem = root("root");
    let manifests = |team: &str| {
        let target = json!({"configMap": {"key": "ca.crt"}, "namespaceSelector": {"matchLabels": {"team": team}}});
        [
            owner(
                "trust.cert-manager.io/v1alpha1",
                "Bundle",
                "$ID",
                json!({"spec": {"sources": [{"inLine": pem}], "target": target}}),
            ),
            owner(
                "clustersecret.io/v1",
                "ClusterSecret",
                "$ID",
                json!({"matchNamespace": [format!("{team}-.*")], "data": {"a": "Yg=="}}),
            ),
        ]
    };
    let counts = || ["ConfigMap", "Secret"].map(|kind| copies(&s, kind, "$ID").len());
    s.apply(json!(manifests("$ID")));
    eventually("the copies", || counts() == [11, 11]);
    let typo = manifests("typo");
    let predicted = diff(&s, &[&typo[0], &typo[1]], &["-o", "json"]).json();
    assert_eq!(predicted["changes"].as_array().unwrap().iter().filter(|it| it["held"] == true).count(), 22);

    s.apply(json!(typo));
    let held = || {
        let items = s.killick(&["status", "-o", "json"]).json()["items"].take();
        items.as_array().unwrap().iter().filter(|it| it["name"] == s.id && it["reason"] == "RemovalHeld").count()
    };
    eventually("both to be held", || held() == 2);
    operator.kill();
    s.delete("Lease killick-$ID");
    let mut operator = s.start();
    consistently("nothing goes", A_WHILE, || counts() == [11, 11]);
    // The tokens must still fit after a restart.
    operator.stop();
    for named in ["bundle/$ID", "clustersecret/$ID"] {
        assert_mentions(&s.killick(&["approve", named, "--yes"]).ok(), &["11 copies"]);
    }
    let _operator = s.start();
    eventually("the copies to go", || counts() == [0, 0]);
    eventually("the holds to end", || held() == 0);

    let records = || s.list("ConfigMap $ID?labelSelector=killick.dev/removals").len();
    assert_eq!(records(), 2);
    s.delete("trust.cert-manager.io/v1alpha1/Bundle $ID");
    s.delete("clustersecret.io/v1/ClusterSecret $ID");
    eventually("the records to go", || records() == 0);
}

#[test]
fn a_bad_limit_fingerprint_or_kind_gets_a_clear_error() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::bare(&cluster);
        let bundle = |limit: Value, fingerprint: &str| {
            let target = json!({"configMap": [{"key": "a"}], "removalLimit": limit});
            native(
                "ClusterBundle",
                "$ID",
                json!({"sources": [{"defaultCAs": {}}], "drop": {"fingerprints": [fingerprint]}, "target": target}),
            )
        };
        let good = "aB".repeat(32);
        let limits = [json!(-1), json!("101%"), json!("ten"), json!("10 %"), json!(1.5)]
            .map(|it| (bundle(it, &good), "removalLimit"));
        let fingerprints =
            [&good[2..], "SHA256:ab", &"zz".repeat(32)].map(|it| (bundle(json!(0), it), "fingerprints[0]"));
        for (manifest, field) in limits.into_iter().chain(fingerprints) {
            assert_mentions(&s.try_apply(&manifest).unwrap_err().to_string(), &[field]);
            s.write("bad.json", s.expand(&manifest.to_string()));
            assert_mentions(&s.killick(&["lint", "-f", "bad.json"]).stdout, &[field, "must be a"]);
            assert_eq!(diff(&s, &[&manifest], &[]).code, 2);
        }
        [json!(0), json!("7"), json!("100%")]
            .into_iter()
            .for_each(|it| drop(s.apply(bundle(it, &["Ab"; 32].join(":")))));
        for (argument, words) in
            [("deployment/a", "must be one of"), ("a", "KIND/NAME"), ("kcb/absent", "there is no ClusterBundle absent")]
        {
            for command in ["wait", "approve", "suspend", "resume"] {
                let output = s.killick(&[command, argument]);
                assert!(output.code == 2 && output.stderr.contains(words), "{output:?}");
            }
        }
    }
    assert_mentions(
        &Scenario::bare(&Cluster::shared()).killick(&["run", "--removal-limit=200%"]).stderr,
        &["at most 100%"],
    );
}
