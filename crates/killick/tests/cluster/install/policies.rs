//! The policies on the operator's account and on `caBundle`, each on the oldest and the newest Kubernetes.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::harness::*;

const PLACEHOLDER: &str = "Cg==";

#[test]
fn the_operator_cannot_mint_or_remove_credentials() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::on(&cluster, json!({}));
        cluster.wait_for_policies();
        let operator = s.operator();
        let secret = |name: &str, kind: &str| {
            let metadata = json!({"name": name, "annotations": {"kubernetes.io/service-account.name": "killick"}});
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": kind})
        };
        for (name, kind, allowed) in [
            ("a", "kubernetes.io/service-account-token", false),
            ("b", "bootstrap.kubernetes.io/token", false),
            ("c", "Opaque", true),
        ] {
            let stored = s.apply(secret(name, kind));
            let reference = format!("Secret {name}?dryRun=All");
            for (method, body) in [("POST", secret("new", kind)), ("PUT", stored), ("DELETE", Value::Null)] {
                expect(
                    operator.send(method, &reference, &body),
                    (!allowed).then_some("token Secrets"),
                    &format!("{method} {kind}"),
                );
            }
        }
        s.account("kube-system/$ID");
        let request = json!({"spec": {}});
        expect(
            operator.send("POST", "ServiceAccount kube-system/$ID/token", &request),
            Some("tokens in kube-system"),
            "token",
        );
        let token = |spec: Value| operator.send("POST", "ServiceAccount $ID/killick/token", &json!({"spec": spec}));
        let audiences = token(json!({"expirationSeconds": 3600})).unwrap()["spec"]["audiences"].take();
        expect(token(json!({"expirationSeconds": 3601})), Some("more than an hour"), "a long token");
        token(json!({"audiences": ["vault"]})).unwrap();
        s.install(json!({"policies": {"tokenAudiences": audiences}}));
        cluster.wait_for_policies();
        expect(token(json!({"audiences": ["vault"]})), Some("tokenAudiences"), "another audience");
        token(json!({})).unwrap();
    }
}

#[test]
fn no_tenant_can_make_a_lease_that_passes_for_the_operators() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::on(&cluster, json!({}));
        s.tenants("a");
        let tenant = s.user("$ID-tenant", &[]);
        s.grant(
            &tenant,
            "$ID-a",
            "[{apiGroups: [coordination.k8s.io, ''], resources: [leases, secrets], verbs: [create, list]}]",
        );
        cluster.wait_for_policies();
        let create =
            |who: &Api, name: &str| who.send("POST", "Lease $ID-a/-?dryRun=All", &json!({"metadata": {"name": name}}));
        expect(create(&tenant, "killick-$ID"), Some("name is killick's"), "the operator's name");
        create(&tenant, "killick-mine").unwrap();
        create(&s, "killick-$ID").unwrap();
    }
}

// These two have planes of their own: an APIService with no backend upsets every client's discovery.

#[test]
fn ca_bundles_are_guarded_on_the_newest_kubernetes() {
    guard_ca_bundles(Version::NEWEST);
}

#[test]
fn ca_bundles_are_guarded_on_the_oldest_kubernetes() {
    guard_ca_bundles(Version::OLDEST);
}

fn guard_ca_bundles(version: Version) {
    let cluster = Cluster::start(|options| options.version = version);
    let s = Scenario::on(&cluster, json!({}));
    let (asking, other) = (holders("asking", true), holders("other", false));
    for holder in asking.iter().chain(&other) {
        s.apply(&holder.object);
    }
    cluster.wait_for_policies();
    for (asking, other) in asking.iter().zip(&other) {
        operator_changes_only_ca_bundle(&s, asking, other);
        ratchet_denies_or_warns(&s, asking, other);
    }
    for (mut asking, other) in holders("from-secret", true).into_iter().zip(&other) {
        asking.object["metadata"]["annotations"] = json!({"killick.dev/inject-ca-from-secret": "a/b"});
        s.apply(&asking.object);
        operator_changes_only_ca_bundle(&s, &asking, other);
        ratchet_denies_or_warns(&s, &asking, other);
    }
    for holder in holders("placeholder", true) {
        ratchet_lets_a_bad_bundle_start_and_stay(&s, holder);
    }

    a_thousand_webhooks_fit_the_cost_limit(&s);

    s.install(json!({"policies": {"caBundle": true, "caBundleDenyEverywhere": true}}));
    cluster.wait_for_policies();
    for holder in &other {
        expect(holder.set_bundle(&s, PLACEHOLDER), Some(holder.refusal(&s)), &holder.reference);
        holder.set_bundle(&s, &bundle("")).unwrap();
    }
}

