//! What a webhook's two certificates say.

use std::time::Duration;

use rcgen::PKCS_ECDSA_P256_SHA256;

use crate::Certificate;
use crate::issue::Request;

const CA: &str = "killick CA";

/// Whether killick has made this CA, and no user has supplied it.
pub(super) fn is_own_ca(certificate: &Certificate) -> bool {
    certificate.subject().strip_prefix("CN=").is_some_and(|name| name.starts_with(CA))
}

pub(super) fn ca(lifetime: Duration) -> Request<'static> {
    Request { role: CA, names: &[], algorithm: &PKCS_ECDSA_P256_SHA256, lifetime }
}

pub(super) fn leaf(names: &[String], lifetime: Duration) -> Request<'_> {
    Request { role: "killick webhook", names, algorithm: &PKCS_ECDSA_P256_SHA256, lifetime }
}
