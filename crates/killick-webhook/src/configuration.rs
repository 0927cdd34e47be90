//! Computes the desired webhook configuration from the live one. Nothing here does I/O.

use killick_keeper::{Kind, Target};
use serde_json::{Map, Value, json};

/// The annotation that holds the selectors that killick last wrote, by entry name. With it, killick can remove its own
/// outdated terms and keep those that others added.
const SELECTORS_MARK: &str = killick_api::annotations::SELECTORS;
const SELECTORS: [&str; 2] = ["namespaceSelector", "objectSelector"];

/// A desired configuration, from the handlers or from a manifest, with the API server's defaults filled in.
pub(crate) struct Wanted {
    pub(crate) target: Target,
    pub(crate) entries: Vec<Value>,
    metadata: Value,
    namespace: String,
    service: String,
}

impl Wanted {
    /// Points every entry at the given Service. The one in the manifest is treated as a placeholder, which it is in
    /// kubebuilder's output.
    pub(crate) fn new(kind: Kind, manifest: &Value, namespace: &str, service: &str) -> Self {
        let complete = |entry: &Value| {
            let mut entry = entry.clone();
            let given = entry["clientConfig"]["service"].take();
            entry["clientConfig"] = json!({"service": {"namespace": namespace, "name": service}});
            set(&mut entry["clientConfig"]["service"], "path", given["path"].clone());
            entry["clientConfig"]["service"]["port"] = given.get("port").cloned().unwrap_or(443.into());
            // By default, leave out the webhook's own namespace. A webhook that must admit its own Pods cannot start
            // again once they are all gone.
            let others = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [namespace]});
            fill(&mut entry, "namespaceSelector", json!({"matchExpressions": [others]}));
            fill(&mut entry, "objectSelector", json!({}));
            fill(&mut entry, "failurePolicy", "Fail".into());
            fill(&mut entry, "matchPolicy", "Equivalent".into());
            fill(&mut entry, "timeoutSeconds", 10.into());
            if kind == Kind::Mutating {
                fill(&mut entry, "reinvocationPolicy", "Never".into());
            }
            items_mut(&mut entry, "rules").for_each(|rule| fill(rule, "scope", "*".into()));
            without_empty_lists(&mut entry);
            entry
        };
        Self {
            target: Target { kind, name: manifest["metadata"]["name"].as_str().unwrap_or_default().into() },
            entries: items(&manifest["webhooks"]).iter().map(complete).collect(),
            metadata: manifest["metadata"].clone(),
            namespace: namespace.into(),
            service: service.into(),
        }
    }

    pub(crate) fn manifest(&self) -> Value {
        let resource = self.target.kind.resource();
        let mut manifest =
            json!({"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": self.target.name}});
        self.add_metadata(&mut manifest);
        manifest["webhooks"] = self.entries.clone().into();
        manifest
    }

    /// `live` with the wanted rules and path in each entry that calls the Service. Such an entry that is no longer
    /// wanted loses its rules, so that it matches no request.
    pub(crate) fn with_rules(&self, live: &Value) -> Value {
        let mut result = live.clone();
        for entry in items_mut(&mut result, "webhooks").filter(|entry| self.is_called_by(entry)) {
            let wanted = named(&self.entries, entry);
            set(entry, "rules", wanted["rules"].clone());
            if !wanted.is_null() {
                set(&mut entry["clientConfig"]["service"], "path", wanted["clientConfig"]["service"]["path"].clone());
            }
        }
        result
    }

    /// The names of wanted entries for which `live` does not call the Service.
    pub(crate) fn missing_from(&self, live: &Value) -> Vec<&str> {
        let missing = self.entries.iter().filter(|entry| !self.is_called_by(named(items(&live["webhooks"]), entry)));
        missing.filter_map(|entry| entry["name"].as_str()).collect()
    }

    /// `live` with exactly the wanted entries. `ca_bundle` goes only into entries that do not call the Service yet. The
    /// keeper updates the `caBundle` of the others.
    pub(crate) fn whole(&self, live: &Value, ca_bundle: &str) -> Value {
        let mark = live["metadata"]["annotations"][SELECTORS_MARK].as_str().unwrap_or_default();
        let last: Value = serde_json::from_str(mark).unwrap_or_default();
        let mut written = Map::new();
        let entries = self.entries.iter().map(|wanted| {
            let name = wanted["name"].as_str().unwrap_or_default();
            let found = named(items(&live["webhooks"]), wanted);
            // Starting from the live entry keeps the defaults of fields that later Kubernetes versions add.
            let mut entry = found.as_object().cloned().unwrap_or_default();
            entry.retain(|field, _| field != "rules" && field != "matchConditions");
            entry.extend(wanted.as_object().cloned().unwrap_or_default());
            let mut entry = Value::from(entry);
            let bundle =
                if self.is_called_by(found) { found["clientConfig"]["caBundle"].clone() } else { ca_bundle.into() };
            set(&mut entry["clientConfig"], "caBundle", bundle);
            for field in SELECTORS {
                entry[field] = selector(&found[field], &last[name][field], &wanted[field]);
            }
            written.insert(name.into(), SELECTORS.iter().map(|field| (*field, wanted[field].clone())).collect());
            entry
        });
        let entries: Vec<Value> = entries.collect();
        let mut result = live.clone();
        set(&mut result, "webhooks", entries.into());
        self.add_metadata(&mut result);
        result["metadata"]["annotations"][SELECTORS_MARK] = Value::from(written).to_string().into();
        result
    }

    fn add_metadata(&self, object: &mut Value) {
        for field in ["labels", "annotations"] {
            for (key, value) in self.metadata[field].as_object().into_iter().flatten() {
                object["metadata"][field][key] = value.clone();
            }
        }
    }

    fn is_called_by(&self, entry: &Value) -> bool {
        let service = &entry["clientConfig"]["service"];
        service["name"] == self.service && service["namespace"] == self.namespace
    }
}

