//! Random edits to specs, sources and namespaces. What `killick diff` predicts must be what the operator then does.
//!
//! `KILLICK_DIFF_SEEDS=1,2,3` runs other seeds. No two owners ever want one free place, since either could get it.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::*;
use fastrand::Rng;
use killick_api::kinds::OwnerKind;
use serde_json::{Value, json};

use super::{diff, native, owner};
use crate::fixtures::root;
use crate::harness::*;

const EDITS: usize = 90;
const TENANTS: [&str; 5] = ["$ID-a", "$ID-b", "$ID-c", "$ID-d", "$ID-e"];
/// How many kinds of edit [`Author::edit`] has. The first [`NAMESPACES`] are of namespaces.
const SUBJECTS: usize = 19;
const NAMESPACES: usize = TENANTS.len();
/// The kinds that no edit here makes. None makes an annotated source either.
const NOT_EDITED: [&str; 11] = [
    "WebhookCertificate",
    "GeneratedSecret",
    "Password",
    "RSAKey",
    "SSHKey",
    "Certificate",
    "SecretExport",
    "SecretImport",
    "ClusterConfigMap",
    "SyncedConfigMap",
    "SyncedBundle",
];

/// For each object, its action and the keys that change.
type Changes = BTreeMap<String, (String, BTreeSet<String>)>;

struct Author {
    random: Rng,
    roots: [String; 3],
}

impl Author {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn sometimes(&mut self, value: Value) -> Value {
        if self.random.u8(..5) == 0 { value } else { Value::Null }
    }

    fn namespaces(&mut self) -> Value {
        let exclude = self.pick(&TENANTS);
        self.pick(&[
            json!({"names": ["$ID-*"]}),
            json!({"names": ["$ID-*"], "exclude": [exclude]}),
            json!({"names": ["$ID-a"]}),
            on("red"),
            on("blue"),
        ])
    }

    fn pem(&mut self) -> String {
        let chosen = self.random.usize(1..8);
        (0..3).filter(|bit| chosen & (1 << bit) != 0).map(|bit| self.roots[bit].as_str()).collect()
    }

    /// A spec with the fields that the kinds which fan out share.
    fn fanning(&mut self, mut spec: Value, names: &[&str], namespaces: Value) -> Value {
        let labels = json!({"labels": {"a": self.pick(&["1", "2"])}});
        let target = &mut spec["target"];
        (target["name"], target["namespaces"]) = (json!(self.pick(names)), namespaces);
        target["metadata"] = self.sometimes(labels);
        target["deletionPolicy"] = self.sometimes(json!("Retain"));
        target["onConflict"] = self.sometimes(json!("Skip"));
        target["removalLimit"] = self.pick(&[Value::Null, json!("100%"), json!(0)]);
        spec["suspend"] = self.sometimes(json!(true));
        killick_api::without_nulls(spec)
    }

