//! The policy on authors: nobody gains through killick what they could not do themselves.

use serde_json::{Value, json};

use crate::harness::*;

const KILLICK_API: &str = "killick.dev/v1alpha1";

/// A right, as `verb resource[.group] namespace [name]` with `-` for the whole cluster, and words from its refusal.
type Right = (&'static str, &'static str);

const CREATE_HERE: Right = ("create secrets $ID", "create Secrets in its namespace");
const UPDATE_HERE: Right = ("update secrets $ID", "Secrets in its namespace, since");
const DELETE_HERE: Right = ("delete secrets $ID", "delete Secrets in its namespace");
const CREATE_ANYWHERE: Right = ("create secrets -", "create Secrets in all namespaces");
const UPDATE_ANYWHERE: Right = ("update secrets -", "Secrets in all namespaces, since");
const DELETE_ANYWHERE: Right = ("delete secrets -", "delete Secrets in all namespaces");
const UPDATE_CONFIG_MAPS: Right = ("update configmaps -", "ConfigMaps in all namespaces, since");
const GET_SOURCE: Right = ("get secrets $ID source", "get its source Secret");
const CREATE_CONFIG_MAPS: Right = ("create configmaps -", "create ConfigMaps in all namespaces");
const CREATE_TRUST_BUNDLES: Right = ("create clustertrustbundles.certificates.k8s.io -", "create ClusterTrustBundles");

