//! The promises that one owner can show, for every kind that delivers copies.

use std::time::Duration;

use killick_api::dialect::{Dialect, reflector, replicator};
use killick_api::kinds::OwnerKind;
use serde_json::{Value, json};

use crate::fixtures::{names, root, uid};
use crate::harness::*;

/// One owner, named `$ID`, that delivers the key `ca.crt` of its source to copies named `$ID`.
struct Rig {
    s: Scenario,
    kind: OwnerKind,
    /// The kind of the source and the copies.
    data: &'static str,
}

macro_rules! table {
    ($($test:ident: $kind:ident, $data:literal;)*) => {
        $(#[test]
        fn $test() {
            keeps_the_promises(OwnerKind::$kind, $data);
        })*

        /// Certificates and generated values are not made by delivery, and have tests of their own. An export has no Secret.
        #[test]
        fn the_table_has_every_kind() {
            let listed = [$(OwnerKind::$kind,)* OwnerKind::WebhookCertificate, OwnerKind::SecretExport, OwnerKind::GeneratedSecret];
            let is_generator = |kind| OwnerKind::GeneratedSecret.predecessors().contains(&kind);
            assert_eq!(OwnerKind::all().find(|kind| !listed.contains(kind) && !is_generator(*kind)), None);
        }
    };
}

table! {
    cluster_secret: ClusterSecret, "Secret";
    synced_secret: SyncedSecret, "Secret";
    cluster_config_map: ClusterConfigMap, "ConfigMap";
    synced_config_map: SyncedConfigMap, "ConfigMap";
    cluster_bundle: ClusterBundle, "ConfigMap";
    synced_bundle: SyncedBundle, "Secret";
    secret_template: SecretTemplate, "Secret";
    trust_manager: TrustManagerBundle, "ConfigMap";
    secretgen: SecretgenTemplate, "Secret";
    secret_import: SecretImport, "Secret";
    cluster_secret_io: ClusterSecretIo, "Secret";
    reflected_secret: ReflectedSecret, "Secret";
    reflected_config_map: ReflectedConfigMap, "ConfigMap";
    replicated_secret: ReplicatedSecret, "Secret";
    replicated_config_map: ReplicatedConfigMap, "ConfigMap";
}

impl Rig {
    /// The source of an annotated kind is its owner.
    fn source(&self) -> String {
        if self.kind == OwnerKind::SecretImport {
            return "Secret $ID-a/$ID".into();
        }
        format!("{} {}", self.data, if self.kind.dialect().is_some() { "$ID" } else { "source" })
    }

    fn set(&self, object: &str, value: &str) -> Value {
        let fields = json!({if self.data == "Secret" { "stringData" } else { "data" }: {"ca.crt": value}});
        if self.s.get(object).is_some() { self.s.patch(object, fields) } else { self.s.put(object, fields) }
    }

    /// Returns its reference.
    fn apply_owner(&self) -> String {
        let (row, field) = (self.kind.row(), if self.data == "Secret" { "secret" } else { "configMap" });
        let mut source = json!({"namespace": (!row.namespaced).then_some("$ID"), "name": "source"});
        let namespaces = json!({"names": ["$ID-*"]});
        let mut owner = match self.kind {
            OwnerKind::TrustManagerBundle => json!({"spec": {
                "sources": [{field: {"name": "source", "key": "ca.crt"}}],
                "target": {field: {"key": "ca.crt"}, "namespaceSelector": {"matchLabels": {"of": "$ID"}}},
            }}),
            OwnerKind::SecretImport => {
                // With no instance label it is not served, and so has no metric. It still counts.
                let metadata = json!({"name": "$ID", "namespace": "$ID-a", "labels": {"killick.dev/instance": null}});
                self.s.apply(json!({"apiVersion": row.api_version, "kind": "SecretExport", "metadata": metadata, "spec": {"toNamespace": "$ID"}}));
                json!({"spec": {"fromNamespace": "$ID-a"}})
            }
            OwnerKind::ClusterSecretIo => {
                json!({"matchNamespace": ["$ID-"], "data": {"valueFrom": {"secretKeyRef": source}}})
            }
            kind if let Some(dialect) = kind.dialect() => {
                let annotations = match dialect {
                    Dialect::Reflector => {
                        json!({reflector::ALLOWED: "true", reflector::AUTO_ENABLED: "true", reflector::AUTO_NAMESPACES: "$ID-.*"})
                    }
                    Dialect::Replicator => json!({replicator::TO: "$ID-.*"}),
                };
                self.s.patch(
                    &self.source(),
                    json!({"metadata": {"labels": {"killick.dev/instance": "$ID"}, "annotations": annotations}}),
                );
                return self.source();
            }
            kind if kind.is_bundle() => {
                source["key"] = json!("ca.crt");
                json!({"spec": {"sources": [{field: source}], "target": {"namespaces": namespaces, field: [{"key": "ca.crt"}]}}})
            }
            _ if row.fans_out => json!({"spec": {"source": source, "target": {"namespaces": namespaces}}}),
            _ => json!({"spec": {
                "inputResources": [{"name": "it", "ref": {"apiVersion": "v1", "kind": "Secret", "name": "source"}}],
                "template": {"data": {"ca.crt": r"$(.it.data.ca\.crt)"}},
            }}),
        };
        (owner["apiVersion"], owner["kind"], owner["metadata"]) =
            (json!(row.api_version), json!(row.name), json!({"name": "$ID"}));
        self.s.apply(killick_api::without_nulls(owner));
        format!("{}/{} $ID", row.api_version, row.name)
    }

