//! Reloader's annotations and flags, and the cases of its reports.

use serde_json::{Value, json};

use super::{RECORD, barrier, follower, kill, pod, real_reloader, scenario, why};
use crate::harness::*;

const PAUSED_AT: &str = "deployment.reloader.stakater.com/paused-at";

fn drop_in(flags: Value) -> Scenario {
    scenario(json!({"compat": {"reloader": true}, "reloader": flags}))
}

/// `R` stands for Reloader's domain.
fn annotations(short: &str) -> Value {
    format!("{{{}}}", short.replace("R/", "reloader.stakater.com/")).objects().remove(0)
}

fn annotate(short: &str) -> impl FnOnce(&mut Value) {
    move |manifest| manifest["metadata"]["annotations"] = annotations(short)
}

/// Applies a Deployment for each case, which is its name, its annotations and how often it is to be reloaded.
fn apply(s: &Scenario, cases: &[(&str, &str, usize)], change: impl Fn(&str, &mut Value)) {
    for (name, short, _) in cases {
        let mut manifest = s.workload(&format!("Deployment {name}"), annotations(short));
        change(name, &mut manifest);
        s.apply(manifest);
    }
    for (name, _, reloads) in cases {
        s.wait_rolled_out(&format!("Deployment {name}"));
        (*reloads > 0).then(|| s.wait_record(&format!("Deployment {name}")));
    }
}

#[track_caller]
fn expect(s: &Scenario, cases: &[(&str, &str, usize)]) {
    let reloads = |name: &str| s.rollouts(&format!("Deployment {name}"));
    cases.iter().for_each(|(name, _, expected)| eventually(name, || reloads(name) >= *expected));
    barrier(s);
    assert_eq!(cases.iter().map(|(name, short, _)| (*name, *short, reloads(name))).collect::<Vec<_>>(), cases);
}

fn marks(s: &Scenario, name: &str) -> Vec<Vec<String>> {
    let names = |it: &Value| {
        it["env"].as_array().into_iter().flatten().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
    };
    pod(&mut s.object(&format!("Deployment {name}")))["containers"].as_array().unwrap().iter().map(names).collect()
}

