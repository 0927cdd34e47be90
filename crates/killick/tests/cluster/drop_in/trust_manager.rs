//! trust-manager's Bundle.

use base64::prelude::*;
use killick_pki::{Bundle, Profile, sha256_hex};
use serde_json::{Value, json};

use super::*;
use crate::fixtures::{names, root};

const HASH: &str = "trust.cert-manager.io/hash";

fn certificates(files: &[&str]) -> Bundle {
    let read = |name: &&str| killick_pki::read(certificate_file(name).as_bytes()).unwrap().certificates;
    files.iter().flat_map(read).collect()
}

fn apply_bundle(s: &Scenario, name: &str, spec: Value) -> Value {
    s.apply(json!({"apiVersion": "trust.cert-manager.io/v1alpha1", "kind": "Bundle", "metadata": {"name": name}, "spec": spec}))
}

fn synced(s: &Scenario, name: &str, reason: &str) -> Value {
    s.wait_condition(&format!("{BUNDLE} {name}"), "Synced", reason)
}

/// Applies as trust-manager does, and returns the object as stored.
fn apply_as_trust_manager(s: &Scenario, object: &Value) -> Value {
    s.write("old.json", s.expand(&object.to_string()));
    let flags = ["--server-side", "--force-conflicts", "--field-manager=trust-manager", "--validate=false"];
    s.kubectl(&[&["apply", "-f", "old.json", "-o", "json"], &flags[..]].concat()).json()
}

fn keys(object: &Value) -> Vec<&str> {
    let maps = ["data", "binaryData"].into_iter().filter_map(|field| object[field].as_object());
    let mut keys: Vec<_> = maps.flat_map(|map| map.keys().map(String::as_str)).collect();
    keys.sort_unstable();
    keys
}