    fn edit(&mut self, subject: usize) -> Value {
        let plain = |kind: &str, namespace: &str, name: &str, data: Value| json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": namespace, "name": name}, "data": data});
        let input = |name: &str| json!([{"name": "in", "ref": {"apiVersion": "v1", "kind": "Secret", "name": name}}]);
        let source = self.pick(&["first", "second", "built"]);
        match subject.checked_sub(NAMESPACES) {
            None => {
                let (labels, sender) = (
                    json!({"colour": self.pick(&["red", "blue", "red", "blue", "none"])}),
                    self.pick(&["$ID", "$ID", "nobody"]),
                );
                let metadata = json!({"name": TENANTS[subject], "labels": labels, "annotations": {"killick.dev/accept-from": sender}});
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
            }
            Some(number @ 0..=1) => {
                let [token, other] = [(); 2].map(|()| BASE64_STANDARD.encode(self.pick(&["a", "b", "c"])));
                let data = killick_api::without_nulls(json!({"token": token, "other": self.sometimes(json!(other))}));
                plain("Secret", "$ID", ["first", "second"][number], data)
            }
            Some(2) => plain("ConfigMap", "$ID", "roots", json!({"ca.pem": self.pem()})),
            // A tenant's own Secret, in the way of a copy.
            Some(3) => plain(
                "Secret",
                self.pick(&TENANTS),
                self.pick(&["x", "x", "x", "synced", "inline"]),
                json!({"own": "YQ=="}),
            ),
            Some(4) => {
                let template = json!({"metadata": {"name": self.pick(&["built", "built", "other"])}, "data": {"token": "$(.in.data.token)"}});
                let mut spec = json!({"inputResources": input(self.pick(&["first", "second"])), "suspend": self.sometimes(json!(true))});
                match self.random.bool() {
                    true => spec["template"] = template,
                    false => {
                        spec["ytt"] = json!(
                            "#@ load(\"@ytt:data\", \"data\")\ndata:\n  token: #@ data.values[\"in\"].data.token\n  other: YQ=="
                        );
                    }
                }
                native("SecretTemplate", "built", killick_api::without_nulls(spec))
            }
            Some(number @ 5..=6) => {
                let (colour, adopts) = (["red", "blue"][number - 5], self.random.bool());
                let keys = self.sometimes(json!(["token"]));
                let spec = json!({"source": {"namespace": "$ID", "name": source, "keys": keys}, "target": {"adoptExisting": adopts}});
                native("ClusterSecret", colour, self.fanning(spec, &["x", "x", "x", "x", colour], on(colour)))
            }
            Some(7) => {
                let (spec, namespaces) = (
                    json!({"source": {"name": source}, "target": {"type": self.sometimes(json!("example.com/a"))}}),
                    self.namespaces(),
                );
                native("SyncedSecret", "synced", self.fanning(spec, &["synced", "synced", "renamed"], namespaces))
            }
            Some(8) => {
                let dropped =
                    killick_pki::read(self.pick(&self.roots.clone()).as_bytes()).unwrap().certificates[0].fingerprint();
                let spec = json!({
                    "sources": [{"configMap": {"namespace": "$ID", "name": "roots"}}],
                    "keepRemovedFor": self.sometimes(json!("1h")), "drop": self.sometimes(json!({"fingerprints": [dropped]})),
                    "target": {
                        "configMap": [{"key": self.pick(&["ca.pem", "ca.jks"])}], "secret": self.sometimes(json!([{"key": "ca.p12"}])),
                        "clusterTrustBundle": self.pick(&[json!({}), Value::Null]),
                    },
                });
                let namespaces = self.namespaces();
                native("ClusterBundle", "bundle", self.fanning(spec, &["bundle", "bundle", "trust"], namespaces))
            }
            Some(9) => {
                let sources = self.pick(&[
                    json!([{"configMap": {"name": "roots", "key": "ca.pem"}}]),
                    json!([{"inLine": self.roots[0]}]),
                ]);
                let selector = json!({"matchLabels": {"colour": self.pick(&["red", "blue"])}});
                let target = json!({"configMap": {"key": self.pick(&["a", "b"])}, "namespaceSelector": selector});
                owner(
                    "trust.cert-manager.io/v1alpha1",
                    "Bundle",
                    "theirs",
                    json!({"spec": {"sources": sources, "target": target}}),
                )
            }
            Some(10) => {
                let template = json!({"data": {self.pick(&["a", "b"]): "$(.in.data.token)"}});
                let spec = json!({"inputResources": input(source), "template": template});
                owner("secretgen.carvel.dev/v1alpha1", "SecretTemplate", "generated", json!({"spec": spec}))
            }
            Some(11) => {
                let from = json!({"valueFrom": {"secretKeyRef": {"namespace": "$ID", "name": source}}});
                let fields = json!({"matchNamespace": [self.pick(&["$ID-.*", "$ID-[ab]", "$ID-c"])], "data": self.pick(&[from, json!({"a": "YQ=="})])});
                owner("clustersecret.io/v1", "ClusterSecret", "inline", fields)
            }
            // A copy of a copy.
            Some(12) => {
                let (spec, namespaces) =
                    (json!({"source": {"namespace": "$ID-a", "name": "renamed"}}), self.namespaces());
                native("ClusterSecret", "again", self.fanning(spec, &["again"], namespaces))
            }
            Some(_) => {
                let template = json!({"stringData": {"a": self.pick(&["1", "2"])}, "metadata": {"labels": {"a": self.pick(&["1", "2"])}}});
                native("SecretTemplate", "fixed", json!({"template": template}))
            }
        }
    }
}

