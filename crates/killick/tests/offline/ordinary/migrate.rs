//! `killick migrate` on what real projects ship.

use super::*;

fn kinds(objects: &[Value]) -> String {
    objects.iter().map(|object| object["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_refused(input: &str, cause: &str) {
    let output = run("migrate", input);
    assert!(output.code == 1 && output.stdout.is_empty() && output.stderr.contains(cause), "{output:?}");
}

fn mounting(secret: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{volumes: [{{secret: {{secretName: {secret}}}}}]}}}}\n"
    )
}

#[test]
fn a_placeholder_that_nothing_uses_is_left_out() {
    let input = file("migrate-unused-certificate.yaml");
    assert_eq!(kinds(&items("migrate", &input)), "WebhookCertificate ValidatingWebhookConfiguration");
    assert!(run("migrate", &input).stderr.contains("kiln-metrics-certs: it is left out"));
    assert_refused(&(input.clone() + &mounting("metrics-server-cert")), "is a placeholder");
    assert_refused(
        &input.replace("kiln-system/kiln-serving-cert", "kiln-system/kiln-metrics-certs"),
        "is a placeholder",
    );
}

#[test]
fn a_chain_for_one_webhook_becomes_one_certificate() {
    let input = file("migrate-ca-chain.yaml");
    for asking in
        ["inject-ca-from: gate/gate-serving", "inject-ca-from: gate/gate-root", "inject-ca-from-secret: gate/gate-root"]
    {
        let input = input.replace("inject-ca-from: gate/gate-serving", asking);
        let [certificate, configuration] = &items("migrate", &input)[..] else { panic!("two objects") };
        assert_eq!(certificate["spec"]["secretName"], "gate-tls");
        assert_eq!(certificate["spec"]["dnsNames"], json!(["gate", "gate.gate", "gate.gate.svc"]));
        assert_eq!(
            configuration["metadata"]["annotations"],
            json!({"killick.dev/inject-ca-from": "gate/gate-serving"})
        );
    }
    let client = "---\napiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: client, namespace: gate}\n\
                  spec: {secretName: client, commonName: client, issuerRef: {name: gate-signer}}";
    assert_refused(&(input.clone() + client), "it signs several Certificates");
    let shared = input.replace(
        "kind: Issuer\nmetadata: {name: gate-signer, namespace: gate}",
        "kind: ClusterIssuer\nmetadata: {name: gate-signer}",
    );
    assert_refused(
        &shared.replace("issuerRef: {name: gate-signer", "issuerRef: {kind: ClusterIssuer, name: gate-signer"),
        "every namespace",
    );
    let signer = "---\n{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: more, namespace: gate}, spec: {ca: {secretName: gate-tls}}}";
    assert_refused(&(input.clone() + signer), "an Issuer signs with its Secret");
    assert_refused(&(input + &mounting("gate-root")), "another object reads its Secret");
}

#[test]
fn what_serves_no_webhook_stays_cert_managers() {
    let public = "---\n{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: public}, spec: {acme: {}}}\n---\n\
                  {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: site}, spec: {issuerRef: {kind: ClusterIssuer, name: public}}}";
    let input = file("migrate-ca-chain.yaml").replace("cert-manager.io/inject", "example.com/inject") + public;
    let stays = "Issuer Certificate Issuer Certificate MutatingWebhookConfiguration ClusterIssuer Certificate";
    assert_eq!(kinds(&items("migrate", &input)), stays);
    assert_eq!(run("migrate", &input).stderr.matches("still needs cert-manager").count(), 6);
    let database = file("migrate-certificate-settings.yaml").replace("cert-manager.io/inject", "example.com/inject");
    assert_eq!(kinds(&items("migrate", &database)), "Issuer Certificate APIService");
}

#[test]
fn each_setting_that_is_not_carried_over_has_a_note() {
    let output = run("migrate", &file("migrate-certificate-settings.yaml"));
    for field in ["commonName", "subject", "usages", "renewBefore", "privateKey"] {
        assert!(output.code == 0 && output.stderr.contains(&format!("spec.{field} is not carried over")), "{output:?}");
    }
    assert!(output.stderr.contains("no longer serve as a client's"));
}

#[test]
fn patterns_become_globs_that_select_the_same() {
    let places = |input: &str| -> Vec<_> {
        let place = |copy: &Value| format!("{}/{}", copy["metadata"]["namespace"], copy["metadata"]["name"]);
        items("render", input).iter().map(place).collect()
    };
    let input = file("migrate-patterns.yaml");
    let output = run("migrate", &input);
    assert!(output.stderr.contains("`old_team-*` is left out") && output.stdout.contains("\"team-*\""), "{output:?}");
    assert_eq!((places(&input).len(), places(&output.stdout)), (7, places(&input)));
}

#[test]
fn copies_get_no_label_that_says_who_applied_their_owner() {
    let input = file("migrate-tracking-labels.yaml").replace("    team:", "    app.kubernetes.io/name: a\n    team:");
    let labels = |flags: &[&str]| -> Vec<Value> {
        let list = killick(&[&["migrate", "-f", "-", "-n", "shop", "-o", "json"], flags].concat(), &input).json();
        let owners = list["items"].as_array().unwrap().iter().filter(|it| it["kind"] == "ClusterSecret");
        owners.map(|owner| owner["spec"]["target"]["metadata"]["labels"].clone()).collect()
    };
    assert_eq!(labels(&[]), vec![json!({"team": "platform"}); 2]);
    assert_eq!(labels(&["--blocked-labels", "other, te"]), vec![json!({"app.kubernetes.io/name": "a"}); 2]);
}

#[test]
fn a_certificate_that_a_controller_will_have_injected_is_not_taken_away() {
    let setting = "---\n{apiVersion: example.com/v1, kind: Setting, metadata: {name: a}, \
                   spec: {annotations: {cert-manager.io/inject-ca-from: kiln-system/kiln-serving-cert}}}";
    let input = file("migrate-unused-certificate.yaml");
    let alone = input.replace("cert-manager.io/inject", "example.com/inject") + setting;
    assert_eq!(kinds(&items("migrate", &alone)), "Issuer Certificate ValidatingWebhookConfiguration Setting");
    assert_refused(&(input + setting), "inside it");
}