#[test]
fn takes_over_what_trust_manager_left_and_gives_it_back() {
    let s = Scenario::with(only(json!({"trustManager": true, "trustNamespace": "$ID"})));
    for namespace in ["$ID-a", "$ID-b", "$ID-c"] {
        s.namespace_with(namespace, json!({"labels": {"trust": "$ID"}}));
    }
    let source = |file| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "roots"}, "data": {"ca": certificate_file(file)}});
    s.apply(source("clean.pem"));
    let metadata = json!({"annotations": {"b": "2", "a": "1"}, "labels": {"team": "x"}});
    let bundle = apply_bundle(
        &s,
        "$ID",
        json!({
            "sources": [{"configMap": {"name": "roots", "key": "ca"}}],
            "target": {
                "configMap": {"key": "ca.pem", "metadata": metadata},
                "secret": {"key": "tls.pem"},
                "namespaceSelector": {"matchLabels": {"trust": "$ID"}},
                "additionalFormats": {"jks": {"key": "ca.jks"}, "pkcs12": {"key": "ca.p12", "password": "pw", "profile": "Modern2023"}},
            },
        }),
    );
    let roots = certificates(&["clean.pem"]);
    let pem = roots.pem().trim_end().to_owned();
    let hash = |metadata: &str| sha256_hex(format!("{pem}changeitpwModern2023{metadata}").as_bytes());
    // trust-manager's stores have random salts, so they never equal killick's.
    let (jks, pkcs12) = (
        BASE64_STANDARD.encode(roots.jks("old")),
        BASE64_STANDARD.encode(roots.pkcs12(Some("old"), Profile::Modern2023)),
    );
    let old_config_map = |namespace: &str| {
        json!({
            "apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {
                "name": "$ID", "namespace": namespace, "ownerReferences": controlled_by(&bundle),
                "labels": {"trust.cert-manager.io/bundle": "$ID", "team": "x"},
                "annotations": {HASH: hash("a1b2teamx"), "a": "1", "b": "2"},
            },
            "data": {"ca.pem": pem}, "binaryData": {"ca.jks": jks, "ca.p12": pkcs12},
        })
    };
    let old_secret = apply_as_trust_manager(
        &s,
        &json!({
            "apiVersion": "v1", "kind": "Secret",
            "metadata": {
                "name": "$ID", "namespace": "$ID-a", "ownerReferences": controlled_by(&bundle),
                "labels": {"trust.cert-manager.io/bundle": "$ID"}, "annotations": {HASH: hash("")},
            },
            "data": {"tls.pem": BASE64_STANDARD.encode(&pem), "ca.jks": jks, "ca.p12": pkcs12},
        }),
    );
    apply_as_trust_manager(&s, &old_config_map("$ID-a"));
    let shared = s.patch("ConfigMap $ID-a/$ID", json!({"data": {"theirs": "kept"}}));
    let mut renamed = old_config_map("$ID-b");
    renamed["data"] = json!({"former.pem": pem});
    apply_as_trust_manager(&s, &renamed);
    let foreign =
        s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: $ID, namespace: $ID-c}, data: {mine: x}}");

    let mut operator = s.start();
    let status = synced(&s, "$ID", "SyncConfigMapTargetFailed");
    assert!(condition(&status, "Synced")["message"].as_str().unwrap().contains(&s.expand("$ID-c/$ID")), "{status}");
    assert_eq!(s.object("ConfigMap $ID-c/$ID")["metadata"]["resourceVersion"], foreign["metadata"]["resourceVersion"]);
    s.delete("ConfigMap $ID-c/$ID");
    let status = synced(&s, "$ID", "Synced");
    assert_eq!(status["status"]["conditions"].as_array().unwrap().len(), 1);
    assert_eq!(condition(&status, "Synced")["status"], "True");
    for old in [&shared, &old_secret] {
        let new = assert_taken_over(&s, old);
        assert_eq!(new["metadata"]["annotations"][HASH], old["metadata"]["annotations"][HASH]);
        assert_eq!(new["metadata"]["ownerReferences"], controlled_by(&bundle));
    }
    assert_eq!(keys(&s.object("ConfigMap $ID-b/$ID")), ["ca.jks", "ca.p12", "ca.pem"]);
    let fresh = s.object("ConfigMap $ID-c/$ID");
    assert_eq!((text(&fresh, "ca.pem"), keys(&json!({"data": fresh["binaryData"]})).len()), (pem.clone(), 2));
    assert_eq!(bytes(&fresh, "ca.jks"), roots.jks("changeit"));
    assert_eq!(bytes(&fresh, "ca.p12"), roots.pkcs12(Some("pw"), Profile::Modern2023));
    assert_eq!(fresh["metadata"]["labels"]["trust.cert-manager.io/bundle"], s.id);
    assert_eq!(
        (&fresh["metadata"]["labels"]["team"], &fresh["metadata"]["annotations"]["b"]),
        (&json!("x"), &json!("2"))
    );
    assert_eq!(fresh["metadata"]["annotations"][HASH], hash("a1b2teamx"));
    assert_eq!(fresh["metadata"]["ownerReferences"], controlled_by(&bundle));
    assert_restart_writes_nothing(&s, &mut operator);

    // The hash still fits an edited store, which is repaired all the same.
    s.patch("Secret $ID-a/$ID", json!({"data": {"ca.jks": BASE64_STANDARD.encode(roots.jks("edited"))}}));
    s.wait_until("Secret $ID-a/$ID", |secret| bytes(secret, "ca.jks") == roots.jks("changeit"));

    s.apply(source("expired.pem"));
    let newer = certificates(&["expired.pem"]);
    s.wait_until("ConfigMap $ID-a/$ID", |copy| bytes(copy, "ca.p12") == newer.pkcs12(Some("pw"), Profile::Modern2023));
    s.patch(
        &format!("{BUNDLE} $ID"),
        json!({"spec": {"target": {"configMap": {"key": "new.pem"}, "additionalFormats": {"jks": null}}}}),
    );
    s.wait_until("ConfigMap $ID-a/$ID", |copy| keys(copy) == ["ca.p12", "new.pem", "theirs"]);

    s.namespace_with("$ID-a", json!({}));
    s.wait_gone("Secret $ID-a/$ID");
    let left = s.wait_until("ConfigMap $ID-a/$ID", |copy| keys(copy) == ["theirs"]);
    assert_eq!(left["metadata"]["uid"], shared["metadata"]["uid"]);
    assert!(left["metadata"]["ownerReferences"].is_null() && left["metadata"]["labels"].is_null(), "{left}");

    operator.stop();
    let back = apply_as_trust_manager(&s, &old_config_map("$ID-c"));
    assert_eq!(keys(&back), ["ca.jks", "ca.p12", "ca.pem"], "the key that killick wrote last is gone");
    assert_eq!((&back["metadata"]["uid"], text(&back, "ca.pem")), (&fresh["metadata"]["uid"], pem.clone()));
    assert_eq!(back["metadata"]["ownerReferences"], controlled_by(&bundle));
}

