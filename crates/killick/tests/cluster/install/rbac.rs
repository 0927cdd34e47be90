//! Every right in the chart is needed.
//!
//! Each controller runs alone through the life of a copy. Every verb on every resource of its roles must then show in
//! the audit log, so that without it a request would have been refused. Rights that only admission asks for leave no
//! trace there: those are taken away, and a write must fail.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::*;

struct Life {
    /// The chart's value that switches the controller on.
    switch: &'static str,
    /// Its object, after anything else that it needs.
    manifests: &'static str,
    copies: &'static [&'static str],
    /// A change to the object that removes or replaces every copy, if the controller ever does.
    change: Option<&'static str>,
}

const SOURCE: &str = "{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {a: b}}";

const LIVES: [Life; 12] = [
    Life {
        switch: "controllers.clusterBundle",
        manifests: "
            apiVersion: killick.dev/v1alpha1
            kind: ClusterBundle
            metadata: {name: $ID}
            spec:
              sources: [{defaultCAs: {}}]
              target:
                namespaces: {names: [$ID]}
                configMap: [{key: a}]
                secret: [{key: a}]
                clusterTrustBundle: {signerName: example.com/pki}",
        copies: &["ConfigMap $ID", "Secret $ID", "ClusterTrustBundle example.com:pki:$ID"],
        change: Some("spec: {target: {name: $ID-renamed}}"),
    },
    Life {
        switch: "controllers.clusterSecret",
        manifests: "
            apiVersion: killick.dev/v1alpha1
            kind: ClusterSecret
            metadata: {name: $ID}
            spec: {source: {namespace: $ID, name: source}, target: {namespaces: {names: [$ID]}}}",
        copies: &["Secret $ID"],
        change: Some("spec: {target: {name: renamed}}"),
    },
    Life {
        switch: "controllers.syncedSecret",
        manifests: "
            apiVersion: killick.dev/v1alpha1
            kind: SyncedSecret
            metadata: {name: $ID}
            spec: {source: {name: source}, target: {namespaces: {names: [$ID]}}}",
        copies: &["Secret $ID"],
        change: Some("spec: {target: {name: renamed}}"),
    },
    Life {
        switch: "controllers.clusterConfigMap",
        manifests: "
            apiVersion: killick.dev/v1alpha1
            kind: ClusterConfigMap
            metadata: {name: $ID}
            spec: {source: {namespace: $ID, name: source}, target: {namespaces: {names: [$ID]}}}",
        copies: &["ConfigMap $ID"],
        change: Some("spec: {target: {name: renamed}}"),
    },
    Life {
        switch: "controllers.syncedConfigMap",
        manifests: "
            apiVersion: killick.dev/v1alpha1
            kind: SyncedConfigMap
            metadata: {name: $ID}
            spec: {source: {name: source}, target: {namespaces: {names: [$ID]}}}",
        copies: &["ConfigMap $ID"],
        change: Some("spec: {target: {name: renamed}}"),
    },
    Life {
        switch: "controllers.syncedBundle",
        manifests: "
            apiVersion: killick.dev/v1alpha1
            kind: SyncedBundle
            metadata: {name: $ID}
            spec:
              sources: [{defaultCAs: {}}, {clusterTrustBundle: {name: absent}, optional: true}]
              target: {configMap: [{key: a}], secret: [{key: a}]}",
        copies: &["ConfigMap $ID", "Secret $ID"],
        change: Some("spec: {target: {name: renamed}}"),
    },
    Life {
        switch: "controllers.secretTemplate",
        manifests: "
            apiVersion: killick.dev/v1alpha1
            kind: SecretTemplate
            metadata: {name: $ID}
            spec:
              serviceAccountName: reader
              inputResources: [{name: source, ref: {apiVersion: v1, kind: Secret, name: source}}]
              template: {data: {a: $(.source.data.a)}}",
        copies: &["Secret $ID"],
        change: Some("spec: {template: {type: example.com/other}}"),
    },
    Life {
        switch: "controllers.generatedSecret",
        manifests: "
            apiVersion: killick.dev/v1alpha1
            kind: GeneratedSecret
            metadata: {name: $ID}
            spec: {certificate: {}, target: {deletionPolicy: Delete}}",
        copies: &["Secret $ID"],
        change: None,
    },
    Life {
        switch: "compat.trustManager",
        manifests: "
            apiVersion: trust.cert-manager.io/v1alpha1
            kind: Bundle
            metadata: {name: $ID}
            spec:
              sources: [{useDefaultCAs: true}]
              target: {configMap: {key: a}, secret: {key: a}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}}}",
        copies: &["ConfigMap $ID", "Secret $ID"],
        change: Some("spec: {target: {namespaceSelector: {matchLabels: {absent: label}}}}"),
    },
    Life {
        switch: "compat.secretgen",
        manifests: "
            {apiVersion: secretgen.k14s.io/v1alpha1, kind: Password, metadata: {name: password}}
            ---
            {apiVersion: secretgen.k14s.io/v1alpha1, kind: RSAKey, metadata: {name: rsa}}
            ---
            {apiVersion: secretgen.k14s.io/v1alpha1, kind: SSHKey, metadata: {name: ssh}}
            ---
            {apiVersion: secretgen.k14s.io/v1alpha1, kind: Certificate, metadata: {name: ca}, spec: {isCA: true}}
            ---
            {apiVersion: secretgen.carvel.dev/v1alpha1, kind: SecretExport, metadata: {name: source}, spec: {toNamespace: '*'}}
            ---
            {apiVersion: secretgen.carvel.dev/v1alpha1, kind: SecretImport, metadata: {name: source, namespace: default}, spec: {fromNamespace: $ID}}
            ---
            apiVersion: secretgen.carvel.dev/v1alpha1
            kind: SecretTemplate
            metadata: {name: $ID}
            spec:
              serviceAccountName: reader
              inputResources: [{name: source, ref: {apiVersion: v1, kind: Secret, name: source}}]
              template: {data: {a: $(.source.data.a)}}",
        copies: &["Secret default/source", "Secret $ID"],
        change: Some("spec: {template: {type: example.com/other}}"),
    },
    Life {
        switch: "compat.clusterSecret",
        manifests: "{apiVersion: clustersecret.io/v1, kind: ClusterSecret, metadata: {name: $ID}, matchNamespace: [$ID], data: {a: Yg==}}",
        copies: &["Secret $ID"],
        change: Some("matchNamespace: []"),
    },
    // Last, since its APIService has no backend.
    Life {
        switch: "controllers.webhookCertificate",
        manifests: "
            apiVersion: admissionregistration.k8s.io/v1
            kind: MutatingWebhookConfiguration
            metadata: {name: $ID, annotations: {killick.dev/inject-ca-from: $ID/$ID}}
            webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: $ID, name: a}}}]
            ---
            apiVersion: admissionregistration.k8s.io/v1
            kind: ValidatingWebhookConfiguration
            metadata: {name: $ID, annotations: {killick.dev/inject-ca-from: $ID/$ID}}
            webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: $ID, name: a}}}]
            ---
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: things.$ID.example.com, annotations: {killick.dev/inject-ca-from: $ID/$ID}}
            spec:
              group: $ID.example.com
              scope: Namespaced
              names: {plural: things, kind: Thing}
              versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
              conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: $ID, name: a}}}}
            ---
            apiVersion: apiregistration.k8s.io/v1
            kind: APIService
            metadata: {name: v1.$ID.example.org, annotations: {killick.dev/inject-ca-from: $ID/$ID}}
            spec: {group: $ID.example.org, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: $ID, name: a}}
            ---
            {apiVersion: killick.dev/v1alpha1, kind: WebhookCertificate, metadata: {name: $ID}, spec: {service: {name: a}, deletionPolicy: Delete}}",
        copies: &["Secret $ID"],
        change: None,
    },
];