fn a_thousand_webhooks_fit_the_cost_limit(s: &Scenario) {
    let configure = |count: usize, bundle: &str| {
        let webhook = |number: usize| {
            json!({
            "name": format!("w{number}.example.com"), "sideEffects": "None", "admissionReviewVersions": ["v1"], "reinvocationPolicy": "Never",
            "clientConfig": {"service": {"namespace": "a", "name": "a", "path": "/a"}, "caBundle": bundle},
            "objectSelector": {"matchLabels": {"never": "matches"}},
            "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["widgets"]}],
            })
        };
        let metadata = json!({"name": format!("many-{count}"), "annotations": {"killick.dev/inject-ca-from": "a/b"}});
        let object = json!({"metadata": metadata, "webhooks": (0..count).map(webhook).collect::<Vec<_>>()});
        s.send("POST", "MutatingWebhookConfiguration -", &object).unwrap();
    };
    let patch = |count: usize, operations: Value| {
        s.operator().send("PATCH", &format!("MutatingWebhookConfiguration many-{count}?dryRun=All"), &operations)
    };
    let inject = |numbers: std::ops::Range<usize>| -> Value {
        let roots = BASE64_STANDARD.encode(crate::fixtures::root("Old") + &crate::fixtures::root("New"));
        numbers
            .map(|number| add(&format!("/webhooks/{number}/clientConfig/caBundle"), json!(roots))[0].take())
            .collect()
    };
    configure(1000, PLACEHOLDER);
    for numbers in [0..1000, 0..500, 999..1000] {
        patch(1000, inject(numbers)).unwrap();
    }
    for (field, value) in
        [("failurePolicy", "Ignore"), ("clientConfig/service/name", "b"), ("name", "other.example.com")]
    {
        let operations = json!([inject(999..1000)[0], add(&format!("/webhooks/999/{field}"), json!(value))[0]]);
        expect(patch(1000, operations), Some("only caBundle"), field);
    }
    configure(1001, "");
    expect(patch(1001, inject(0..1)), Some("at most 1,000 webhooks"), "1,001");
}

fn operator_changes_only_ca_bundle(s: &Scenario, asking: &Holder, other: &Holder) {
    let operator = s.operator();
    asking.set_bundle(&operator, &bundle("")).unwrap();
    expect(other.set_bundle(&operator, &bundle("")), Some("carry the annotation"), &other.reference);
    let annotate = add("/metadata/annotations", json!({"killick.dev/inject-ca-from": "a/b"}));
    expect(other.patch(&operator, &annotate), Some("carry the annotation"), &other.reference);

    let owner = json!([{"apiVersion": "v1", "kind": "Namespace", "name": "a", "uid": "1"}]);
    let common = [
        add("/metadata/labels", json!({"a": "b"})),
        add("/metadata/finalizers", json!(["example.com/a"])),
        add("/metadata/annotations/killick.dev~1inject-ca-from", json!("other/certificate")),
        remove("/metadata/annotations"),
    ];
    for change in common.iter().chain(&asking.changes) {
        expect(asking.patch(&operator, change), Some("only caBundle"), &format!("{} {change}", asking.reference));
        asking.patch(s, change).unwrap();
    }
    // An ownerReference would have the garbage collector delete the object.
    assert_eq!(asking.patch(&operator, &add("/metadata/ownerReferences", owner)).unwrap_err().code(), Some(403));
    asking.patch(&operator, &add("/metadata/managedFields", json!([{}]))).unwrap();
}

fn ratchet_denies_or_warns(s: &Scenario, asking: &Holder, other: &Holder) {
    for bad in [PLACEHOLDER, &BASE64_STANDARD.encode(bundle(""))] {
        expect(asking.set_bundle(s, bad), Some(asking.refusal(s)), &asking.reference);
    }
    // Text before the certificate moves it through the three alignments of base64.
    for lead in ["", "\n", "\n\n"] {
        asking.set_bundle(s, &bundle(lead)).unwrap();
    }
    let roots: String =
        (0..400).map(|_| String::from_utf8(BASE64_STANDARD.decode(bundle("")).unwrap()).unwrap()).collect();
    asking.set_bundle(s, &BASE64_STANDARD.encode(roots)).unwrap();
    asking.patch(s, &remove(asking.field)).unwrap();

    let (kind, name) = other.reference.split_once(' ').unwrap();
    let kubectl = |bundle: &str| {
        let patch = add(other.field, json!(bundle)).to_string();
        s.kubectl(&["patch", kind, name, "--dry-run=server", "--type=json", "--patch", &patch])
    };
    if !other.is_checked_by_kubernetes(s) {
        let output = kubectl(PLACEHOLDER);
        assert!(
            output.code == 0 && output.stderr.contains("Warning") && output.stderr.contains("omit the field"),
            "{output:?}"
        );
    }
    let output = kubectl(&bundle(""));
    assert!(output.code == 0 && !output.stderr.contains("caBundle"), "{output:?}");
}

fn ratchet_lets_a_bad_bundle_start_and_stay(s: &Scenario, mut holder: Holder) {
    *holder.object.pointer_mut(holder.field).unwrap() = json!(PLACEHOLDER);
    s.apply(&holder.object);
    holder.patch(s, &add("/metadata/labels", json!({"a": "b"}))).unwrap();
    holder.set_bundle(s, "Cgo=").unwrap();
    holder.set_bundle(s, &bundle("")).unwrap();
}