fn on(colour: &str) -> Value {
    json!({"selector": {"matchLabels": {"colour": colour}}})
}

fn place(kind: &str, namespace: &Value, name: &Value) -> String {
    format!("{kind} {}/{}", namespace.as_str().unwrap_or_default(), name.as_str().unwrap())
}

/// Every object that could be a copy.
fn objects(s: &Scenario) -> BTreeMap<String, Value> {
    let of_kind = |kind: &'static str| {
        let all = s.list(&format!("{kind}?labelSelector=!killick.dev/record,!killick.dev/removals")).into_iter();
        all.map(move |it| (place(kind, &it["metadata"]["namespace"], &it["metadata"]["name"]), it))
    };
    let all = ["Secret", "ConfigMap", "ClusterTrustBundle"].into_iter().flat_map(of_kind);
    all.filter(|(place, _)| !place.contains(" kube-")).collect()
}

fn observed(before: &BTreeMap<String, Value>, after: &BTreeMap<String, Value>) -> Changes {
    let entries = |object: Option<&Value>| -> BTreeMap<String, Value> {
        let maps = object
            .into_iter()
            .flat_map(|it| ["data", "binaryData", "spec"].map(|field| it[field].as_object().cloned()));
        maps.flatten().flatten().collect()
    };
    let owner = |it: &Value| it["metadata"]["annotations"]["killick.dev/owner"].clone();
    let change = |place: &String| {
        let (old, new) = (before.get(place), after.get(place));
        let action = match (old, new) {
            (None, _) => "create",
            (_, None) => "remove",
            (Some(old), Some(new)) if owner(old) != owner(new) => "adopt",
            (Some(old), Some(new)) => Some("update").filter(|_| old != new)?,
        };
        let (old, new) = (entries(old), entries(new));
        let keys = old.keys().chain(new.keys()).filter(|key| action != "remove" && old.get(*key) != new.get(*key));
        Some((place.clone(), (action.to_owned(), keys.cloned().collect())))
    };
    before.keys().chain(after.keys()).filter_map(change).collect()
}

/// The entries of a diff's list that the operator is going to act on.
fn due<'a>(report: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> {
    report[list].as_array().unwrap().iter().filter(|it| it["action"] != "conflict" && it["suspended"].is_null())
}

fn predicted(report: &Value) -> Changes {
    let change = |it: &Value| {
        let keys =
            serde_json::from_value(it["keys"].clone()).ok().filter(|_| it["action"] != "remove").unwrap_or_default();
        (
            place(it["kind"].as_str().unwrap(), &it["namespace"], &it["name"]),
            (it["action"].as_str().unwrap().to_owned(), keys),
        )
    };
    due(report, "changes").map(change).collect()
}

/// Approves each hold, until nothing is pending. Returns the owners that were held.
fn settle(s: &Scenario) -> BTreeSet<String> {
    let mut approved = BTreeSet::new();
    eventually("a second diff to be empty", || {
        let report = diff(s, &[], &["-o", "json"]).json();
        let held: BTreeSet<_> =
            due(&report, "changes").filter(|it| it["held"] == true).map(|it| it["owner"].as_str().unwrap()).collect();
        for owner in held {
            let (kind, name) = owner.split_once(' ').unwrap();
            let named = format!("{kind}/{}", name.rsplit('/').next().unwrap());
            approved.extend((s.killick(&["approve", &named, "--yes"]).code == 0).then(|| owner.to_owned()));
        }
        let status = s.killick(&["status", "-o", "json"]).json();
        let is_busy = status["items"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["reason"] == "Pending" || it["reason"] == "Delivering");
        let is_done = !is_busy && due(&report, "changes").chain(due(&report, "certificates")).next().is_none();
        is_done.then_some(()).ok_or(format!("{report}\n{status}"))
    });
    approved
}