/// Objects, each with exactly the rights that its author needs.
fn cases() -> Vec<(Value, Vec<Right>)> {
    let spec = |api: &str, kind: &str, spec: Value| json!({"apiVersion": api, "kind": kind, "spec": spec});
    let native = |kind: &str, fields: Value| spec(KILLICK_API, kind, fields);
    let source = json!({"namespace": "$ID", "name": "source"});
    let names = json!({"names": ["$ID-*"]});
    let inputs = json!([{"name": "a", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}}]);
    let selector = json!({"matchLabels": {"a": "b"}});
    let search = json!([{"name": "a", "ref": {"apiVersion": "v1", "kind": "Secret", "selector": selector}}]);
    let template = json!({"stringData": {"a": "b"}});
    let key = json!([{"key": "ca.crt"}]);
    let signed =
        json!({"sources": [{"defaultCAs": {}}], "target": {"clusterTrustBundle": {"signerName": "example.com/pki"}}});
    let mut cases = vec![
        (
            native("ClusterSecret", json!({"source": source, "target": {"namespaces": names}})),
            vec![GET_SOURCE, CREATE_ANYWHERE],
        ),
        (
            native("ClusterSecret", json!({"source": source, "target": {"namespaces": names, "adoptExisting": true}})),
            vec![GET_SOURCE, CREATE_ANYWHERE, UPDATE_ANYWHERE, DELETE_ANYWHERE],
        ),
        (
            native("SyncedSecret", json!({"source": {"name": "source"}, "target": {"namespaces": names}})),
            vec![GET_SOURCE, CREATE_HERE],
        ),
        (
            native(
                "ClusterSecret",
                json!({"source": source, "target": {"namespaces": names, "adoptPredecessor": true}}),
            ),
            vec![GET_SOURCE, CREATE_ANYWHERE, UPDATE_ANYWHERE, DELETE_ANYWHERE],
        ),
        (
            native("SecretTemplate", json!({"template": template, "adoptPredecessor": true})),
            vec![CREATE_HERE, UPDATE_HERE, DELETE_HERE, ("get secrets $ID", "get every Secret")],
        ),
        (
            native(
                "ClusterBundle",
                json!({"sources": [{"defaultCAs": {}}], "target": {"secret": key, "adoptPredecessor": true}}),
            ),
            vec![CREATE_ANYWHERE, UPDATE_ANYWHERE, DELETE_ANYWHERE],
        ),
        (native("WebhookCertificate", json!({"service": {"name": "a"}})), vec![CREATE_HERE]),
        (
            native("WebhookCertificate", json!({"service": {"name": "a"}, "adoptExisting": true})),
            vec![CREATE_HERE, UPDATE_HERE, DELETE_HERE],
        ),
        (
            native("SecretTemplate", json!({"inputResources": inputs, "template": template, "adoptExisting": true})),
            vec![CREATE_HERE, UPDATE_HERE, DELETE_HERE, ("get secrets $ID", "get every Secret")],
        ),
        (
            native("ClusterBundle", json!({"sources": [{"defaultCAs": {}}], "target": {"configMap": key}})),
            vec![CREATE_CONFIG_MAPS],
        ),
        (
            native(
                "ClusterBundle",
                json!({
                    "sources": [
                        {"configMap": source},
                        {"secret": {"namespace": "$ID", "name": "source", "key": "ca.crt"}},
                        {"clusterTrustBundle": {"name": "source"}},
                    ],
                    "target": {"configMap": key, "secret": key, "clusterTrustBundle": {}, "adoptExisting": true},
                }),
            ),
            vec![
                ("get configmaps -", "get ConfigMaps in all namespaces"),
                ("get secrets -", "get Secrets in all namespaces"),
                ("get clustertrustbundles.certificates.k8s.io -", "get ClusterTrustBundles"),
                CREATE_CONFIG_MAPS,
                CREATE_ANYWHERE,
                CREATE_TRUST_BUNDLES,
                UPDATE_CONFIG_MAPS,
                UPDATE_ANYWHERE,
                ("update clustertrustbundles.certificates.k8s.io -", "update and delete ClusterTrustBundles"),
                ("delete configmaps -", "delete ConfigMaps in all namespaces"),
                DELETE_ANYWHERE,
                ("delete clustertrustbundles.certificates.k8s.io -", "delete ClusterTrustBundles"),
            ],
        ),
        (
            native(
                "ClusterBundle",
                json!({
                    "sources": [
                        {"configMap": {"namespace": "$ID", "selector": selector}},
                        {"secret": {"namespace": "$ID", "selector": selector, "key": "ca.crt"}},
                        {"clusterTrustBundle": {"signerName": "example.com/pki"}},
                    ],
                    "target": {"configMap": key},
                }),
            ),
            vec![
                ("get configmaps -", "get ConfigMaps in all namespaces"),
                ("get secrets -", "get Secrets in all namespaces"),
                ("get clustertrustbundles.certificates.k8s.io -", "get ClusterTrustBundles"),
                ("list configmaps -", "list ConfigMaps in all namespaces"),
                ("list secrets -", "list Secrets in all namespaces"),
                ("list clustertrustbundles.certificates.k8s.io -", "list ClusterTrustBundles"),
                CREATE_CONFIG_MAPS,
            ],
        ),
        (
            native("SecretTemplate", json!({"inputResources": search, "template": template})),
            vec![CREATE_HERE, ("get secrets $ID", "get every Secret"), ("list secrets $ID", "list Secrets")],
        ),
        (
            native(
                "WebhookCertificate",
                json!({"service": {"name": "a"}, "lifetimes": {"authority": "59m", "settle": "1s", "drain": "1s"}}),
            ),
            vec![
                CREATE_HERE,
                ("patch mutatingwebhookconfigurations.admissionregistration.k8s.io -", "under an hour"),
                ("patch validatingwebhookconfigurations.admissionregistration.k8s.io -", "under an hour"),
            ],
        ),
        (
            native(
                "WebhookCertificate",
                json!({"dnsNames": ["a.$ID.svc", "*.$ID.svc.cluster.local", "a.svc.example.com"]}),
            ),
            vec![CREATE_HERE],
        ),
        (
            native("ClusterBundle", signed.clone()),
            vec![CREATE_TRUST_BUNDLES, ("attest signers.certificates.k8s.io - example.com/pki", "attest")],
        ),
        (
            native("ClusterBundle", signed),
            vec![CREATE_TRUST_BUNDLES, ("attest signers.certificates.k8s.io - example.com/*", "attest")],
        ),
        (
            spec(
                "trust.cert-manager.io/v1alpha1",
                "Bundle",
                json!({
                    "sources": [{"configMap": {"name": "a", "key": "a"}}, {"secret": {"selector": selector, "key": "a"}}],
                    "target": {"configMap": {"key": "a"}, "secret": {"key": "a"}},
                }),
            ),
            vec![
                ("get configmaps cert-manager", "get ConfigMaps in cert-manager"),
                ("get secrets cert-manager", "get Secrets in cert-manager"),
                ("list secrets cert-manager", "list Secrets in cert-manager"),
                CREATE_CONFIG_MAPS,
                CREATE_ANYWHERE,
                UPDATE_CONFIG_MAPS,
                UPDATE_ANYWHERE,
            ],
        ),
        (
            foreign_cluster_secret(json!({"valueFrom": {"secretKeyRef": source}})),
            vec![GET_SOURCE, CREATE_ANYWHERE, UPDATE_ANYWHERE],
        ),
        (foreign_cluster_secret(json!({"a": "Yg=="})), vec![CREATE_ANYWHERE, UPDATE_ANYWHERE]),
    ];
    let (generators, sharing) = ("secretgen.k14s.io/v1alpha1", "secretgen.carvel.dev/v1alpha1");
    cases.extend(
        ["Password", "RSAKey", "SSHKey", "Certificate"]
            .map(|kind| (spec(generators, kind, json!({})), vec![CREATE_HERE])),
    );
    cases.extend([
        (native("GeneratedSecret", json!({"certificate": {}})), vec![CREATE_HERE]),
        (
            native(
                "GeneratedSecret",
                json!({"certificate": {"issuer": {"secret": "source"}}, "target": {"adoptExisting": true}}),
            ),
            vec![CREATE_HERE, UPDATE_HERE, DELETE_HERE, (GET_SOURCE.0, "get its issuer's Secret")],
        ),
        (
            spec(generators, "Certificate", json!({"caRef": {"name": "source"}})),
            vec![CREATE_HERE, (GET_SOURCE.0, "its CA's Secret")],
        ),
        (spec(sharing, "SecretImport", json!({"fromNamespace": "a"})), vec![CREATE_HERE, UPDATE_HERE]),
        (
            native("GeneratedSecret", json!({"certificate": {}, "target": {"deletionPolicy": "Delete"}})),
            vec![CREATE_HERE, DELETE_HERE],
        ),
        (spec(sharing, "SecretExport", json!({"toNamespace": "a"})), vec![("get secrets $ID $ID", "that it exports")]),
    ]);
    for name in ["a.other.svc", "*.other.svc", "a.other.svc.cluster.local"] {
        let rights = vec![
            CREATE_HERE,
            ("patch mutatingwebhookconfigurations.admissionregistration.k8s.io -", "another namespace"),
            ("patch validatingwebhookconfigurations.admissionregistration.k8s.io -", "another namespace"),
        ];
        cases.push((native("WebhookCertificate", json!({"service": {"name": "a"}, "dnsNames": [name]})), rights));
    }
    for api in [KILLICK_API, "secretgen.carvel.dev/v1alpha1"] {
        let plain = spec(api, "SecretTemplate", json!({"inputResources": inputs, "template": template}));
        let mut with_account = plain.clone();
        with_account["spec"]["serviceAccountName"] = json!("reader");
        for (object, right) in [
            (plain, ("get secrets $ID", "get every Secret")),
            (with_account.clone(), ("impersonate serviceaccounts $ID reader", "impersonate")),
            (with_account, ("create serviceaccounts/token $ID reader", "request a token")),
        ] {
            cases.push((
                object,
                [CREATE_HERE, right].into_iter().chain((api != KILLICK_API).then_some(UPDATE_HERE)).collect(),
            ));
        }
    }
    cases
}

