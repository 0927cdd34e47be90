//! What a webhook's two certificates say.

use std::time::Duration;

use rcgen::PKCS_ECDSA_P256_SHA256;

use crate::issue::Request;

pub(super) fn ca(lifetime: Duration) -> Request<'static> {
    Request { role: "killick CA", names: &[], algorithm: &PKCS_ECDSA_P256_SHA256, lifetime }
}

pub(super) fn leaf(names: &[String], lifetime: Duration) -> Request<'_> {
    Request { role: "killick webhook", names, algorithm: &PKCS_ECDSA_P256_SHA256, lifetime }
}
