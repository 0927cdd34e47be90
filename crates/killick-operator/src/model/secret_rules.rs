//! What the API server requires of a Secret's data.

use std::collections::BTreeMap;

use killick_api::syntax::is_data_key;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::object::Body;

pub(crate) type Data = BTreeMap<String, Vec<u8>>;

/// What the API server requires of a Secret of this type: from each group, at least one key.
pub(crate) fn required_keys(secret_type: &str) -> &'static [&'static [&'static str]] {
    match secret_type {
        "kubernetes.io/tls" => &[&["tls.crt"], &["tls.key"]],
        "kubernetes.io/dockerconfigjson" => &[&[".dockerconfigjson"]],
        "kubernetes.io/dockercfg" => &[&[".dockercfg"]],
        "kubernetes.io/ssh-auth" => &[&["ssh-privatekey"]],
        "kubernetes.io/basic-auth" => &[&["username", "password"]],
        _ => &[],
    }
}

/// Whether the value is as good as none.
pub(crate) fn is_blank(key: &str, value: &[u8]) -> bool {
    // The API server requires JSON in the two Docker config keys, so a config with no registry is their form of empty.
    let has_no_registry = || {
        serde_json::from_slice::<Value>(value).is_ok_and(|config| config == json!({}) || config == json!({"auths": {}}))
    };
    value.trim_ascii().is_empty()
        || value == blank(key)
        || (matches!(key, ".dockerconfigjson" | ".dockercfg") && has_no_registry())
}

/// For data that has lost keys: one that its type requires stays, with no value.
pub(crate) fn with_required_keys(mut body: Body) -> Body {
    for group in required_keys(&body.type_or_signer) {
        if let Some(name) = group.first().filter(|_| group.iter().all(|name| body.get(name).is_none())) {
            body.binary.insert((*name).to_owned(), blank(name).to_vec());
        }
    }
    body
}

/// What stands for no value in a key that a type requires.
fn blank(key: &str) -> &'static [u8] {
    if matches!(key, ".dockerconfigjson" | ".dockercfg" | "ssh-privatekey") { b"{}" } else { b"" }
}

/// Why the API server would refuse such a Secret. It names a key, and quotes no value.
pub(crate) fn refuse_invalid(secret_type: &str, data: &Data) -> Result<(), String> {
    if let Some(key) = data.keys().find(|key| !is_data_key(key)) {
        let key = &key[..key.floor_char_boundary(300)];
        return Err(format!("the key {key:?} must be at most 253 letters, digits, '-', '_' and '.'"));
    }
    for group in required_keys(secret_type) {
        let Some((key, value)) = group.iter().find_map(|key| data.get_key_value(*key)) else {
            return Err(format!("the type {secret_type} needs the key {}", group.join(" or ")));
        };
        let is_map =
            || serde_json::from_str::<Option<BTreeMap<String, IgnoredAny>>>(&String::from_utf8_lossy(value)).is_ok();
        match key.as_str() {
            ".dockercfg" | ".dockerconfigjson" if !is_map() => {
                return Err(format!("the type {secret_type} needs a JSON object in the key {key}"));
            }
            "ssh-privatekey" if value.is_empty() => {
                return Err(format!("the type {secret_type} needs a value in the key {key}"));
            }
            _ => {}
        }
    }
    Ok(())
}