/// Merges a selector: the wanted terms, and the live terms that killick did not write. AKS adds a term to every
/// webhook, and would add it again each time that killick removed it.
fn selector(live: &Value, last: &Value, wanted: &Value) -> Value {
    let [live_terms, last_terms, wanted_terms] =
        [live, last, wanted].map(|selector| items(&selector["matchExpressions"]));
    let mut terms = live_terms.to_vec();
    terms.retain(|term| wanted_terms.contains(term) || !last_terms.contains(term));
    terms.extend(wanted_terms.iter().filter(|term| !live_terms.contains(term)).cloned());

    let mut labels = live["matchLabels"].as_object().cloned().unwrap_or_default();
    labels.retain(|key, _| last["matchLabels"].get(key).is_none());
    labels.extend(wanted["matchLabels"].as_object().cloned().unwrap_or_default());

    let mut selector = json!({});
    set(&mut selector, "matchExpressions", terms.into());
    set(&mut selector, "matchLabels", if labels.is_empty() { Value::Null } else { labels.into() });
    selector
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn items_mut<'a>(object: &'a mut Value, field: &str) -> impl Iterator<Item = &'a mut Value> {
    object.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten()
}

/// The entry with the same name as `like`, or null.
fn named<'a>(entries: &'a [Value], like: &Value) -> &'a Value {
    entries.iter().find(|entry| entry["name"] == like["name"]).unwrap_or(&Value::Null)
}

fn fill(object: &mut Value, field: &str, default: Value) {
    if object[field].is_null() {
        object[field] = default;
    }
}

/// Sets a field, or removes it if the value is null or an empty list. The API server stores neither, so the result
/// would never equal the live object.
fn set(object: &mut Value, field: &str, value: Value) {
    if value.is_null() || value == json!([]) {
        object.as_object_mut().map(|object| object.remove(field));
    } else {
        object[field] = value;
    }
}

fn without_empty_lists(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| *value != json!([]));
            fields.values_mut().for_each(without_empty_lists);
        }
        Value::Array(items) => items.iter_mut().for_each(without_empty_lists),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wanted(selector: &Value) -> Wanted {
        let entry = json!({"name": "a.b.c", "clientConfig": {"service": {}}, "rules": [], "objectSelector": selector});
        Wanted::new(Kind::Validating, &json!({"metadata": {"name": "c"}, "webhooks": [entry]}), "team", "hook")
    }

    fn term(key: &str) -> Value {
        json!({"key": key, "operator": "Exists"})
    }

    #[test]
    fn own_old_selector_terms_go_and_those_of_others_stay() {
        let first = wanted(&json!({"matchExpressions": [term("old")], "matchLabels": {"old": "1"}}));
        let mut live = first.whole(&first.manifest(), "Q0E=");
        live["webhooks"][0]["objectSelector"] =
            json!({"matchExpressions": [term("theirs"), term("old")], "matchLabels": {"old": "1", "theirs": "1"}});
        assert_eq!(first.whole(&live, "Q0E="), live);

        let live = wanted(&json!({"matchExpressions": [term("new")]})).whole(&live, "Q0E=");
        let expected = json!({"matchExpressions": [term("theirs"), term("new")], "matchLabels": {"theirs": "1"}});
        assert_eq!(live["webhooks"][0]["objectSelector"], expected);
    }

    #[test]
    fn the_stored_mark_of_selectors_keeps_its_meaning() {
        let mark = r#"{"a.b.c":{"namespaceSelector":{},"objectSelector":{"matchLabels":{"old":"1"}}}}"#;
        let entry = json!({"name": "a.b.c", "objectSelector": {"matchLabels": {"old": "1"}}});
        let live = json!({"metadata": {"annotations": {"killick.dev/selectors": mark}}, "webhooks": [entry]});
        assert_eq!(wanted(&json!({})).whole(&live, "")["webhooks"][0]["objectSelector"], json!({}));
    }
}
