//! Whose rights read the inputs, and how they are followed.

use super::*;

/// Polls are at least 22 s apart, so what arrives sooner after the last one came through a watch.
const SOONER_THAN_A_POLL: Duration = Duration::from_secs(20);

fn reading(name: &str, reference: Value, value: &str) -> Value {
    let inputs = json!([{"name": "in", "ref": reference}]);
    template(
        name,
        json!({"serviceAccountName": "reader", "inputResources": inputs, "template": {"stringData": {"v": value}}}),
    )
}

/// A watch that keeps breaking would wake its templates too, so that they pass for being followed.
fn wait_for_rest(account: &Api) {
    eventually("the account to rest", || {
        let before = account.requests().len();
        std::thread::sleep(Duration::from_secs(6));
        account.requests().len() == before
    });
}

#[test]
fn the_account_decides_and_get_is_enough() {
    let s = Scenario::new();
    let _operator = s.start();
    s.namespace_with("$ID-far", json!({"labels": {"word": "one"}}));
    let mut input = secret("input", json!({"word": "one"}));
    input["metadata"]["namespace"] = json!("$ID-far");
    s.apply(input);
    let far = json!({"apiVersion": "v1", "kind": "Secret", "namespace": "$ID-far", "name": "input"});
    s.apply(reading("secret", far, "$(.in.stringData.word)"));
    s.apply(reading(
        "cluster",
        json!({"apiVersion": "v1", "kind": "Namespace", "name": "$ID-far"}),
        "$(.in.metadata.labels.word)",
    ));
    s.wait_condition("SecretTemplate secret", "Ready", "ServiceAccountNotFound");

    let reader = s.account("reader");
    for (name, remedy) in [("secret", "a Role in $ID-far"), ("cluster", "a ClusterRole")] {
        let refused = s.wait_condition(&format!("SecretTemplate {name}"), "InputResourcesFound", "InputForbidden");
        assert_eq!(steps(&refused), ["False", "Unknown", "Unknown", "False"]);
        assert!(
            message(&refused, "Ready").contains(&s.expand(&format!("ServiceAccount reader. Bind it to {remedy}"))),
            "{refused}"
        );
        assert_eq!(s.get(&format!("Secret {name}")), None);
    }

    let right =
        s.grant(&reader, "$ID-far", "[{apiGroups: [''], resources: [secrets], resourceNames: [input], verbs: [get]}]");
    s.grant(&reader, "", "[{apiGroups: [''], resources: [namespaces], verbs: [get]}]");
    assert!(message(&s.wait_ready("SecretTemplate cluster"), "InputResourcesFound").contains("polled every 30 s"));
    assert!(!message(&s.wait_ready("SecretTemplate secret"), "InputResourcesFound").contains("polled"));
    s.namespace_with("$ID-far", json!({"labels": {"word": "two"}}));
    s.patch("Secret $ID-far/input", json!({"stringData": {"word": "two"}}));
    wait_data(&s, "secret", json!({"v": "two"}));

    s.delete(&right);
    eventually("the right to go", || reader.send("GET", "Secret $ID-far/input", &Value::Null).is_err());
    s.patch("Secret $ID-far/input", json!({"stringData": {"word": "three"}}));
    s.wait_condition("SecretTemplate secret", "Ready", "InputForbidden");
    assert_eq!(data(&s.object("Secret secret")), json!({"v": "two"}));
    let own = s.operator().requests();
    assert!(own.iter().all(|request| request.name != "input"), "the operator read it with its own rights");
    assert_eq!(
        own.iter().filter(|request| request.resource == "serviceaccounts/token" && request.code == 201).count(),
        1
    );

    // The token dies with the account, and the poll has to get another.
    s.delete("ServiceAccount reader");
    s.account("reader");
    wait_data(&s, "cluster", json!({"v": "two"}));
}