#[test]
fn sources_defaults_and_flags() {
    let s = Scenario::bare(&Cluster::shared());
    let packaged = certificate_file("same-subject.pem");
    let package = s.write("package.json", json!({"name": "debian", "version": "12", "bundle": packaged}).to_string());
    s.install(only(json!({
        "trustManager": true, "trustNamespace": "$ID", "targetNamespaces": ["$ID-a"],
        "filterExpiredCertificates": true, "filterNonCACerts": true, "defaultPackageLocation": package,
    })));
    s.namespace("$ID-a");
    let object = |kind: &str, name: &str, data: Value| {
        let field = if kind == "Secret" { "stringData" } else { "data" };
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "labels": {"root": name}}, field: data})
    };
    let mut tls = object("Secret", "tls", json!({"tls.crt": certificate_file("clean.pem"), "tls.key": ""}));
    tls["type"] = "kubernetes.io/tls".into();
    s.apply(json!([
        object(
            "ConfigMap",
            "all",
            json!({"a": certificate_file("expired.pem"), "b": certificate_file("leaf-and-v1.pem")})
        ),
        object("Secret", "all", json!({"a": certificate_file("zero-serial-and-accents.pem")})),
        object("ConfigMap", "broken", json!({"a": certificate_file("truncated.pem")})),
        tls,
    ]));
    let _operator = s.start();

    apply_bundle(
        &s,
        "$ID",
        json!({
            "sources": [
                {"useDefaultCAs": true},
                {"inLine": certificate_file("brainpool.pem")},
                {"configMap": {"selector": {"matchLabels": {"root": "all"}}, "includeAllKeys": true}},
                {"secret": {"name": "all", "includeAllKeys": true}},
                {"secret": {"name": "tls", "key": "tls.crt"}},
                {"secret": {"selector": {"matchLabels": {"root": "none"}}, "key": "a"}},
            ],
            "target": {"configMap": {"key": "ca.pem"}, "additionalFormats": {"pkcs12": {"key": "ca.p12", "password": "pw"}}},
        }),
    );
    let status = synced(&s, "$ID", "Synced");
    assert_eq!(status["status"]["defaultCAVersion"], format!("debian-12-{}", &sha256_hex(packaged.as_bytes())[..16]));
    let files = [
        "same-subject.pem",
        "brainpool.pem",
        "expired.pem",
        "leaf-and-v1.pem",
        "zero-serial-and-accents.pem",
        "clean.pem",
    ];
    let all = certificates(&files);
    let kept: Bundle = all.iter().filter(|it| it.is_ca() && it.not_after() > jiff::Timestamp::now()).cloned().collect();
    assert_eq!(kept.len(), all.len() - 3);
    let copy = s.object("ConfigMap $ID-a/$ID");
    assert_eq!(text(&copy, "ca.pem") + "\n", kept.pem());
    assert_eq!(bytes(&copy, "ca.p12"), kept.pkcs12(Some("pw"), Profile::LegacyRc2));
    assert_eq!(copy["metadata"]["annotations"][HASH], sha256_hex(format!("{}pw", kept.pem().trim_end()).as_bytes()));
    assert!(s.get("ConfigMap $ID/$ID").is_none());

    let with_source = |source: Value| json!({"sources": [source]});
    for (change, reason, message) in [
        (with_source(json!({"configMap": {"name": "absent", "key": "a"}})), "SourceNotFound", "absent"),
        (with_source(json!({"configMap": {"name": "all", "key": "absent"}})), "SourceNotFound", "absent"),
        (
            with_source(json!({"configMap": {"selector": {"matchLabels": {"root": "none"}}, "key": "a"}})),
            "SourceNotFound",
            "no certificate",
        ),
        (with_source(json!({"configMap": {"name": "broken", "key": "a"}})), "SourceBuildError", "line 1"),
        (
            with_source(json!({"secret": {"name": "tls", "includeAllKeys": true}})),
            "SourceBuildError",
            "kubernetes.io/tls",
        ),
        // These are what trust-manager's webhook refuses.
        (with_source(json!({"configMap": {"name": "all"}})), "SourceBuildError", "one of key and includeAllKeys"),
        (
            with_source(json!({"configMap": {"name": "$ID", "key": "ca.pem"}})),
            "SourceBuildError",
            "same source as target",
        ),
        (with_source(json!({"useDefaultCAs": false})), "SourceBuildError", "at least one source"),
        (json!({"sources": [{"useDefaultCAs": true}, {"useDefaultCAs": true}]}), "SourceBuildError", "only once"),
        (
            json!({"sources": [{"useDefaultCAs": true}], "target": {"configMap": {"key": "ca.p12"}}}),
            "SourceBuildError",
            "unique",
        ),
        (
            json!({"target": {"configMap": {"key": "ca.pem", "metadata": {"labels": {HASH: "x"}}}}}),
            "SourceBuildError",
            "reserved",
        ),
    ] {
        s.patch(&format!("{BUNDLE} $ID"), json!({"spec": change}));
        let status = synced(&s, "$ID", reason);
        let condition = condition(&status, "Synced");
        assert!(
            condition["status"] == "False" && condition["message"].as_str().unwrap().contains(message),
            "{condition}"
        );
        assert_eq!(s.object("ConfigMap $ID-a/$ID")["metadata"]["resourceVersion"], copy["metadata"]["resourceVersion"]);
    }

    s.apply("{apiVersion: v1, kind: Secret, metadata: {name: $ID-secret, namespace: $ID-a}}");
    let target = json!({"secret": {"key": "ca.pem"}, "additionalFormats": {"pkcs12": {"key": "ca.p12"}}});
    apply_bundle(&s, "$ID-secret", json!({"sources": [{"inLine": certificate_file("clean.pem")}], "target": target}));
    assert!(synced(&s, "$ID-secret", "SyncSecretTargetFailed")["status"]["defaultCAVersion"].is_null());
    s.delete("Secret $ID-a/$ID-secret");
    let passwordless = certificates(&["clean.pem"]).pkcs12(None, Profile::LegacyRc2);
    s.wait_until("Secret $ID-a/$ID-secret", |secret| bytes(secret, "ca.p12") == passwordless);

    s.patch(&format!("{BUNDLE} $ID"), json!({"spec": {"target": null}}));
    synced(&s, "$ID", "Synced");
    s.wait_gone("ConfigMap $ID-a/$ID");
    s.delete(&format!("{BUNDLE} $ID-secret"));
    s.wait_gone("Secret $ID-a/$ID-secret");
}

