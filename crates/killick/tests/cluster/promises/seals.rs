//! A new leader reads only those copies of a large bundle that may have changed, and still repairs them.

use serde_json::{Value, json};

use crate::harness::*;

const COPIES: usize = 24;

/// The names of the namespaces in which `requests` read the copy, and whether any listed it with its data.
fn reads(requests: &[Request], name: &str) -> (Vec<String>, bool) {
    let of_copies = || requests.iter().filter(|it| it.resource == "configmaps");
    let read = of_copies().filter(|it| it.verb == "get" && it.name == name).map(|it| it.namespace.clone());
    let is_whole = |it: &&Request| it.uri.split('&').any(|part| part == "limit=50");
    let is_listed =
        of_copies().filter(is_whole).any(|it| it.uri.contains("%20in%20") && !it.uri.contains("fieldSelector"));
    (read.collect(), is_listed)
}

fn spares_what_is_unchanged(owner: &str, spec: &Value) {
    let s = Scenario::with(json!({"compat": {"trustManager": true, "trustNamespace": "$ID"}}));
    (0..COPIES).for_each(|number| s.namespace_with(&format!("$ID-{number}"), json!({"labels": {"of": "$ID"}})));
    let set_roots = |count: usize| {
        let pem: String = (0..count).map(|number| crate::fixtures::root(&number.to_string())).collect();
        s.put("ConfigMap source", json!({"data": {"ca.crt": pem}}));
    };
    let wait_roots = |count: usize| {
        for number in 0..COPIES {
            s.wait_until(&format!("ConfigMap $ID-{number}/$ID"), |it| {
                text(it, "ca.crt").matches("BEGIN").count() == count
            });
        }
    };
    let seal = || {
        let lease = s.get("Lease killick-$ID").unwrap_or_default();
        let serves = lease["metadata"]["annotations"]["killick.dev/serves"].as_str().unwrap_or("{}");
        (serves.parse::<Value>().unwrap()["seals"][0].clone(), lease["spec"]["renewTime"].clone())
    };
    // Stops the leader once the Lease has its last seal, runs `meanwhile`, and gives what the next leader has read.
    let mut operator = s.start();
    let mut hand_over = |count: usize, meanwhile: &dyn Fn()| {
        let is_done = |it: &Operator| {
            it.http("/metrics").1.lines().any(|it| it.starts_with("killick_object_ready{") && it.ends_with(" 1"))
        };
        eventually("the bundle", || is_done(&operator));
        eventually("a seal that two renewals agree on", || {
            let (first, renewed) = seal();
            let second = eventually("a renewal", || Some(seal()).filter(|it| it.1 != renewed)).0;
            first.is_object() && first == second
        });
        operator.stop();
        meanwhile();
        let before = s.operator().settled_requests().len();
        operator = s.start();
        wait_roots(count);
        eventually("the bundle", || is_done(&operator));
        reads(&s.operator().settled_requests()[before..], &s.id)
    };

    set_roots(120);
    let (api_version, kind) = owner.rsplit_once('/').unwrap();
    s.apply(json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "$ID"}, "spec": spec}));
    wait_roots(120);
    let (read, is_listed) = hand_over(120, &|| ());
    assert!(read.len() == 1 && !is_listed, "{read:?}");

    // Under killick's own name, so that only the resourceVersion shows it.
    let edit = || drop(s.patch("ConfigMap $ID-0/$ID?fieldManager=killick", json!({"data": {"ca.crt": "edited"}})));
    let (read, _) = hand_over(120, &edit);
    assert!(read.contains(&s.expand("$ID-0")) && read.len() < COPIES / 2, "{read:?}");
    hand_over(120, &|| s.delete("ConfigMap $ID-1/$ID"));
    // The first copy is the first to be read. With a key that trust-manager would leave, it cannot stand for the others.
    s.patch("ConfigMap $ID-0/$ID", json!({"data": {"more": "theirs"}}));
    let (read, _) = hand_over(120, &|| ());
    assert!(read.len() < COPIES / 2, "{read:?}");
    hand_over(121, &|| set_roots(121));

    // With no seal, all is read.
    assert!(hand_over(121, &|| s.delete("Lease killick-$ID")).1);
}

#[test]
fn of_a_cluster_bundle() {
    let target = json!({"namespaces": {"names": ["$ID-*"]}, "configMap": [{"key": "ca.crt"}]});
    let spec = json!({"sources": [{"configMap": {"namespace": "$ID", "name": "source"}}], "target": target});
    spares_what_is_unchanged("killick.dev/v1alpha1/ClusterBundle", &spec);
}

#[test]
fn of_trust_managers_bundle() {
    let target = json!({"namespaceSelector": {"matchLabels": {"of": "$ID"}}, "configMap": {"key": "ca.crt"}});
    let spec = json!({"sources": [{"configMap": {"name": "source", "key": "ca.crt"}}], "target": target});
    spares_what_is_unchanged("trust.cert-manager.io/v1alpha1/Bundle", &spec);
}
