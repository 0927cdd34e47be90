//! A generated value on its way through templates and copies, as the commands show it.

use super::*;

/// Each change of `killick diff`, as `VERB NAMESPACE/NAME KEYS`.
#[track_caller]
fn changes(output: &Output) -> Vec<String> {
    assert!(output.code <= 1 && output.json()["problems"] == json!([]), "{output:?}");
    let describe =
        |it: &Value| format!("{} {}/{} {}", it["action"], it["namespace"], it["name"], it["keys"]).replace('"', "");
    output.json()["changes"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn diff_foresees_a_first_value_and_a_rotation_that_is_held_and_then_arrives_everywhere() {
    // `diff` reads every owner in the cluster.
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({"instance": ""}));
    let _operator = s.start();
    s.namespace("team");
    let copy = "{apiVersion: killick.dev/v1alpha1, kind: ClusterSecret, metadata: {name: url}, \
                spec: {source: {namespace: default, name: shop-access, keys: [url]}, target: {namespaces: {names: [team]}}}}";
    s.write(
        "all.yaml",
        std::fs::read_to_string(repository("examples/generated-secret.yaml")).unwrap() + "---\n" + copy,
    );
    let foreseen = s.killick(&["diff", "-f", "all.yaml", "-o", "json"]);
    let all = [
        "create team/url [url]",
        "create default/shop-login [password,username]",
        "create default/shop-access [auth,url]",
    ];
    assert_eq!(changes(&foreseen), all);
    assert!(!foreseen.stdout.contains("made-in-the-cluster"));

    s.kubectl(&["apply", "-f", "all.yaml"]).ok();
    s.killick(&["wait", "clustersecret/url"]).ok();
    let password = || text(&s.object("Secret default/shop-login"), "password");
    let (first, url) = (password(), || text(&s.object("Secret team/url"), "url"));
    assert_eq!(url(), format!("postgres://shop:{first}@db/shop"));
    assert_eq!(changes(&s.killick(&["diff", "-f", "all.yaml", "-o", "json"])), [""; 0]);
    assert_mentions(&s.killick(&["why", "secret/shop-login", "-n", "default"]).ok(), &["Current", "GeneratedSecret"]);

    s.killick(&["suspend", "kgs/shop-login", "-n", "default"]).ok();
    s.killick(&["rotate", "kgs/shop-login", "-n", "default", "--no-wait"]).ok();
    assert_fails(&s, "default/shop-login", "Suspended", "a write is due");
    assert_eq!(
        changes(&s.killick(&["diff", "-o", "json"])),
        ["update default/shop-login [password,password.previous]"]
    );
    assert_eq!((s.killick(&["wait", "clustersecret/url", "--timeout", "0"]).code, password()), (1, first.clone()));

    s.killick(&["resume", "kgs/shop-login", "-n", "default"]).ok();
    s.killick(&["wait", "clustersecret/url"]).ok();
    assert!(password() != first && url().contains(&password()));

    let mut asking = s.object("GeneratedSecret default/shop-login");
    asking["metadata"]["annotations"][ROTATE] = json!("again");
    s.write("asking.json", asking.to_string());
    let all = [
        "update team/url [url]",
        "update default/shop-login [password,password.previous]",
        "update default/shop-access [auth,url]",
    ];
    assert_eq!(changes(&s.killick(&["diff", "-f", "asking.json", "-o", "json"])), all);

    s.write("tls.yaml", docs_block("generated.md", "name: shop-ca,").replace("namespace: shop", "namespace: team"));
    let foreseen = s.killick(&["diff", "-f", "tls.yaml", "-o", "json"]);
    assert_eq!(changes(&foreseen), ["create team/shop-ca [ca.crt,tls.crt,tls.key]"]);
    assert_mentions(&foreseen.stderr, &["not shown: GeneratedSecret team/api: it depends on Secret team/shop-ca"]);
}
