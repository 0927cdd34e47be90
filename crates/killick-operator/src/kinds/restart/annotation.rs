//! Reads the annotation `killick.dev/restart-on`.

use std::collections::BTreeMap;

use killick_api::annotations::RESTART_ON;
use killick_api::syntax::is_object_name;
use serde::Deserialize;
use serde_json::Value;

use super::references::{Reference, references};
use super::wish::{Interest, Matcher, Search, Wish, fault};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key};

const FORM: &str = r#"must be "*", or a list such as "secret/db, configmap/roots""#;

/// `None` if the workload does not have the annotation.
pub(super) fn wish(manifest: &Value, location: &Location) -> Option<Wish> {
    let annotation = manifest["metadata"]["annotations"].get(RESTART_ON)?;
    let (follows_template, listed) = match parse(annotation.as_str().unwrap_or_default(), location) {
        Ok(parsed) => parsed,
        Err(message) => return Some(Wish::refused(fault(RESTART_ON, message))),
    };
    let (mut wish, mut used) = (Wish::default(), BTreeMap::<Key, Interest>::new());
    for reference in references(&manifest["spec"]["template"]["spec"]) {
        if reference.name.is_empty() {
            wish.searches.extend(of_signer(&reference).filter(|_| follows_template));
            continue;
        }
        let none_yet = || Interest { keys: Some([].into()), ..Interest::default() };
        let interest = used.entry(key(reference.kind, location, reference.name)).or_insert_with(none_yet);
        // A Pod waits for an object that it requires, so it starts with the one that arrives.
        interest.on_arrival |= reference.is_optional();
        interest.keys = interest.keys.take().zip(reference.keys).map(|(mut keys, more)| {
            keys.extend(more);
            keys
        });
    }
    let whole = || Interest { on_arrival: true, ..Interest::default() };
    wish.named.extend(listed.into_iter().map(|key| (key.clone(), used.get(&key).cloned().unwrap_or_else(whole))));
    wish.named.extend(used.into_iter().filter(|_| follows_template));
    Some(wish)
}

/// Whether the list has `*`, and the objects that it names.
fn parse(text: &str, location: &Location) -> Result<(bool, Vec<Key>), String> {
    let entries: Vec<_> = text.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty()).collect();
    let named = |entry: &&str| {
        let found = entry.split_once('/').and_then(|(kind, name)| Some((DataKind::named(kind.trim())?, name.trim())));
        let is_name = |(kind, name): &(DataKind, &str)| match kind {
            DataKind::ClusterTrustBundle => name.split(':').all(is_object_name),
            _ => is_object_name(name),
        };
        let found = found.filter(is_name).ok_or_else(|| format!("{FORM}, and not {:?}", format!("{entry:.80}")))?;
        Ok::<_, String>(key(found.0, location, found.1))
    };
    if entries.is_empty() {
        return Err(FORM.to_owned());
    }
    Ok((entries.contains(&"*"), entries.iter().filter(|entry| **entry != "*").map(named).collect::<Result<_, _>>()?))
}

fn key(kind: DataKind, location: &Location, name: &str) -> Key {
    Key::new(kind, if kind == DataKind::ClusterTrustBundle { &Location::Cluster } else { location }, name)
}

/// `None` for a projection with no `labelSelector`, which Kubernetes takes to match nothing.
fn of_signer(reference: &Reference<'_>) -> Option<Search> {
    let prefix = format!("{}:", reference.source["signerName"].as_str()?.replace('/', ":"));
    let matcher = Matcher::Signer(prefix, Option::deserialize(&reference.source["labelSelector"]).ok()??);
    let interest = Interest { on_arrival: true, ..Interest::default() };
    Some(Search { kind: reference.kind, location: Location::Cluster, matcher, interest })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(annotation: &str) -> Wish {
        let signer = |labels| json!({"clusterTrustBundle": {"signerName": "example.com/pki", "labelSelector": labels}});
        let pod = json!({
            "imagePullSecrets": [{"name": "registry"}],
            "volumes": [
                {"secret": {"secretName": "db", "items": [{"key": "b"}]}},
                {"configMap": {"name": "both", "items": [{"key": "a"}]}},
                {"projected": {"sources": [
                    {"secret": {"name": "projected"}}, {"clusterTrustBundle": {"name": "roots"}},
                    signer(json!({"matchLabels": {"a": "b"}})), signer(Value::Null),
                ]}},
            ],
            "containers": [{"env": [{"value": "x"}, {"valueFrom": {"secretKeyRef": {"name": "db", "key": "a"}}}]}],
            "initContainers": [{"envFrom": [{"configMapRef": {"name": "both"}}]}],
        });
        let manifest =
            json!({"metadata": {"annotations": {RESTART_ON: annotation}}, "spec": {"template": {"spec": pod}}});
        wish(&manifest, &Location::within("team")).unwrap()
    }

    #[test]
    fn a_star_follows_what_the_template_uses_and_only_those_keys() {
        let expected = [
            "ClusterTrustBundle roots",
            "ConfigMap both",
            "Secret db, keys a, b",
            "Secret projected",
            "ClusterTrustBundles named example.com:pki:*, with labels a=b",
        ];
        assert_eq!(read("*").describe(), expected);
        assert_eq!(read("*, cm/more").describe().len(), expected.len() + 1);
    }

    #[test]
    fn a_list_may_be_typed_in_many_ways() {
        for list in ["secret/db, configmap/other", " Secrets/db,cm / other,", "ConfigMap/other\r\nSECRET/db\r\n"] {
            assert_eq!(read(list).describe(), ["ConfigMap other", "Secret db, keys a, b"], "{list}");
        }
        for list in ["", ",", "true", "db", "secret/", "secret/DB", "secret/a/b", "secret/*", "pod/a", "secret/a cm/b"]
        {
            assert!(read(list).is_refused, "{list}");
        }
    }

    #[test]
    fn no_text_reaches_another_namespace() {
        let mut random = fastrand::Rng::with_seed(5);
        let parts = ["secret/", "cm/", "clustertrustbundle/", "a", "..", "/", ",", "*", " ", ":", "%2F", "é", "\n"];
        for _ in 0..3000 {
            let text: String = (0..random.usize(..6)).filter_map(|_| random.choice(parts)).collect();
            for key in read(&text).named.keys() {
                let is_public = key.kind == DataKind::ClusterTrustBundle;
                assert!((is_public || key.location.stored() == "team") && !key.name.contains(['/', '%']), "{text}");
            }
        }
    }
}
