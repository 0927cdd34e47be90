//! The alert rules, against promtool and the operator's real metrics: `cargo test --workspace --test alerts`.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "cluster/harness/mod.rs"]
mod harness;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn each_alert_fires_on_its_fault_alone_and_reads_metrics_that_exist() {
    let s = Scenario::on(&Cluster::running(), json!({"controllers": {"restart": true}, "restartConcurrency": 1}));
    let values =
        json!({"crds": {"install": false}, "serviceMonitor": {"enabled": true}, "prometheusRule": {"enabled": true}});
    let objects = render_chart("killick", "killick", &[&values]).ok().objects();
    let spec = |kind: &str| &objects.iter().find(|object| object["kind"] == kind).unwrap()["spec"];
    assert_eq!(spec("ServiceMonitor")["selector"]["matchLabels"], spec("Service")["selector"]);
    assert_eq!(spec("ServiceMonitor")["endpoints"][0]["relabelings"][0]["replacement"], "killick");
    s.write("rules.json", spec("PrometheusRule").to_string());
    s.tool(Tool::Promtool, &["check", "rules", "rules.json"]).ok();

    // An alert, a series, and its values over two hours when all is well and when it is not.
    let series = [
        ("KillickNoLeader", r#"killick_leader{job="killick"}"#, "1x120", "0x120"),
        ("KillickObjectNotReady", r#"killick_object_ready{job="killick"}"#, "1x120", "0x120"),
        (
            "KillickWebhookCertificateExpiring",
            r#"killick_object_expiry_timestamp_seconds{job="killick",kind="WebhookCertificate"}"#,
            "2592000x120",
            "86400x120",
        ),
        (
            "KillickBundleCertificateExpiring",
            r#"killick_object_own_expiry_timestamp_seconds{job="killick"}"#,
            "5184000x120",
            "1728000x120",
        ),
        ("KillickRestartsHalted", r#"killick_restarts_halted{job="killick"}"#, "45x10 stale", "45x120"),
        ("KillickRemovalHeld", r#"killick_object_held_targets{job="killick"}"#, "0x120", "153x120"),
        (
            "KillickCopiedCertificateExpiring",
            r#"killick_object_expiry_timestamp_seconds{job="killick",kind="SyncedSecret"}"#,
            "2592000x120",
            "86400x120",
        ),
        ("KillickRotationStuck", r#"killick_rotation_phase{job="killick",phase="Staged"}"#, "1x10 stale", "1x120"),
        ("KillickApiErrors", r#"killick_api_requests_total{job="killick",code="503"}"#, "0+1x120", "0+30x120"),
        ("", r#"killick_api_requests_total{job="killick",code="200"}"#, "0+30x120", "0+30x120"),
    ];
    assert_eq!(spec("PrometheusRule")["groups"][0]["rules"].as_array().unwrap().len(), series.len() - 1);
    let test = |firing: &str| {
        let input = |(alert, name, well, ill): &(&str, &str, &str, &str)| json!({"series": name, "values": if *alert == firing { ill } else { well }});
        let expected = json!({"labels": format!(r#"{{alertname="{firing}"}}"#), "value": 1});
        let expected: Vec<Value> = (!firing.is_empty()).then_some(expected).into_iter().collect();
        let check = json!({"expr": r#"count by (alertname) (ALERTS{alertstate="firing"})"#, "eval_time": "2h", "exp_samples": expected});
        json!({"interval": "1m", "input_series": series.iter().map(input).collect::<Vec<_>>(), "promql_expr_test": [check]})
    };
    let mut tests = Vec::from(series.map(|(alert, ..)| test(alert)));
    // A sidecar or the library is scraped under its webhook's job.
    for alert in ["KillickObjectNotReady", "KillickWebhookCertificateExpiring", "KillickRotationStuck"] {
        let (mut test, at) = (test(alert), series.iter().position(|it| it.0 == alert).unwrap());
        let name = series[at].1.replace(r#",kind="WebhookCertificate""#, "");
        test["input_series"][at]["series"] = name.replace(r#"job="killick""#, r#"job="shop",kind="Webhook""#).into();
        tests.push(test);
    }
    s.write("tests.json", json!({"rule_files": ["rules.json"], "tests": tests}).to_string());
    s.tool(Tool::Promtool, &["test", "rules", "tests.json"]).ok();

    let operator = s.start();
    s.apply(
        "{apiVersion: killick.dev/v1alpha1, kind: WebhookCertificate, metadata: {name: a}, spec: {service: {name: a}}}",
    );
    let root = rcgen::generate_simple_self_signed([]).unwrap().cert.pem();
    let target = json!({"namespaces": {"names": ["$ID"]}, "configMap": [{"key": "ca.crt"}]});
    s.apply(json!({"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterBundle", "metadata": {"name": "$ID"}, "spec": {"sources": [{"inline": root}], "target": target}}));
    let set_token = |token: &str| {
        s.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "source"}, "stringData": {"token": token}}))
    };
    set_token("good");
    for workload in ["Deployment a", "Deployment b"] {
        let mut manifest = s.workload(workload, json!({"killick.dev/restart-on": "*"}));
        manifest["spec"]["progressDeadlineSeconds"] = json!(5);
        s.apply(manifest);
        s.wait_record(workload);
        s.wait_rolled_out(workload);
    }
    set_token(BAD);
    for (_, name, ..) in series {
        let name = name.split('{').next().unwrap();
        eventually(name, || {
            operator.http("/metrics").1.lines().any(|line| line.split(['{', ' ']).next() == Some(name))
        });
    }
    let flags = ["sidecar", "--service=b", "--crd=none.example.com", "--cert-dir=certs", "--listen=127.0.0.1:0"];
    let sidecar = s.spawn(&mut s.command(KILLICK, &flags)).ready();
    eventually("its metrics", || sidecar.http("/metrics").1.contains(r#"killick_rotation_phase{kind="Webhook","#));
    for process in [operator, sidecar] {
        let metrics = std::fs::File::open(s.write("metrics", process.http("/metrics").1)).unwrap();
        run(s.command(Tool::Promtool.path().unwrap(), &["check", "metrics"]).stdin(metrics)).ok();
    }
}