#[test]
fn a_source_that_trust_manager_also_wrote_to_stays_both() {
    let s = Scenario::with(only(json!({"trustManager": true, "trustNamespace": "$ID", "targetNamespaces": ["$ID"]})));
    let sources = json!([{"configMap": {"name": "$ID", "key": "in.pem"}}, {"useDefaultCAs": true}]);
    let bundle = apply_bundle(&s, "$ID", json!({"sources": sources, "target": {"configMap": {"key": "out.pem"}}}));
    let source = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "$ID"}, "data": {"in.pem": certificate_file("clean.pem")}});
    let unmarked = s.apply(source);
    let _operator = s.start();
    let status = synced(&s, "$ID", "SyncConfigMapTargetFailed");
    assert_eq!(status["status"]["defaultCAVersion"], killick_pki::DEFAULT_ROOTS_VERSION);
    assert_eq!(s.object("ConfigMap $ID"), unmarked);

    s.patch("ConfigMap $ID", json!({"metadata": {"ownerReferences": controlled_by(&bundle)}}));
    for file in ["clean.pem", "expired.pem"] {
        s.patch("ConfigMap $ID", json!({"data": {"in.pem": certificate_file(file)}}));
        let expected: Bundle = certificates(&[file]).into_iter().chain(killick_pki::default_roots()).collect();
        let both = s.wait_until("ConfigMap $ID", |both| text(both, "out.pem") == expected.pem().trim_end());
        assert_eq!(text(&both, "in.pem"), certificate_file(file));
    }
    synced(&s, "$ID", "Synced");
}

