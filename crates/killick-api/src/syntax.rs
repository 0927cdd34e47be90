//! What Kubernetes takes as a name or key, for text that no schema has checked.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use crate::patterns::{self, DATA_KEY, LABEL_KEY, LABEL_VALUE, OBJECT_NAME};

const LONGEST_NAME: usize = 253;

/// The limit on all keys and values of one object's annotations together, in bytes.
pub const LARGEST_ANNOTATIONS: usize = 256 << 10;

/// The name of a Secret, a ConfigMap or most other objects. It is safe as a segment of a URL's path.
pub fn is_object_name(text: &str) -> bool {
    text.len() <= LONGEST_NAME && patterns::matches(OBJECT_NAME, text)
}

/// The name of a Namespace.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && patterns::matches(patterns::DNS_LABEL, text)
}

/// A key in the data of a Secret or ConfigMap.
pub fn is_data_key(text: &str) -> bool {
    text.len() <= LONGEST_NAME && patterns::matches(DATA_KEY, text)
}

/// The key of a label or annotation.
pub fn is_label_key(text: &str) -> bool {
    text.find('/').is_none_or(|prefix| prefix <= LONGEST_NAME) && patterns::matches(LABEL_KEY, text)
}

/// The value of a label, which may be empty.
pub fn is_label_value(text: &str) -> bool {
    patterns::matches(LABEL_VALUE, text)
}

/// The key of an annotation. Kubernetes lowers its case before it checks it.
pub fn is_annotation_key(text: &str) -> bool {
    is_label_key(&text.to_ascii_lowercase())
}

/// The signer of a ClusterTrustBundle.
pub fn is_signer_name(text: &str) -> bool {
    text.split_once('/').is_some_and(|(domain, path)| {
        let is_domain = domain.len() <= LONGEST_NAME && domain.contains('.') && domain.split('.').all(is_dns_label);
        is_domain && path.split('.').all(is_object_name)
    })
}

/// Decodes base64 as the API server does: it ignores line breaks, and the spare bits of the last character.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const LIKE_GO: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    LIKE_GO.decode(text.replace(['\r', '\n'], "")).ok()
}

/// The two parts of `NAMESPACE/NAME`, if both are names.
pub fn qualified_name(text: &str) -> Option<(&str, &str)> {
    text.split_once('/').filter(|(namespace, name)| is_object_name(namespace) && is_object_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_length_limit_is_exact() {
        let run = |length| "a".repeat(length);
        assert!(is_object_name(&run(253)) && !is_object_name(&run(254)) && !is_object_name(".."));
        assert!(is_data_key(&run(253)) && !is_data_key(&run(254)) && !is_data_key("..a") && is_data_key(".a"));
        assert!(is_label_key(&format!("{}/{}", run(253), run(63))) && !is_label_key(&format!("{}/a", run(254))));
        assert!(!is_label_key(&run(64)) && !is_label_key("a/b/c") && !is_label_key(""));
        assert!(is_label_value(&run(63)) && !is_label_value(&run(64)) && is_label_value(""));
    }
}
