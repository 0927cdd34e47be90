//! secretgen-controller's SecretTemplate.

use serde_json::{Value, json};

use super::*;

/// Waits for the one condition, whose status is `True` whichever its type.
#[track_caller]
fn reconciled(s: &Scenario, name: &str, condition: &str) -> Value {
    let template = s.wait_condition(&format!("{TEMPLATE} {name}"), condition, "True");
    assert_eq!(template["status"]["conditions"].as_array().unwrap().len(), 1, "{template}");
    template["status"].clone()
}

#[test]
fn takes_over_what_secretgen_left_and_follows_its_inputs() {
    let s = Scenario::with(only(json!({"secretgen": true})));
    let reader = s.account("reader");
    s.grant(&reader, "$ID", "[{apiGroups: [''], resources: [services, secrets], verbs: [get]}]");
    let template = s.apply(
        r#"
        {apiVersion: v1, kind: Secret, metadata: {name: db-password}, stringData: {password: MARKER}}
        ---
        apiVersion: v1
        kind: Service
        metadata: {name: db}
        spec: {clusterIP: None, ports: [{name: sql, port: 5432}, {name: admin, port: 8008}]}
        ---
        {apiVersion: secretgen.carvel.dev/v1alpha1, kind: SecretTemplate, metadata: {name: no-template}, spec: {inputResources: []}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: foreign}, stringData: {mine: x}}
        ---
        apiVersion: secretgen.carvel.dev/v1alpha1
        kind: SecretTemplate
        metadata: {name: foreign}
        spec: {inputResources: [], template: {stringData: {a: b}}}
        ---
        apiVersion: secretgen.carvel.dev/v1alpha1
        kind: SecretTemplate
        metadata: {name: binding}
        spec:
          serviceAccountName: reader
          inputResources:
            - {name: svc, ref: {apiVersion: v1, kind: Service, name: db}}
            - {name: creds, ref: {apiVersion: v1, kind: Secret, name: $(.svc.metadata.name)-password}}
          template:
            type: servicebinding.io/postgresql
            metadata: {labels: {service: $(.svc.metadata.name)}, annotations: {port: "{.svc.spec.ports[0].port}"}}
            data: {password: $(.creds.data.password), both: b2xk}
            stringData:
              both: new
              ports: '{"{"}{range .svc.spec.ports[*]}$(.name)=$(.port);{end}{"}"}'
              none: $(.svc.spec.ports[?(@.name=="absent")].port)
        "#,
    );
    let old = s.apply(json!({
        "apiVersion": "v1", "kind": "Secret", "type": "servicebinding.io/postgresql",
        "metadata": {
            "name": "binding", "ownerReferences": controlled_by(&template),
            "labels": {"service": "db"}, "annotations": {"port": "5432"},
        },
        "stringData": {"password": "MARKER", "both": "new", "ports": "{sql=5432;admin=8008;}", "none": ""},
    }));
    let foreign = s.object("Secret foreign");

    let mut operator = s.start();
    let status = reconciled(&s, "binding", "ReconcileSucceeded");
    assert_eq!(
        (&status["secret"]["name"], &status["friendlyDescription"]),
        (&json!("binding"), &json!("Reconcile succeeded"))
    );
    let new = assert_taken_over(&s, &old);
    assert_eq!(new["metadata"]["ownerReferences"], controlled_by(&template));
    assert_eq!(
        (&new["metadata"]["labels"]["service"], &new["metadata"]["annotations"]["port"]),
        (&json!("db"), &json!("5432"))
    );
    let status = reconciled(&s, "no-template", "ReconcileFailed");
    assert_eq!(status["friendlyDescription"], "Reconcile failed: spec.template: is required");
    assert!(reconciled(&s, "foreign", "ReconcileFailed")["secret"]["name"].is_null());
    assert_eq!(s.object("Secret foreign"), foreign);
    eventually("an Event for each template", || {
        ["binding", "no-template", "foreign"].iter().all(|name| !s.events(name).is_empty())
    });
    assert_restart_writes_nothing(&s, &mut operator);

    s.patch("Secret db-password", json!({"stringData": {"password": "MARKER-2"}}));
    s.wait_until("Secret binding", |secret| text(secret, "password") == "MARKER-2");
    let change = |spec: Value| s.patch(&format!("{TEMPLATE} binding"), json!({"spec": spec}));
    change(json!({"template": {"stringData": {"json": r#"{"port": $(.svc.spec.ports[0].port), "tls": {}}"#}}}));
    let last_good = s.wait_until("Secret binding", |secret| text(secret, "json") == r#"{"port": 5432, "tls": {}}"#);

    for (spec, cause) in [
        (json!({"template": {"stringData": {"json": "$(.creds.data.absent)"}}}), "no field \"absent\""),
        (json!({"serviceAccountName": null}), "serviceAccountName"),
    ] {
        change(spec);
        let status = reconciled(&s, "binding", "ReconcileFailed");
        let description = status["friendlyDescription"].as_str().unwrap();
        assert!(description.starts_with("Reconcile failed: ") && description.len() <= 83, "{description}");
        assert!(status["conditions"][0]["message"].as_str().unwrap().contains(cause), "{status}");
        assert_eq!(status["secret"]["name"], "binding");
        assert_eq!(s.object("Secret binding")["data"], last_good["data"]);
    }
    assert!(!operator.log().contains("MARKER"));

    s.patch(
        &format!("{TEMPLATE} no-template"),
        json!({"spec": {
            "inputResources": [{"name": "creds", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "db-password"}}],
            "template": {"data": {"password": "$(.creds.data.password)"}},
        }}),
    );
    reconciled(&s, "no-template", "ReconcileSucceeded");
    let made = s.object("Secret no-template");
    assert_eq!((text(&made, "password").as_str(), &made["type"]), ("MARKER-2", &json!("Opaque")));
    s.delete(&format!("{TEMPLATE} no-template"));
    s.wait_gone("Secret no-template");
}