#[test]
fn the_first_rule_that_fits_decides() {
    let s = drop_in(json!({}));
    let _operator = s.start();
    let set = |token: &str| {
        for (name, short) in [
            ("source", ""),
            ("matched", "R/match: 'true'"),
            ("ignored", "R/ignore: 'true'"),
            ("ax", ""),
            ("my.db--1", ""),
        ] {
            s.put(
                &format!("Secret {name}"),
                json!({"metadata": {"annotations": annotations(short)}, "stringData": {"token": token}}),
            );
        }
        s.put("ConfigMap settings", json!({"data": {"a": token}}));
    };
    set("1");
    let cases = [
        ("auto", "R/auto: 'true'", 1),
        ("auto-t", "R/auto: T", 1),
        ("auto-yes", "R/auto: 'yes'", 0),
        ("typed", "R/auto: 'false', secret.R/auto: '1'", 1),
        ("other-type", "configmap.R/auto: 'true'", 0),
        ("named", "R/auto: 'false', configmap.R/reload: 'absent, settings'", 1),
        ("pattern", "secret.R/reload: 'a|b'", 1),
        ("pattern-misses", "secret.R/reload: 'sourc,our.*'", 0),
        ("bad-pattern", "secret.R/reload: '(,my.db--1'", 1),
        ("search-unmatched", "R/search: 'true'", 0),
        ("search-matched", "R/search: 'true'", 1),
        ("auto-ignored", "R/auto: 'true', secret.R/reload: ignored", 0),
        ("excluded", "R/auto: 'true', secret.R/reload: 'sou.*', secrets.exclude.R/reload: 'a, source'", 0),
        ("template", "", 1),
        ("template-overruled", "R/search: ''", 0),
        ("unmounted", "configmap.R/auto: 'true'", 0),
        ("mounted", "configmap.R/auto: 'true'", 1),
        ("csi", "secretproviderclass.R/auto: 'true'", 0),
        ("bad-pause", "R/auto: 'true', deployment.R/pause-period: soon", 0),
    ];
    apply(&s, &cases, |name, it| match name {
        "search-matched" | "auto-ignored" => {
            pod(it)["containers"][0]["envFrom"][0]["secretRef"]["name"] = json!(name.split_once('-').unwrap().1);
        }
        "template" | "template-overruled" => {
            it["spec"]["template"]["metadata"]["annotations"] = annotations("R/auto: 'true'");
        }
        "unmounted" | "mounted" => {
            pod(it)["volumes"] =
                json!([{"name": "v", "configMap": {"name": "settings", "items": [{"key": "other", "path": "a"}]}}]);
            let mounts = (name == "mounted").then(|| json!([{"name": "v", "mountPath": "/v"}]));
            let second = json!({"name": "b", "image": "b", "env": [{"name": "OWN"}], "volumeMounts": mounts});
            pod(it)["containers"].as_array_mut().unwrap().push(second);
        }
        _ => {}
    });
    let job = json!({"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": pod(&mut s.workload("Job a", json!({})))["containers"]}}}});
    let metadata = json!({"name": "nightly", "annotations": annotations("R/auto: 'true'"), "labels": {"killick.dev/instance": "$ID"}});
    s.apply(json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": {"suspend": true, "schedule": "@daily", "jobTemplate": job}}));
    set("2");
    expect(&s, &cases);

    assert_eq!(marks(&s, "auto"), [["STAKATER_SOURCE_SECRET"]]);
    assert_eq!(marks(&s, "bad-pattern"), [["STAKATER_MY_DB_1_SECRET"]]);
    assert_eq!(marks(&s, "mounted"), [&[][..], &["OWN", "STAKATER_SETTINGS_CONFIGMAP"]]);
    s.wait_note("auto", "Reloaded", "Secret source");
    s.wait_note("bad-pattern", "InvalidAnnotation", r#""(" is no regular expression"#);
    s.wait_note("csi", "InvalidAnnotation", "does not follow SecretProviderClasses");
    s.wait_note("bad-pause", "InvalidAnnotation", "pause-period: must be a duration");
    assert_eq!(why(&s, "deployment/auto", "$ID"), "Current");
    // #822 and #594.
    assert_eq!(s.list("batch/v1/Job $ID"), [Value::Null; 0]);
    s.write("plain", "token=2");
    let sha1 = s.tool(Tool::Openssl, &["sha1", "-r", "plain"]).ok();
    assert!(!s.object("Deployment auto").to_string().contains(&sha1[..12]));

    // A source that is told to match with the same edit that changes it.
    s.put(
        "Secret source",
        json!({"metadata": {"annotations": annotations("R/match: 'true'")}, "stringData": {"token": "3"}}),
    );
    s.wait_pods("Deployment search-unmatched", "3");
}

#[test]
fn the_flags_choose_namespaces_and_sources_and_rename_the_annotations() {
    let names = json!({"auto": "my/auto", "secretAuto": "my/secret-auto", "secret": "my/secret", "autoSearch": "my/search", "searchMatch": "my/match", "ignore": "my/ignore"});
    let s = drop_in(json!({
        "autoReloadAll": true, "resourcesToIgnore": "configmaps", "resourceLabelSelector": "!skip", "annotations": names,
        "namespaceSelector": "reload:*", "namespacesToIgnore": ["$ID-ignored"],
    }));
    s.namespace_with("$ID", json!({"labels": {"reload": "a"}}));
    s.namespace_with("$ID-ignored", json!({"labels": {"reload": "a"}}));
    s.namespace("$ID-unselected");
    let mut operator = s.start();
    let set = |token: &str| {
        for (place, metadata) in [
            ("source", json!({})),
            ("matched", json!({"annotations": {"my/match": "true"}})),
            ("ignored", json!({"annotations": {"my/ignore": "true"}})),
            ("skipped", json!({"labels": {"skip": "a"}})),
            ("$ID-ignored/source", json!({})),
            ("$ID-unselected/source", json!({})),
        ] {
            s.put(&format!("Secret {place}"), json!({"metadata": metadata, "stringData": {"token": token}}));
        }
        s.put("ConfigMap settings", json!({"data": {"a": token}}));
    };
    set("1");
    let mut cases = [
        ("all", "", 1),
        ("off", "my/auto: 'false', R/auto: 'true'", 0),
        ("typed", "my/auto: 'false', my/secret-auto: 'true'", 1),
        ("named", "my/auto: 'false', my/secret: source", 1),
        ("matched", "my/auto: 'false', my/search: 'true'", 1),
        ("ignored", "", 0),
        ("skipped", "", 0),
        ("configmap", "my/auto: 'false', configmap.R/reload: settings", 0),
        ("$ID-ignored/web", "", 0),
        ("$ID-unselected/web", "", 0),
    ];
    apply(&s, &cases, |name, it| {
        if ["matched", "ignored", "skipped"].contains(&name) {
            pod(it)["containers"][0]["envFrom"][0]["secretRef"]["name"] = json!(name);
        }
    });
    set("2");
    expect(&s, &cases);
    assert_eq!(why(&s, "deployment/web", "$ID-unselected"), "NotManaged");
    s.namespace_with("$ID-unselected", json!({"labels": {"reload": "b"}}));
    s.wait_record("Deployment $ID-unselected/web");

    // A list of namespaces voids the other two flags.
    operator.stop();
    let flags = json!({"autoReloadAll": true, "namespaces": ["$ID", "$ID-ignored"], "namespacesToIgnore": ["$ID-ignored"], "namespaceSelector": "absent"});
    s.install(json!({"compat": {"reloader": true}, "reloader": flags}));
    s.cluster.wait_for_policies();
    let _operator = s.start();
    s.wait_record("Deployment $ID-ignored/web");
    set("3");
    cases[8].2 = 1;
    expect(&s, &cases[8..]);
}

#[test]
fn creations_and_deletions_count_only_with_their_flags_and_no_start_reloads() {
    for is_on in [false, true] {
        let s = drop_in(json!({"reloadOnCreate": is_on, "reloadOnDelete": is_on}));
        let operator = s.start();
        let reloads = usize::from(is_on);
        let cases = [
            ("named", "secret.R/reload: late", reloads),
            ("pattern", "secret.R/reload: 'la.*'", reloads),
            ("steady", "R/auto: 'true'", 0),
        ];
        apply(&s, &cases, |_, _| {});
        cases.iter().for_each(|(name, ..)| drop(s.wait_record(&format!("Deployment {name}"))));
        // #299.
        kill(&s, operator);
        let _operator = s.start();
        s.put("Secret late", json!({"stringData": {"a": "b"}}));
        expect(&s, &cases);
        assert_eq!(marks(&s, "pattern")[0].len(), reloads);
        s.delete("Secret late");
        if is_on {
            eventually("the variables to go", || {
                marks(&s, "named")[0].is_empty() && marks(&s, "pattern")[0].is_empty()
            });
        } else {
            expect(&s, &cases);
        }
    }
}

#[test]
fn the_annotations_strategy_misses_no_change_and_does_not_put_back_a_stripped_mark() {
    let s = drop_in(json!({"reloadStrategy": "annotations", "isArgoRollouts": true}));
    let operator = s.start();
    let mark = |it: &Value| {
        it["spec"]["template"]["metadata"]["annotations"]["reloader.stakater.com/last-reloaded-from"].clone()
    };
    for workload in ["Deployment web", "StatefulSet db", "DaemonSet agent"] {
        follower(&s, workload, annotate("R/auto: 'true'"));
    }
    s.apply(s.workload("Rollout marked", annotations("R/auto: 'true'")));
    s.apply(s.workload("Rollout restarted", annotations("R/auto: 'true', R/rollout-strategy: restart")));
    ["Rollout marked", "Rollout restarted"].iter().for_each(|it| drop(s.wait_record(it)));

    // #814, and #627: others edit the workload all the while.
    kill(&s, operator);
    s.set_source("2");
    let _operator = s.start();
    let web = eventually("the reload", || {
        Some(s.patch("Deployment web", json!({"metadata": {"labels": {"edit": fastrand::u32(..).to_string()}}})))
            .filter(|it| mark(it).is_string())
    });
    let mut source = mark(&web).as_str().unwrap().objects().remove(0);
    assert!(source["hash"].take().is_string() && source["observedAt"].take().is_i64());
    let expected = json!({"type": "SECRET", "name": "source", "namespace": s.id, "containerRefs": ["app"], "hash": null, "observedAt": null});
    assert_eq!(source, expected);
    ["Deployment web", "StatefulSet db", "DaemonSet agent"].iter().for_each(|it| s.wait_pods(it, "2"));
    s.wait_until("Rollout marked", |it| mark(it).is_string());
    assert!(mark(&s.wait_until("Rollout restarted", |it| it["spec"]["restartAt"].is_string())).is_null());

    // #333.
    s.patch(
        "Deployment web",
        json!({"metadata": {"annotations": {RECORD: null}}, "spec": {"template": {"metadata": {"annotations": null}}}}),
    );
    barrier(&s);
    assert!(mark(&s.wait_record("Deployment web")).is_null());
}

#[test]
fn a_pause_ends_on_time_through_a_restart_and_a_users_own_stays() {
    let s = drop_in(json!({}));
    let operator = s.start();
    for name in ["web", "by-user", "resumed"] {
        let period = if name == "resumed" { "1h" } else { "15s" };
        follower(
            &s,
            &format!("Deployment {name}"),
            annotate(&format!("R/auto: 'true', deployment.R/pause-period: {period}")),
        );
    }
    s.patch("Deployment by-user", json!({"spec": {"paused": true}}));
    s.set_source("2");
    let paused = s.wait_until("Deployment web", |it| it["spec"]["paused"] == true);
    let since: jiff::Timestamp = paused["metadata"]["annotations"][PAUSED_AT].as_str().unwrap().parse().unwrap();
    s.wait_until("Deployment resumed", |it| it["spec"]["paused"] == true);
    s.patch("Deployment resumed", json!({"spec": {"paused": false}}));
    s.wait_until("Deployment resumed", |it| it["metadata"]["annotations"][PAUSED_AT].is_null());

    // #1016.
    kill(&s, operator);
    let _operator = s.start();
    s.set_source("3");
    let versions = s.watch("Deployment $ID?fieldSelector=metadata.name=web");
    s.wait_until("Deployment web", |it| {
        it["spec"]["paused"].is_null() && it["metadata"]["annotations"][PAUSED_AT].is_null()
    });
    assert!(jiff::Timestamp::now().duration_since(since).as_secs() >= 15);
    let stamp = |event: Value| event["object"]["metadata"]["annotations"][PAUSED_AT].clone();
    let mut during = versions.iter().map(stamp).take_while(Value::is_string);
    assert!(
        during.all(|it| it == paused["metadata"]["annotations"][PAUSED_AT]),
        "a later change has extended the pause"
    );
    s.wait_pods("Deployment web", "3");
    let theirs = s.object("Deployment by-user");
    assert!(theirs["spec"]["paused"] == true && theirs["metadata"]["annotations"][PAUSED_AT].is_null());
    assert_eq!(marks(&s, "by-user"), [["STAKATER_SOURCE_SECRET"]]);
}

#[test]
fn migrating_a_workload_restarts_nothing_and_loses_no_change() {
    let s = Scenario::on(&Cluster::running(), json!({"compat": {"reloader": true}, "controllers": {"restart": true}}));
    s.cluster.wait_for_policies();
    s.set_source("1");
    let _operator = s.start();
    let mut manifest = docs_block("reloader.md", "kind: Deployment").objects().remove(0);
    manifest["metadata"]["labels"] = json!({"killick.dev/instance": s.id});
    s.put("Secret db", json!({"stringData": {"token": "1"}}));
    s.write("web.yaml", manifest.to_string());
    s.kubectl(&["apply", "-f", "web.yaml"]).ok();
    s.wait_record("Deployment web");
    s.wait_pods("Deployment web", "1");
    s.put("Secret db", json!({"stringData": {"token": "2"}}));
    run(&mut s.shell(&docs_block("reloader.md", "killick migrate"))).ok();
    s.wait_pods("Deployment web", "2");
    barrier(&s);
    assert_eq!(s.rollouts("Deployment web"), 1);
    assert_eq!(s.object("Deployment web")["metadata"]["annotations"]["killick.dev/restart-on"], "*");
}

#[test]
fn killick_takes_over_what_the_real_reloader_left() {
    for strategy in real_reloader::STRATEGIES {
        let s = Scenario::bare(&Cluster::running());
        s.apply(std::fs::read_to_string(real_reloader::file(strategy)).unwrap());
        real_reloader::take_over(&s, strategy);
    }
}