/// An object with a `caBundle`.
struct Holder {
    object: Value,
    reference: String,
    /// A JSON pointer to its `caBundle`.
    field: &'static str,
    /// Valid changes to anything else.
    changes: Vec<Value>,
}

impl Holder {
    fn patch(&self, who: &Api, patch: &Value) -> Result<Value, killick_plane::Error> {
        if self.object["kind"] == "CustomResourceDefinition" {
            eventually("the CRD to be judged", || !condition(&who.object(&self.reference), "NamesAccepted").is_null());
        }
        who.send("PATCH", &format!("{}?dryRun=All", self.reference), patch)
    }

    fn set_bundle(&self, who: &Api, bundle: &str) -> Result<Value, killick_plane::Error> {
        self.patch(who, &add(self.field, json!(bundle)))
    }

    fn is_checked_by_kubernetes(&self, s: &Api) -> bool {
        self.object["kind"] == "CustomResourceDefinition" && s.cluster.version() != Version::OLDEST
    }

    fn refusal(&self, s: &Api) -> &'static str {
        if self.is_checked_by_kubernetes(s) { "unable to load root certificates" } else { "omit the field" }
    }
}

fn holders(name: &str, annotated: bool) -> Vec<Holder> {
    let holder = |api: &str, kind: &str, name: String, mut object: Value, field, changes| {
        (object["apiVersion"], object["kind"]) = (json!(format!("{api}.k8s.io/v1")), json!(kind));
        object["metadata"] = json!({"name": name});
        if annotated {
            object["metadata"]["annotations"] = json!({"killick.dev/inject-ca-from": "a/b"});
        }
        Holder { object, reference: format!("{kind} {name}"), field, changes }
    };
    let service = json!({"namespace": "a", "name": "b"});
    let client = json!({"service": service, "caBundle": bundle("")});
    let entry = |name: &str| {
        json!({"name": name, "clientConfig": client, "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "matchConditions": [{"name": "never", "expression": "false"}]})
    };
    let configuration = |kind| {
        let rules =
            json!([{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["CREATE"]}]);
        let changes = vec![
            add("/webhooks/1/rules", rules),
            add("/webhooks/1/failurePolicy", json!("Ignore")),
            add("/webhooks/1/clientConfig/service/name", json!("c")),
            add("/webhooks/1/name", json!("c.example.com")),
            add("/webhooks/-", entry("c.example.com")),
            remove("/webhooks/1/matchConditions"),
            remove("/webhooks/1"),
            remove("/webhooks"),
            json!([{"op": "move", "from": "/webhooks/1", "path": "/webhooks/0"}]),
        ];
        let object = json!({"webhooks": [entry("a.example.com"), entry("b.example.com")]});
        holder("admissionregistration", kind, name.to_owned(), object, "/webhooks/1/clientConfig/caBundle", changes)
    };
    let crd = json!({"spec": {
        "group": format!("{name}.example.com"),
        "scope": "Namespaced",
        "names": {"plural": "things", "kind": "Thing"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
        "conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}},
    }});
    let crd_changes = vec![
        add("/spec/versions/0/served", json!(false)),
        add("/spec/conversion", json!({"strategy": "None"})),
        add("/spec/conversion/webhook/conversionReviewVersions/-", json!("v1beta1")),
        add("/spec/conversion/webhook/clientConfig/service/name", json!("c")),
    ];
    let api = json!({"spec": {"group": format!("{name}.example.org"), "version": "v1", "service": service,
        "groupPriorityMinimum": 100, "versionPriority": 100, "caBundle": bundle("")}});
    let api_changes = vec![
        add("/spec/service/name", json!("c")),
        json!([{"op": "remove", "path": "/spec/caBundle"}, {"op": "add", "path": "/spec/insecureSkipTLSVerify", "value": true}]),
    ];
    let crd_field = "/spec/conversion/webhook/clientConfig/caBundle";
    vec![
        configuration("MutatingWebhookConfiguration"),
        configuration("ValidatingWebhookConfiguration"),
        holder(
            "apiextensions",
            "CustomResourceDefinition",
            format!("things.{name}.example.com"),
            crd,
            crd_field,
            crd_changes,
        ),
        holder("apiregistration", "APIService", format!("v1.{name}.example.org"), api, "/spec/caBundle", api_changes),
    ]
}

/// A new certificate after `lead`, in base64.
fn bundle(lead: &str) -> String {
    BASE64_STANDARD.encode(format!("{lead}{}", rcgen::generate_simple_self_signed([]).unwrap().cert.pem()))
}

fn add(path: &str, value: Value) -> Value {
    json!([{"op": "add", "path": path, "value": value}])
}

fn remove(path: &str) -> Value {
    json!([{"op": "remove", "path": path}])
}

#[track_caller]
fn expect(result: Result<Value, killick_plane::Error>, refusal: Option<&str>, what: &str) {
    match (result, refusal) {
        (Ok(_), None) => {}
        (Err(error), Some(words)) if error.to_string().contains(words) => {}
        (result, _) => panic!("{what}: wanted the refusal {refusal:?}, got {:?}", result.err()),
    }
}
