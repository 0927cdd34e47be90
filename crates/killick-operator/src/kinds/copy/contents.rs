//! Decides whether data is too empty to copy, and which type its copies get.

use crate::model::object::Body;
use crate::model::secret_rules::{is_blank, required_keys};

/// The type of a copy when `target.type` is not set: the source's, or `Opaque` if it lacks a key which that type requires.
pub(super) fn default_type(body: &Body) -> &str {
    let is_met = |group: &&[&str]| group.iter().any(|key| body.get(key).is_some());
    if required_keys(&body.type_or_signer).iter().all(is_met) { &body.type_or_signer } else { "Opaque" }
}

/// Refuses data that would replace a good copy with nothing.
pub(crate) fn refuse_empty(body: &Body) -> Result<(), String> {
    if body.entries().all(|(key, value)| is_blank(key, value)) {
        return Err("all that would be copied is empty".into());
    }
    for group in required_keys(&body.type_or_signer) {
        let copied: Vec<&str> = group.iter().copied().filter(|key| body.get(key).is_some()).collect();
        if !copied.is_empty() && copied.iter().all(|key| is_blank(key, body.get(key).unwrap_or_default())) {
            return Err(format!("{} is empty, and the type {} needs it", copied.join(" and "), body.type_or_signer));
        }
    }
    Ok(())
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
            let body = Body { type_or_signer: secret_type.into(), binary: data, ..Body::default() };
            assert_eq!(refuse_empty(&body).is_err(), is_empty, "{secret_type} {:?}", body.binary);
        }
    }
}
