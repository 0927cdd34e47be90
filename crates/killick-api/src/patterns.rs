//! The regular expressions in the CRD schemas. Each must mean the same in Go, for the API server, and in Rust.

use std::sync::OnceLock;

use regex::Regex;

pub(crate) const DNS_LABEL: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
pub(crate) const OBJECT_NAME: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
pub(crate) const HOST_NAME: &str = r"^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
pub(crate) const NAME_GLOB: &str = r"^[-.a-z0-9*]+$";
pub(crate) const NAMESPACE_GLOB: &str = r"^[-a-z0-9*]+$";
pub(crate) const DATA_KEY: &str = r"^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$";
pub(crate) const DATA_KEY_GLOB: &str = r"^[-._a-zA-Z0-9*]+$";
pub(crate) const METADATA_KEY_GLOB: &str = r"^[-./_a-zA-Z0-9*]+$";
pub(crate) const SIGNER: &str = r"^[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)+/[a-z0-9][-.a-z0-9]*$";
pub(crate) const TRUST_BUNDLE_NAME: &str = r"^[a-z0-9]([-.:a-z0-9]*[a-z0-9])?$";
pub(crate) const LABEL_VALUE: &str = r"^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$";
pub(crate) const DURATION: &str = r"^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$";
pub(crate) const FINGERPRINT: &str = r"^[0-9A-Fa-f]{2}(:?[0-9A-Fa-f]{2}){31}$";
pub(crate) const SYMBOLS: &str = r"^[!-/:-@\[-`{-~]+$";
pub(crate) const URI: &str = r"^[a-zA-Z][-+.a-zA-Z0-9]*:[!-~]+$";
pub(crate) const LABEL_KEY: &str = label_key!();
pub(crate) const REMOVAL_LIMIT: &str = removal_limit!();

/// A macro and not a constant, so that `concat!` can put it in a CEL rule. It has no backslash, which CEL would read as
/// a string escape.
macro_rules! label_key {
    () => {
        "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
    };
}
macro_rules! removal_limit {
    () => {
        "^([0-9]{1,9}|(100|[1-9]?[0-9])%)$"
    };
}
pub(crate) use {label_key, removal_limit};

const EXPLAINED: [(&str, &str); 17] = [
    (SYMBOLS, "must be ASCII punctuation, with no letter, digit or space"),
    (URI, "must be a URI in ASCII, such as spiffe://example.com/shop"),
    (METADATA_KEY_GLOB, "must be a key such as example.com/team, with * for any run of characters"),
    (DNS_LABEL, "must be lower-case letters, digits and '-', starting and ending with a letter or digit"),
    (OBJECT_NAME, "must be lower-case letters, digits, '-' and '.', starting and ending with a letter or digit"),
    (HOST_NAME, "must be a lower-case DNS name, which may start with '*.'"),
    (NAME_GLOB, "must be a name in which * is any run of characters; it is no regular expression"),
    (NAMESPACE_GLOB, "must be a namespace name in which * is any run of characters; it is no regular expression"),
    (DATA_KEY, "must be one key: letters, digits, '-', '_' and '.', not starting with '..', and no *"),
    (DATA_KEY_GLOB, "must be letters, digits, '-', '_' and '.', with * for any run of characters"),
    (SIGNER, "must be a signer name such as example.com/pki"),
    (TRUST_BUNDLE_NAME, "must be lower-case letters, digits, '-', '.' and ':'"),
    (LABEL_VALUE, "must be a label value: at most 63 letters, digits, '-', '_' and '.', alphanumeric at both ends"),
    (DURATION, "must be a duration such as 90s, 15m or 2160h; the largest unit is h"),
    (FINGERPRINT, "must be a SHA-256 fingerprint: 64 hex digits, with or without colons"),
    (REMOVAL_LIMIT, "must be a count or a share"),
    (LABEL_KEY, "must be a label key such as team or example.com/team"),
];

static COMPILED: [OnceLock<Regex>; EXPLAINED.len()] = [const { OnceLock::new() }; EXPLAINED.len()];

pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    COMPILED[index(pattern)].get_or_init(|| Regex::new(pattern).expect("the patterns are constants")).is_match(text)
}

/// What a pattern asks for, in words.
pub(crate) fn explain(pattern: &str) -> &'static str {
    EXPLAINED[index(pattern)].1
}

fn index(pattern: &str) -> usize {
    EXPLAINED.iter().position(|(known, _)| *known == pattern).expect("a test finds every pattern of the schemas here")
}