fn foreign_cluster_secret(data: Value) -> Value {
    json!({"apiVersion": "clustersecret.io/v1", "kind": "ClusterSecret", "matchNamespace": ["$ID-"], "data": data})
}

/// Users who are no ServiceAccounts, since those may all read ClusterTrustBundles. Each right is a group, so that any
/// set of rights can be put together with no further request.
struct Authors<'a> {
    s: &'a Scenario,
    granted: Vec<&'static str>,
}

impl<'a> Authors<'a> {
    fn new(s: &'a Scenario) -> Self {
        s.namespace("cert-manager");
        let groups =
            ["killick.dev", "trust.cert-manager.io", "secretgen.carvel.dev", "secretgen.k14s.io", "clustersecret.io"];
        s.grant(&s.user("$ID-author", &[]), "", json!({"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}));
        Self { s, granted: Vec::new() }
    }

    fn with(&mut self, rights: &[&'static str]) -> Api {
        let group = |right: &str| self.s.expand(&format!("$ID-{}", right.replace(' ', "_")));
        for right in rights {
            if self.granted.contains(right) {
                continue;
            }
            let words: Vec<_> = right.split(' ').collect();
            let (resource, api) = words[1].split_once('.').unwrap_or((words[1], ""));
            let rule =
                json!({"apiGroups": [api], "resources": [resource], "verbs": [words[0]], "resourceNames": words[3..]});
            self.s.grant_group(&group(right), words[2].trim_start_matches('-'), rule);
            self.granted.push(right);
        }
        self.s.user("$ID-author", &rights.iter().map(|right| group(right)).collect::<Vec<_>>())
    }
}

fn reference(object: &Value) -> String {
    format!("{}/{} $ID", object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap())
}

#[track_caller]
fn assert_refused(result: Result<Value, killick_plane::Error>, words: &str, object: &Value) {
    let refusal = result.expect_err(&format!("allowed without `{words}`: {object}")).to_string();
    assert!(refusal.contains("killick lends nobody its rights") && refusal.contains(words), "{refusal}");
}

#[test]
fn an_author_needs_each_right_that_the_object_uses_and_no_other() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::bare(&cluster);
        let mut authors = Authors::new(&s);
        for (mut object, rights) in cases() {
            object["metadata"] = json!({"name": "$ID"});
            let create = |author: Api| author.send("POST", &format!("{}?dryRun=All", reference(&object)), &object);
            let all: Vec<_> = rights.iter().map(|(right, _)| *right).collect();
            create(authors.with(&all)).unwrap();
            for (lacking, words) in rights {
                let mut rest: Vec<_> = all.iter().copied().filter(|right| *right != lacking).collect();
                // The same right in a narrower place must not do.
                rest.extend(match lacking {
                    "create secrets -" => Some("create secrets $ID"),
                    "get secrets -" | "get secrets $ID" => Some("get secrets $ID source"),
                    "get secrets $ID source" => Some("get secrets $ID other"),
                    _ => None,
                });
                assert_refused(create(authors.with(&rest)), words, &object);
            }
        }
    }
}

#[test]
fn only_an_edit_that_acts_is_checked() {
    for cluster in [Cluster::shared(), Cluster::oldest()] {
        let s = Scenario::bare(&cluster);
        let mut authors = Authors::new(&s);
        let native =
            json!({"apiVersion": KILLICK_API, "kind": "WebhookCertificate", "spec": {"service": {"name": "a"}}});
        let foreign_changes = [
            json!({"matchNamespace": null}),
            json!({"avoidNamespaces": ["a"]}),
            json!({"type": "a"}),
            json!({"data": {"b": "Yg=="}}),
            json!({"metadata": {"labels": {"a": "b"}}}),
            json!({"metadata": {"annotations": {"a": "b"}}}),
        ];
        for (mut object, changes) in [
            (
                native,
                vec![
                    json!({"spec": {"secretName": "other"}}),
                    json!({"metadata": {"annotations": {"killick.dev/rotate": "now"}}}),
                ],
            ),
            (
                json!({"apiVersion": KILLICK_API, "kind": "GeneratedSecret", "spec": {"certificate": {}}}),
                vec![
                    json!({"spec": {"rotateEvery": "1h"}}),
                    json!({"metadata": {"annotations": {"killick.dev/rotate": "now"}}}),
                ],
            ),
            (foreign_cluster_secret(json!({"a": "Yg=="})), foreign_changes.to_vec()),
        ] {
            object["metadata"] = json!({"name": "$ID"});
            s.apply(&object);
            let patch =
                |author: Api, patch: &Value| author.send("PATCH", &format!("{}?dryRun=All", reference(&object)), patch);
            let relabel = |instance: Value| json!({"metadata": {"labels": {"killick.dev/instance": instance}}});
            for change in changes.into_iter().chain([relabel(json!("other")), relabel(Value::Null)]) {
                assert_refused(patch(authors.with(&[]), &change), "create Secrets", &change);
                patch(authors.with(&[CREATE_ANYWHERE.0, UPDATE_ANYWHERE.0]), &change).unwrap();
            }
            let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": "$ID", "uid": "1"});
            let metadata = json!({"finalizers": ["example.com/a"], "ownerReferences": [owner]});
            patch(authors.with(&[]), &json!({"metadata": metadata})).unwrap();
        }
        let described = json!({"metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}}});
        authors.with(&[]).send("PATCH", "WebhookCertificate $ID/$ID", &described).unwrap();
        let status = json!({"status": {"observedGeneration": 1}});
        authors.with(&[]).send("PATCH", "WebhookCertificate $ID/$ID/status", &status).unwrap();
    }
}

#[test]
fn view_edit_and_admin_cover_the_namespaced_kinds() {
    let s = Scenario::bare(&Cluster::shared());
    for role in ["view", "edit", "admin"] {
        let user = s.account(role);
        s.kubectl(&["create", "rolebinding", role, "--clusterrole", role, "--user", &user.user]).ok();
        let may = |verb, resource| {
            s.may(&user, &json!({"verb": verb, "group": "killick.dev", "resource": resource, "namespace": "$ID"}))
        };
        for resource in ["generatedsecrets", "secrettemplates", "syncedsecrets", "webhookcertificates"] {
            eventually("the role to be aggregated", || {
                may("list", resource) && may("create", resource) == (role != "view")
            });
        }
        assert!(!may("create", "clustersecrets") && !may("create", "clusterbundles"));
        let certificate = "{apiVersion: killick.dev/v1alpha1, kind: WebhookCertificate, metadata: {name: a}, spec: {service: {name: a}}}";
        assert_eq!(user.try_apply(certificate).is_ok(), role != "view");
    }
}