#[test]
fn every_right_is_used() {
    let cluster = Cluster::start(|_| {});
    for life in &LIVES {
        println!("{}", life.switch);
        live(&Scenario::bare(&cluster), life);
    }
}

fn live(s: &Scenario, life: &Life) {
    let mut values = json!({"signers": ["example.com/pki"]});
    for Life { switch, .. } in &LIVES {
        let (group, name) = switch.split_once('.').unwrap();
        values[group][name] = json!(*switch == life.switch);
    }
    let mut roles = s.install(values);
    // The readers of the Lease are users, and not the operator.
    roles.retain(|it| it["rules"].is_array() && !it["metadata"]["name"].to_string().contains("lease-readers"));
    s.grant(&s.account("reader"), "$ID", "{apiGroups: [''], resources: [secrets], verbs: [get]}");
    s.apply(SOURCE);
    s.put("ConfigMap source", json!({"data": {"a": "b"}}));
    let _operator = s.start();
    let object = s.apply(life.manifests);
    let owner = format!("{}/{} $ID", object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
    let plural = format!("{}s/", object["kind"].as_str().unwrap().to_lowercase());
    let is_owned = |copy: &Value| copy["metadata"]["ownerReferences"].is_array();
    let wait_for_copies = || life.copies.iter().for_each(|copy| drop(s.wait_until(copy, is_owned)));
    let disown = |copy: &str| drop(s.patch(copy, json!({"metadata": {"ownerReferences": null}})));
    wait_for_copies();

    let mut granted = BTreeSet::new();
    for role in &roles {
        for (index, rule) in role["rules"].as_array().unwrap().iter().enumerate() {
            let names = |field: &str| serde_json::from_value::<Vec<String>>(rule[field].clone()).unwrap();
            let [group] = names("apiGroups").try_into().unwrap();
            for resource in names("resources") {
                for verb in names("verbs") {
                    let copy = life.copies.last().unwrap();
                    if resource.ends_with("/finalizers") && !resource.starts_with(&plural) {
                        // A further kind of the same tool. Its Secret was made with that very right.
                        let is_of_it = |it: &Value| {
                            let kind = it["metadata"]["ownerReferences"][0]["kind"].as_str().unwrap_or_default();
                            resource == format!("{}s/finalizers", kind.to_lowercase())
                                && it["metadata"]["ownerReferences"][0]["blockOwnerDeletion"] == true
                        };
                        eventually(&resource, || s.list("Secret").iter().any(is_of_it));
                    } else if resource.ends_with("/finalizers") || resource == "signers" {
                        assert_a_write_fails_without(s, role, index, &verb, &|| s.delete(copy));
                    } else if verb == "delete" && life.change.is_none() {
                        // Setting an ownerReference on an existing object needs the right to delete it.
                        assert_a_write_fails_without(s, role, index, &verb, &|| disown(copy));
                    } else {
                        granted.insert(format!("{verb} {resource}.{group}"));
                        continue;
                    }
                    wait_for_copies();
                }
            }
        }
    }

    life.copies.iter().for_each(|copy| disown(copy));
    wait_for_copies();
    if life.switch == "compat.trustManager" {
        // A copy in which someone else keeps a key is given up by an update.
        life.copies.iter().for_each(|copy| drop(s.patch(copy, json!({"data": {"theirs": "YQ=="}}))));
        s.namespace("$ID-a");
        let terms = json!([{"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["$ID", "$ID-a"]}]);
        let selector = json!({"matchLabels": null, "matchExpressions": terms});
        s.patch(&owner, json!({"spec": {"target": {"namespaceSelector": selector}}}));
        s.wait_exists("ConfigMap $ID-a/$ID");
        s.wait_exists("Secret $ID-a/$ID");
    }
    if let Some(change) = life.change {
        s.patch(&owner, change.objects().remove(0));
    }
    if life.switch == "compat.clusterSecret" {
        // The first removal creates the record of removals, and a second one updates it.
        s.wait_exists(&format!("ConfigMap killick-removals-{}", object["metadata"]["uid"].as_str().unwrap()));
        s.patch(&owner, json!({"matchNamespace": ["$ID"]}));
        wait_for_copies();
        s.patch(&owner, json!({"matchNamespace": []}));
    }
    eventually(&format!("{} to use all its rights", life.switch), || {
        let requests = s.operator().requests();
        let allowed = requests.iter().filter(|request| request.code != 403);
        // An apply that creates needs that verb too.
        let verb = |request: &Request| if request.code == 201 { "create".to_owned() } else { request.verb.clone() };
        let used = allowed.map(|request| format!("{} {}.{}", verb(request), request.resource, request.group)).collect();
        let unused: Vec<_> = granted.difference(&used).collect();
        if unused.is_empty() { Ok(()) } else { Err(format!("unused: {unused:?}")) }
    });
}

/// Takes one verb of a rule away while `provoke` has the operator write.
fn assert_a_write_fails_without(s: &Scenario, role: &Value, index: usize, verb: &str, provoke: &dyn Fn()) {
    let rule = &role["rules"][index];
    let right = json!({
        "verb": verb,
        "group": rule["apiGroups"][0],
        "resource": rule["resources"][0],
        "name": rule["resourceNames"][0],
    });
    let mut without = role.clone();
    let verbs = without["rules"][index]["verbs"].as_array_mut().unwrap();
    // A rule must have a verb, so this one stays as one that means nothing.
    *verbs.iter_mut().find(|given| *given == verb).unwrap() = json!("none");
    s.apply(without);
    eventually("the right to go", || !s.may(&s.operator(), &right));
    let before = s.operator().writes().len();
    provoke();
    eventually(&format!("a refusal for want of {right}"), || {
        s.operator().writes()[before..].iter().any(|write| write.code == 403)
    });
    s.apply(role);
}