#[test]
fn an_input_is_followed_from_before_its_kind_exists() {
    let s = Scenario::new();
    let _operator = s.start();
    let reader = s.account("reader");
    s.grant(&reader, "$ID", "[{apiGroups: [$ID.example.com], resources: [servers], verbs: [get, list, watch]}]");
    let kind = "$ID.example.com/v1alpha1/Server";
    let server = |name: &str, role: &str, host: &str| {
        let metadata = json!({"name": name, "labels": {"role": role}});
        s.apply(
            json!({"apiVersion": "$ID.example.com/v1alpha1", "kind": "Server", "metadata": metadata, "host": host}),
        );
    };
    let reference =
        |field: &str, value: Value| json!({"apiVersion": "$ID.example.com/v1alpha1", "kind": "Server", field: value});
    s.apply(reading(
        "chosen",
        reference("selector", json!({"matchLabels": {"role": "primary"}})),
        "$(.in.kind) $(.in.host)",
    ));
    s.apply(reading("fields", reference("fieldSelector", json!("metadata.name=a")), "$(.in.host)"));
    let mut named = reading("named", reference("name", json!("a")), "$(.in.host | default 'none')");
    named["spec"]["inputResources"][0]["optional"] = json!(true);
    s.apply(named);
    s.wait_condition("SecretTemplate chosen", "Ready", "InputKindUnknown");
    wait_data(&s, "named", json!({"v": "none"}));

    s.apply(crd("$ID.example.com", "Server"));
    assert!(
        message(&s.wait_condition("SecretTemplate chosen", "Ready", "InputNotFound"), "Ready")
            .contains("0 objects match")
    );
    server("a", "primary", "one");
    for name in ["chosen", "fields", "named"] {
        s.wait_until(&format!("Secret {name}"), |secret| text(secret, "v").ends_with("one"));
        s.wait_until(&format!("SecretTemplate {name}"), |template| {
            message(template, "InputResourcesFound").contains("is watched")
        });
    }
    let changed = Instant::now();
    for host in ["two", "three"] {
        server("a", "primary", host);
        wait_data(&s, "chosen", json!({"v": format!("Server {host}")}));
        wait_data(&s, "fields", json!({"v": host}));
        wait_data(&s, "named", json!({"v": host}));
    }
    assert!(changed.elapsed() < SOONER_THAN_A_POLL);
    let new_watches =
        || reader.requests().iter().filter(|request| request.uri.contains("metadata.name%3Dnone")).count();
    let before = new_watches();
    s.apply(reading("late", reference("name", json!("a")), "$(.in.host)"));
    s.wait_ready("SecretTemplate late");
    assert!(before > 0 && new_watches() == before, "templates of one account share a watch");
    wait_for_rest(&reader);

    server("b", "primary", "four");
    assert!(
        message(&s.wait_condition("SecretTemplate chosen", "Ready", "InputAmbiguous"), "Ready")
            .contains("2 objects match")
    );
    assert_eq!(data(&s.object("Secret chosen")), json!({"v": "Server three"}));
    server("a", "standby", "three");
    let good = wait_data(&s, "chosen", json!({"v": "Server four"}));

    s.delete(&format!("{kind} b"));
    s.delete(&format!("{kind} a"));
    let vanished = s.wait_condition("SecretTemplate chosen", "Ready", "InputNotFound");
    assert_eq!(vanished["status"]["createdSecret"]["name"], "chosen");
    wait_data(&s, "named", json!({"v": "none"}));
    assert_eq!(s.object("Secret chosen"), good);
}

#[test]
fn an_operator_confined_to_namespaces_follows_inputs_elsewhere_as_the_account() {
    confined(&Cluster::shared());
}

/// It has no streaming lists, so a watch with no right to list starts in another way.
#[test]
fn a_confined_operator_does_so_on_the_oldest_kubernetes() {
    confined(&Cluster::oldest());
}

fn confined(cluster: &Cluster) {
    let s = Scenario::on(cluster, json!({"namespaces": ["$ID"]}));
    let _operator = s.start();
    s.namespace("$ID-far");
    s.grant(&s.account("reader"), "$ID-far", "[{apiGroups: [''], resources: [configmaps], verbs: [get, watch]}]");
    let far = json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": "$ID-far", "name": "input"});
    s.apply(reading("far", far, "$(.in.data.word)"));
    s.wait_condition("SecretTemplate far", "Ready", "InputNotFound");
    s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: input, namespace: $ID-far}, data: {word: one}}");
    assert!(message(&s.wait_ready("SecretTemplate far"), "InputResourcesFound").contains("is watched"));
    wait_for_rest(&s.account("reader"));
    let changed = Instant::now();
    s.patch("ConfigMap $ID-far/input", json!({"data": {"word": "two"}}));
    wait_data(&s, "far", json!({"v": "two"}));
    assert!(changed.elapsed() < SOONER_THAN_A_POLL);

    // With no account. Its own Secret gets the label that it selects by.
    let selected =
        json!({"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "selector": {"matchLabels": {"app": "a"}}}});
    let body = json!({"metadata": {"labels": {"app": "a"}}, "data": {"v": "$(.in.data.word)"}});
    s.apply(template("near", json!({"inputResources": [selected], "template": body})));
    s.wait_condition("SecretTemplate near", "Ready", "InputNotFound");
    for word in ["one", "two"] {
        let mut input = secret("input", json!({"word": word}));
        input["metadata"]["labels"] = json!({"app": "a"});
        s.apply(input);
        wait_data(&s, "near", json!({"v": word}));
    }
}

#[test]
fn many_follows_all_matches_and_a_hash_changes_only_with_its_password() {
    let s = Scenario::new();
    let mut operator = s.start();
    let member = |name: &str| {
        s.put(&format!("Secret {name}"), json!({"metadata": {"labels": {"pool": "a"}}, "stringData": {"word": name}}));
    };
    member("b");
    let reference = json!({"apiVersion": "v1", "kind": "Secret", "selector": {"matchLabels": {"pool": "a"}}});
    let values = json!({
        "all": "$(.in[*].stringData.word | join ',')",
        "hash": "$(.in[0].stringData.word | bcrypt)",
        "twin": "$(.in[0].stringData.word | bcrypt)",
    });
    let inputs = json!([{"name": "in", "many": true, "ref": reference}]);
    s.apply(template("pool", json!({"inputResources": inputs, "template": {"stringData": values}})));
    assert_eq!(s.wait_ready("SecretTemplate pool")["status"]["binding"]["name"], "pool");
    let first = data(&s.object("Secret pool"));
    assert_ne!(first["hash"], first["twin"], "each key has a salt of its own");

    let with = |all: &str| data(&s.wait_until("Secret pool", |it| text(it, "all") == all));
    operator.stop();
    member("c");
    let _operator = s.start();
    assert_eq!(with("b,c")["hash"], first["hash"]);
    member("a");
    assert_ne!(with("a,b,c")["hash"], first["hash"]);
    s.delete("Secret a");
    assert_eq!(with("b,c")["hash"], first["hash"]);
}