    fn namespace(&self, name: &str) {
        self.s.namespace_with(
            name,
            json!({"labels": {"of": "$ID"}, "annotations": {"killick.dev/accept-from": "$ID/*/*"}}),
        );
    }

    #[track_caller]
    fn wait_root(&self, copy: &str, name: &str) -> Value {
        self.s.wait_until(copy, |it| names(&text(it, "ca.crt")) == [name])
    }
}

#[track_caller]
fn wait_ready_metric(operator: &Operator, value: &str) {
    let is_it = |line: &str| line.starts_with("killick_object_ready{") && line.ends_with(value);
    eventually("the metric", || operator.http("/metrics").1.lines().any(is_it));
}

fn keeps_the_promises(kind: OwnerKind, data: &'static str) {
    let (group, switch) = kind.row().switch.split_once('.').unwrap();
    let mut values = json!({"compat": {"trustNamespace": "$ID", "pushFrom": ["$ID"]}});
    values[group][switch] = json!(true);
    let rig = Rig { s: Scenario::with(values), kind, data };
    let (s, fans_out) = (&rig.s, kind.row().fans_out);
    let mut operator = s.start();
    rig.namespace("$ID-a");
    let copy = &format!("{data} {}/$ID", if fans_out { "$ID-a" } else { "$ID" });

    // 1: someone else's object stays, and the copy appears once that is gone.
    let theirs = rig.set(copy, "theirs");
    rig.set(&rig.source(), &root("A"));
    let owner = rig.apply_owner();
    eventually("the conflict", || {
        s.events("$ID").iter().any(|it| it["type"] == "Warning" && it["note"].to_string().contains("not killick's"))
    });
    assert_eq!(s.object(copy), theirs);
    s.delete(copy);
    rig.wait_root(copy, "A");
    // 10: the change is recorded.
    s.wait_note("$ID", "Delivered", "ca.crt");

    // 5: drift is repaired, also after downtime.
    rig.set(copy, "edited");
    rig.wait_root(copy, "A");
    s.delete(copy);
    rig.wait_root(copy, "A");
    operator.stop();
    rig.set(copy, "edited");
    let mut operator = s.start();
    let before = rig.wait_root(copy, "A");

    // 7: an immutable copy is replaced.
    s.patch(copy, json!({"immutable": true}));
    rig.set(&rig.source(), &root("B"));
    assert_ne!(uid(&rig.wait_root(copy, "B")), uid(&before));

    if fans_out {
        // 4: a target that fails delays no other.
        rig.namespace("$ID-0");
        let refused = &format!("{data} $ID-0/$ID");
        rig.wait_root(refused, "B");
        s.patch(refused, json!({"immutable": true, "metadata": {"finalizers": ["example.com/hold"]}}));
        rig.set(&rig.source(), &root("C"));
        rig.wait_root(copy, "C");
        wait_ready_metric(&operator, " 0");
        s.patch(refused, json!({"metadata": {"finalizers": null}}));
        rig.wait_root(refused, "C");
    }

    // 6: a restart writes nothing.
    wait_ready_metric(&operator, " 1");
    if kind.is_bundle() && !kind.row().namespaced {
        // Until the Lease has a digest, `why` has nothing to compare another tool's bundle with.
        s.wait_until("Lease killick-$ID", |lease| lease.to_string().contains("digest"));
    }
    let why = ["why", &format!("{data}/$ID"), "-n", if fans_out { "$ID-a" } else { "$ID" }];
    eventually("the status", || Some(s.killick(&why)).filter(|it| it.code != 0).map_or(Ok(()), |it| Err(it.stdout)));
    operator.stop();
    let writes = || s.operator().settled_requests().into_iter().filter(Request::is_write).collect::<Vec<_>>();
    let before = writes();
    let operator = s.start();
    wait_ready_metric(&operator, " 1");
    consistently("nothing is written", Duration::from_secs(1), || writes().len() == before.len());

    // 2: a source that gives nothing costs no copy.
    let kept = s.object(copy);
    if kind.dialect().is_some() {
        rig.set(&rig.source(), "");
    } else {
        s.delete(&rig.source());
    }
    wait_ready_metric(&operator, " 0");
    assert_eq!(s.object(copy)["data"], kept["data"]);

    // 3: the copy goes with its owner.
    s.delete(&owner);
    s.wait_gone(copy);
}
