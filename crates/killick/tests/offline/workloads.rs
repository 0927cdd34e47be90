//! `lint`, `migrate` and the flags, for workloads that ask to be restarted.

use serde_json::{Value, json};

use crate::command::{Output, killick};

/// `R` stands for Reloader's domain.
fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(&text.replace("R/", "reloader.stakater.com/")).unwrap()
}

/// A Deployment that uses the Secret `db` and the ConfigMap `settings`.
fn deployment(annotations: &str) -> Value {
    let mut manifest = yaml(
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [
            {name: web, envFrom: [{secretRef: {name: db}}, {configMapRef: {name: settings}}]}]}}}}",
    );
    manifest["metadata"]["annotations"] = yaml(&format!("{{{annotations}}}"));
    manifest
}

fn run(args: &[&str], objects: &[Value]) -> Output {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    killick(&[args, &["-f", "-", "-o", "json"]].concat(), list.to_string())
}

#[test]
fn lint_finds_an_annotation_that_would_do_nothing() {
    let with = |change: fn(&mut Value)| {
        let mut manifest = deployment("");
        change(&mut manifest);
        manifest
    };
    let many = (0..257).map(|number| format!("secret/s{number}")).collect::<Vec<_>>().join(",");
    for (manifest, part) in [
        (deployment("killick.dev/restart-on: db"), r#"such as "secret/db, configmap/roots", and not "db""#),
        (deployment("killick.dev/restart-on: true"), r#"must be "*""#),
        (deployment("killick.dev/restart-on: ''"), r#"must be "*""#),
        (deployment("killick.dev/restarton: '*'"), "the nearest is killick.dev/restart-on"),
        (deployment(&format!("killick.dev/restart-on: '{many}'")), "up to 256 objects"),
        (with(|it| it["metadata"]["labels"] = yaml("{killick.dev/restart-on: a}")), "not a label"),
        (with(|it| it["metadata"]["labels"] = yaml("{killick.dev/inject: 'false'}")), "put it on the Pod template"),
        (
            with(|it| it["spec"]["template"]["metadata"] = yaml("{annotations: {killick.dev/restart-on: '*'}}")),
            "not on its Pod template",
        ),
        (
            yaml(
                "{apiVersion: batch/v1, kind: CronJob, metadata: {name: a, annotations: {killick.dev/restart-on: '*'}}}",
            ),
            "works only on a Deployment",
        ),
        (deployment("secret.R/reload: 'a(?=b)'"), "no regular expression"),
        (deployment("secret.R/reload: '(a{99}){99}'"), "or too large"),
        (deployment("R/auto: 'true', deployment.R/pause-period: 5"), "must be a duration"),
        (deployment("secretproviderclass.R/reload: vault"), "SecretProviderClasses"),
    ] {
        let findings = run(&["lint"], &[manifest]).json()["findings"].take();
        assert!(findings[0]["message"].as_str().is_some_and(|it| it.contains(part)), "{part}: {findings}");
        assert_eq!((&findings[0]["reason"], &findings[1]), (&json!("InvalidAnnotation"), &Value::Null));
    }
    let fine = [
        "killick.dev/restart-on: '*'",
        "killick.dev/restart-on: 'Secret/db, cm/a,'",
        r"secret.R/reload: '\w+-\d{4}, a|b'",
    ];
    assert_eq!(run(&["lint"], &fine.map(deployment)).code, 0);
}

#[test]
fn migrate_follows_what_reloader_followed() {
    let source = |kind: &str, name: &str, annotation: &str| {
        yaml(&format!(
            "{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}, annotations: {{{annotation}: 'true'}}}}}}"
        ))
    };
    let (ignored, matched, plain) =
        (source("Secret", "db", "R/ignore"), source("Secret", "db", "R/match"), source("ConfigMap", "settings", "a"));
    for (annotations, flags, sources, expected) in [
        ("R/auto: 'true'", &[][..], vec![], "*"),
        ("", &["--auto-reload-all"], vec![], "*"),
        ("my/auto: '1'", &["--auto-annotation=my/auto"], vec![], "*"),
        ("R/auto: 'true', configmap.R/reload: 'settings, ca.crt'", &[], vec![], "*, configmap/ca.crt"),
        ("secret.R/auto: 'true'", &[], vec![], "secret/db"),
        ("R/auto: 'true'", &["--resources-to-ignore=Secrets"], vec![], "configmap/settings"),
        ("R/auto: 'true', secrets.exclude.R/reload: db", &[], vec![], "configmap/settings"),
        ("R/auto: 'true'", &[], vec![ignored], "configmap/settings"),
        ("R/search: 'true'", &[], vec![matched, plain], "secret/db"),
    ] {
        let mut old = deployment(annotations);
        old["metadata"]["annotations"]["kept"] = json!("yes");
        let output = run(&[&["migrate"], flags].concat(), &[vec![old.clone()], sources].concat());
        old["metadata"]["annotations"] = json!({"kept": "yes", "killick.dev/restart-on": expected});
        assert_eq!(output.json()["items"][0], old, "{annotations}");
        assert_eq!(output.stderr.contains("add to the list"), !expected.starts_with('*'), "{output:?}");
        assert_eq!(run(&[&["migrate"], flags].concat(), &[old.clone()]).json()["items"][0], old, "a second time");
    }

    let mut old = deployment("");
    old["spec"]["template"]["metadata"] = yaml("{annotations: {R/auto: 'true'}}");
    let job = yaml("{apiVersion: batch/v1, kind: CronJob, metadata: {name: a, annotations: {R/auto: 'true'}}}");
    let output = run(&["migrate"], &[old.clone(), job.clone(), deployment("R/auto: 'false'")]);
    old["metadata"]["annotations"] = yaml("{killick.dev/restart-on: '*'}");
    assert_eq!(output.json()["items"], json!([old, job, deployment("R/auto: 'false'")]));
    assert!(
        ["removing them would restart it", "It starts no Job"].iter().all(|it| output.stderr.contains(it)),
        "{output:?}"
    );
}

#[test]
fn migrate_refuses_what_the_annotation_cannot_say() {
    let mut rollout = deployment("R/auto: 'true', R/rollout-strategy: restart");
    (rollout["apiVersion"], rollout["kind"]) = (json!("argoproj.io/v1alpha1"), json!("Rollout"));
    for (manifest, flag, part) in [
        (deployment("secret.R/reload: 'db-.*'"), None, "is a pattern"),
        (deployment("R/search: 'true'"), None, "add that to the files"),
        (deployment("R/auto: 'true'"), Some("--resource-label-selector=a:b"), "add that to the files"),
        (deployment("R/auto: 'true', deployment.R/pause-period: 5m"), None, "has no pause"),
        (deployment("secretproviderclass.R/auto: 'true'"), None, "SecretProviderClasses"),
        (deployment("R/auto: 'true'"), Some("--reload-on-delete"), "no deletion restarts"),
        (deployment("R/auto: 'true'"), Some("--namespace-selector=a"), "leave the flag out"),
        (rollout, Some("--is-Argo-Rollouts=true"), "always starts a rollout"),
    ] {
        let output = run(&["migrate"].into_iter().chain(flag).collect::<Vec<_>>(), &[manifest]);
        assert!(output.code == 1 && output.stdout.is_empty() && output.stderr.contains(part), "{part}: {output:?}");
    }
}

#[test]
fn each_of_reloaders_flags_is_taken_or_refused_by_name() {
    for (flags, part) in [
        ("--sync-after-restart", "finds the changes that it missed"),
        ("--enable-csi-integration=true", "SecretProviderClasses"),
        ("--webhook-url=https://example.com", "calls no webhook"),
        ("--resources-to-ignore=secrets,configMaps", "not both"),
        ("--ignored-workload-types=deployments", "jobs, cronjobs"),
        ("--reload-strategy=patch", "env-vars, annotations"),
        ("--namespace-selector=a=b=c", "no label value"),
        ("--namespace-selector=a --namespaces=b", "cannot go with --namespaces"),
        ("--controllers=service-account", "needs the controller cluster-secret"),
        (
            "--ignored-workload-types=jobs,cronjobs --sync-after-restart=false --reload-on-create=true",
            "found no cluster",
        ),
        (
            "--configmap-auto-annotation=a/b --configmap-annotation=a/c --pause-deployment-annotation=a/d",
            "found no cluster",
        ),
    ] {
        let output = killick(&["run", "--compat=reloader"].into_iter().chain(flags.split(' ')).collect::<Vec<_>>(), "");
        let is_named = part == "found no cluster"
            || output.stderr.contains(flags.split('=').next().unwrap())
            || flags.starts_with("--controllers");
        assert!(output.code == 2 && output.stderr.contains(part) && is_named, "{flags}: {output:?}");
    }
}