fn play(cluster: &Cluster, seed: u64, seen: &mut BTreeMap<String, usize>) {
    let compat = json!({"trustManager": true, "secretgen": true, "clusterSecret": true, "trustNamespace": "$ID"});
    let s = Scenario::on(cluster, json!({"compat": compat, "removalLimit": 2}));
    let _operator = s.start();
    let mut author = Author { random: Rng::with_seed(seed), roots: ["x", "y", "z"].map(root) };
    let mut before = objects(&s);
    for step in 0..EDITS {
        // First each subject once, so that there is something to change.
        let subject = if step < SUBJECTS { step } else { author.random.usize(..SUBJECTS) };
        let manifest = author.edit(subject);
        let (kind, metadata) = (manifest["kind"].as_str().unwrap(), &manifest["metadata"]);
        let edited = s.expand(&place(kind, &metadata["namespace"], &metadata["name"]));
        if before.get(&edited).is_some_and(|it| it["metadata"]["labels"]["killick.dev/managed"].is_string()) {
            continue;
        }
        let deletes = step >= SUBJECTS && subject >= NAMESPACES && author.random.u8(..7) == 0;
        let output = diff(&s, &[&manifest], if deletes { &["-o", "json", "--delete"] } else { &["-o", "json"] });
        let context = format!("seed {seed}, step {step}, deletes: {deletes}, {manifest}\n{}", output.stderr);
        assert!(output.code < 2, "{context}");
        let (report, expected) = (output.json(), predicted(&output.json()));

        let command: &[&str] = if deletes { &["delete", "--ignore-not-found"] } else { &["apply"] };
        let result = s.kubectl(&[command, &["-f", "edit.json"]].concat());
        // A suspended owner's change to Retain has not taken effect.
        if result.stderr.contains("has not taken effect") {
            continue;
        }
        result.ok();
        if kind == "Secret" || kind == "ConfigMap" {
            // The edit itself is not killick's doing.
            before.remove(&edited);
            let own = json!({"metadata": {}, "data": manifest["data"]});
            before.extend((!deletes).then(|| (edited.clone(), own)));
        }
        let approved = settle(&s);
        before = eventually(&context, || {
            let after = objects(&s);
            let mut last = observed(&before, &after);
            last.retain(|place, (action, _)| *place != edited || action != "update");
            // A key that the template has not spelt in its last two versions is not named.
            for (place, (_, keys)) in expected.iter().filter(|(_, (_, keys))| keys.contains("(not in the template)")) {
                last.get_mut(place).into_iter().for_each(|change| change.1.clone_from(keys));
            }
            (last == expected).then_some(after).ok_or(format!("predicted {expected:?}\nobserved {last:?}"))
        });
        for change in due(&report, "changes") {
            assert!(
                change["held"].is_null() || approved.contains(change["owner"].as_str().unwrap()),
                "not held: {context}"
            );
            let owner_kind = change["owner"].as_str().unwrap().split(' ').next().unwrap();
            let cases =
                [owner_kind, change["action"].as_str().unwrap(), if change["held"] == true { "held" } else { "" }];
            cases.into_iter().for_each(|case| *seen.entry(case.to_owned()).or_default() += 1);
        }
    }
}

#[test]
fn what_diff_predicts_is_what_the_operator_does() {
    let mut seen = BTreeMap::new();
    for seed in std::env::var("KILLICK_DIFF_SEEDS").unwrap_or("14".into()).split(',') {
        play(&Cluster::start(|_| {}), seed.parse().unwrap(), &mut seen);
    }
    println!("{seen:?}");
    let is_edited = |kind: &OwnerKind| kind.dialect().is_none() && !NOT_EDITED.contains(&kind.row().name);
    let kinds = OwnerKind::all().filter(is_edited).map(OwnerKind::marked);
    for case in kinds.chain(["create", "update", "adopt", "remove", "held"].map(String::from)) {
        assert!(seen.contains_key(&case), "no edit led to {case}: {seen:?}");
    }
}
