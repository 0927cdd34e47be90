//! Decides whether a Secret's data is too empty to copy, and which type its copies get.

use serde_json::{Value, json};

use crate::model::secret_rules::{Data, required_keys};

/// The type of a copy when `target.type` is not set: the source's, or `Opaque` if `data` lacks a key which that type
/// requires.
pub(super) fn default_type<'a>(source_type: &'a str, data: &Data) -> &'a str {
    let is_met = |group: &&[&str]| group.iter().any(|key| data.contains_key(*key));
    if required_keys(source_type).iter().all(is_met) { source_type } else { "Opaque" }
}

/// Refuses data that would replace a good copy with nothing. `types` are those of the source and the copy.
pub(crate) fn refuse_empty(data: &Data, types: &[&str]) -> Result<(), String> {
    if data.iter().all(|(key, value)| is_blank(key, value)) {
        return Err("all that would be copied is empty".into());
    }
    for secret_type in types {
        for group in required_keys(secret_type) {
            let copied: Vec<&str> = group.iter().copied().filter(|key| data.contains_key(*key)).collect();
            if !copied.is_empty() && copied.iter().all(|key| is_blank(key, &data[*key])) {
                return Err(format!("{} is empty, and the type {secret_type} needs it", copied.join(" and ")));
            }
        }
    }
    Ok(())
}

fn is_blank(key: &str, value: &[u8]) -> bool {
    // The API server requires JSON in the two Docker config keys, so a config with no registry is their form of empty.
    let has_no_registry = || {
        serde_json::from_slice::<Value>(value).is_ok_and(|config| config == json!({}) || config == json!({"auths": {}}))
    };
    value.trim_ascii().is_empty() || (matches!(key, ".dockerconfigjson" | ".dockercfg") && has_no_registry())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_source_with_nothing_or_without_what_its_type_needs_is_empty() {
        for (secret_type, data, is_empty) in [
            ("Opaque", &[][..], true),
            ("Opaque", &[("a", ""), ("b", " \r\n")], true),
            ("Opaque", &[("a", ""), ("b", "x")], false),
            ("Opaque", &[("config", "{}")], false),
            ("kubernetes.io/tls", &[("tls.crt", "\n"), ("tls.key", "x")], true),
            ("kubernetes.io/tls", &[("tls.crt", "x"), ("tls.key", "x"), ("ca.crt", "")], false),
            ("kubernetes.io/tls", &[("ca.crt", "x")], false),
            ("kubernetes.io/dockerconfigjson", &[(".dockerconfigjson", r#"{ "auths": {} }"#), ("a", "x")], true),
            ("kubernetes.io/dockercfg", &[(".dockercfg", "{}")], true),
            ("kubernetes.io/basic-auth", &[("username", "x"), ("password", "")], false),
            ("kubernetes.io/basic-auth", &[("username", ""), ("password", ""), ("url", "x")], true),
        ] {
            let data = data.iter().map(|(key, value)| (key.to_string(), value.as_bytes().to_vec())).collect();
            assert_eq!(refuse_empty(&data, &[secret_type]).is_err(), is_empty, "{secret_type} {data:?}");
        }
    }
}