#[test]
fn a_key_that_turns_bad_stops_the_bundle_across_a_restart_and_an_emptied_one_is_passed_over() {
    let s = Scenario::with(only(json!({"trustManager": true, "trustNamespace": "$ID", "targetNamespaces": ["$ID-a"]})));
    let mut operator = s.start();
    s.tenants("a");
    s.put("ConfigMap roots", json!({"data": {"a": root("a"), "b": root("b"), "c": root("c")}}));
    let sources = json!([{"configMap": {"name": "roots", "includeAllKeys": true}}, {"inLine": "# none yet"}]);
    // trust-manager writes PEM under any name.
    apply_bundle(&s, "$ID", json!({"sources": sources, "target": {"configMap": {"key": "ca.jks"}}}));
    let wait_copy =
        |expected: &[&str]| s.wait_until("ConfigMap $ID-a/$ID", |it| names(&text(it, "ca.jks")) == expected);
    synced(&s, "$ID", "Synced");
    operator.stop();
    s.patch("ConfigMap roots", json!({"data": {"b": "<html>"}}));
    s.delete("ConfigMap $ID-a/$ID");
    let _operator = s.start();
    synced(&s, "$ID", "SourceBuildError");
    wait_copy(&["a", "b", "c"]);
    s.patch("ConfigMap roots", json!({"data": {"b": "# retired\n", "c": ""}}));
    wait_copy(&["a"]);
    synced(&s, "$ID", "Synced");

    let records = || s.list("ConfigMap $ID?labelSelector=killick.dev/record").len();
    assert_eq!(records(), 1);
    s.delete(&format!("{BUNDLE} $ID"));
    eventually("the record to go", || records() == 0);
}

#[test]
fn a_store_keeps_its_bytes_under_an_earlier_releases_hash_until_its_profile_changes() {
    let s = Scenario::with(only(json!({"trustManager": true})));
    let file =
        include_str!("../../fixtures/ordinary/pkcs12-profile.yaml").replace("shop", "$ID").replace("java", "$ID");
    let [bundle, copy] = &file.objects()[..] else { panic!("two objects") };
    s.apply(bundle);
    let old = apply_as_trust_manager(&s, copy);
    let _operator = s.start();
    synced(&s, "$ID", "Synced");
    assert_taken_over(&s, &old);
    // With no profile, both hashes are the same as the earlier one with any.
    for (profile, meant) in [(json!(null), Profile::LegacyRc2), (json!("LegacyDES"), Profile::LegacyDes)] {
        let formats = json!({"pkcs12": {"profile": profile}});
        s.patch(&format!("{BUNDLE} $ID"), json!({"spec": {"target": {"additionalFormats": formats}}}));
        s.wait_until("ConfigMap $ID", |copy| Profile::of(&bytes(copy, "ca.p12")) == Some(meant));
    }
}

#[test]
fn keys_from_an_update_by_killick_go_or_pass_to_trust_manager() {
    let s = Scenario::with(only(json!({"trustManager": true})));
    let (selector, pem) =
        (json!({"matchLabels": {"kubernetes.io/metadata.name": "$ID"}}), certificates(&["clean.pem"]).pem());
    let target = json!({"configMap": {"key": "new.pem"}, "namespaceSelector": selector});
    apply_bundle(&s, "$ID", json!({"sources": [{"inLine": pem}], "target": target}));
    let metadata = json!({"name": "$ID", "labels": {"trust.cert-manager.io/bundle": "$ID"}});
    let data = json!({"old.pem": "x", "new.pem": pem.trim_end()});
    s.send("POST", "ConfigMap $ID?fieldManager=killick", &json!({"metadata": metadata, "data": data})).unwrap();
    let mut operator = s.start();
    synced(&s, "$ID", "Synced");
    assert_eq!(keys(&s.object("ConfigMap $ID")), ["new.pem"]);
    operator.stop();
    let renamed = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"renamed.pem": pem}});
    assert_eq!(keys(&apply_as_trust_manager(&s, &renamed)), ["renamed.pem"]);
}

/// killick creates a Bundle's copies so, and must never add keys to an object that has appeared meanwhile.
#[test]
fn an_apply_at_version_1_only_creates() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::bare(&cluster);
        let object =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "resourceVersion": "1"}});
        s.apply(&object);
        assert_eq!(s.try_apply(&object).unwrap_err().code(), Some(409));
    }
}
