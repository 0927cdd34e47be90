//! What Kubernetes takes as a name or key, for text that no schema has checked.

use crate::patterns::{self, DATA_KEY, LABEL_KEY, LABEL_VALUE, OBJECT_NAME};

const LONGEST_NAME: usize = 253;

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
