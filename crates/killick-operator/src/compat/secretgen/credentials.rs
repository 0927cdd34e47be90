//! Merges the registry credentials that are offered to a namespace, into the very bytes that secretgen-controller writes.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::export::Export;
use crate::model::object::Key;

/// Each source is kept in memory.
const LARGEST_SOURCE: usize = 64 << 10;

/// By registry.
pub(super) type Credentials = BTreeMap<String, Entry>;

/// `None` is an entry with no credentials. Empty ones would make a pull from a public registry fail.
#[derive(Clone, Serialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    login: Option<Login>,
}

#[derive(Clone, Default, PartialEq, Serialize)]
struct Login {
    username: String,
    password: String,
    auth: String,
}

/// Reads a `.dockerconfigjson`. The error quotes nothing of it.
pub(super) fn read(json: &[u8]) -> Result<Credentials, &'static str> {
    const MALFORMED: &str = "is not JSON with a map of registries under auths";
    if json.len() > LARGEST_SOURCE {
        return Err("is above the limit of 64 KiB");
    }
    let config: Value = serde_json::from_slice(json).map_err(|_| MALFORMED)?;
    let text = |entry: &Value, name: &str| match field(entry, name)? {
        Value::Null => Some(String::new()),
        value => value.as_str().map(str::to_owned),
    };
    let entry = |(registry, entry): (&String, &Value)| {
        let login = Login {
            username: text(entry, "username")?,
            password: text(entry, "password")?,
            auth: text(entry, "auth")?,
        };
        Some((registry.clone(), Entry { login: Some(login).filter(|it| *it != Login::default()) }))
    };
    let registries = field(&config, "auths").filter(|it| it.is_object() || it.is_null()).ok_or(MALFORMED)?;
    registries.as_object().into_iter().flatten().map(entry).collect::<Option<_>>().ok_or(MALFORMED)
}

/// As Go finds it, in any letter case. `None` if `map` is neither a map nor null.
fn field<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    let found = map.as_object().into_iter().flatten().rfind(|(key, _)| key.eq_ignore_ascii_case(name));
    (map.is_object() || map.is_null()).then(|| found.map_or(&Value::Null, |(_, value)| value))
}

/// The `.dockerconfigjson` of a placeholder in `namespace`.
pub(super) fn merge(namespace: &str, mut sources: Vec<(&Key, &Export, &Credentials)>) -> String {
    let rank = |key: &Key, export: &Export| {
        (export.weight, key.location.stored() == namespace, export.is_for(namespace), key.location.qualify(&key.name))
    };
    sources.sort_by(|a, b| rank(a.0, a.1).partial_cmp(&rank(b.0, b.1)).unwrap_or(std::cmp::Ordering::Equal));
    // Of two entries for one registry, the later one stays.
    let mut merged = BTreeMap::new();
    sources.iter().for_each(|(.., credentials)| merged.extend(credentials.iter()));
    as_go_writes(&BTreeMap::from([("auths", merged)]))
}

/// Go escapes these characters, which can occur only within a string.
pub(super) fn as_go_writes(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(json, |json, it| json.replace(it, &format!("\\u{:04x}", u32::from(it))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::object::DataKind;

    #[test]
    fn weight_then_nearness_then_naming_then_the_name_decides() {
        // From the weakest to the strongest.
        let sources = [
            ("z", "*", -1.0),
            ("a", "*", 0.0),
            ("b", "*", -0.0),
            ("a", "here", 0.0),
            ("here", "*", 0.0),
            ("a", "*", 0.5),
        ];
        let sources = sources.iter().enumerate().map(|(index, (namespace, to, weight))| {
            let export = Export { names: vec![(*to).to_owned()], terms: Vec::new(), weight: *weight };
            let credentials = read(format!(r#"{{"auths":{{"r":{{"Auth":"{index}&","email":"e"}}}}}}"#).as_bytes());
            (Key::within(DataKind::Secret, namespace, "pull"), export, credentials.expect("it is valid"))
        });
        let sources: Vec<_> = sources.collect();
        for last in 0..sources.len() {
            let merged =
                merge("here", sources[..=last].iter().rev().map(|(key, export, it)| (key, export, it)).collect());
            assert_eq!(merged, format!(r#"{{"auths":{{"r":{{"username":"","password":"","auth":"{last}\u0026"}}}}}}"#));
        }
    }

    #[test]
    fn what_go_would_refuse_is_refused() {
        for json in ["", "[]", r#"{"auths":5}"#, r#"{"auths":{"r":"x"}}"#, r#"{"auths":{"r":{"auth":1}}}"#] {
            assert!(read(json.as_bytes()).is_err(), "{json}");
        }
        assert!(
            ["{}", "null", r#"{"auths":null}"#].iter().all(|json| read(json.as_bytes()).is_ok_and(|it| it.is_empty()))
        );
    }
}
