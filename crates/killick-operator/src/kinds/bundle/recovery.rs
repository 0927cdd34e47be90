//! Finds a bundle's certificates again in its copies, after its record was lost.
//!
//! Tenants can edit copies. So a certificate is taken only if the bundle's status, which they cannot edit, vouches for it:
//! with its fingerprint, or with the digest of the whole bundle.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use killick_api::{ClusterBundleStatus, RetainedCertificate};
use killick_pki::{Bundle, Certificate};

use super::record::Record;
use crate::model::encodings::encodings;
use crate::model::object::Body;

/// The first byte of every PKCS#12 file.
const DER_SEQUENCE: u8 = 0x30;

pub(super) struct Recovery<'a> {
    /// The retained certificates that are not found yet, and until when each is to stay.
    missing: Vec<(&'a RetainedCertificate, Timestamp)>,
    found: BTreeMap<Certificate, Timestamp>,
    keep: Duration,
    /// Set while the whole of the last content is wanted, since any of it may have left the sources meanwhile.
    digest: Option<&'a str>,
    whole: Option<Bundle>,
    /// Some copy holds a truststore that is encrypted, and may have what is missing.
    pub(super) has_seen_encrypted_store: bool,
}

impl<'a> Recovery<'a> {
    /// `record` is what is left, if anything. With `wants_whole`, more than the retained certificates is looked for.
    pub(super) fn new(
        status: &'a ClusterBundleStatus,
        record: &Record,
        keep: Duration,
        wants_whole: bool,
        now: Timestamp,
    ) -> Self {
        let known: Vec<_> = record.certificates().iter().map(Certificate::fingerprint).collect();
        let retained = status.retained.iter().filter_map(|entry| Some((entry, entry.until.as_ref()?.0)));
        let missing = retained.filter(|(entry, until)| *until > now && !known.contains(&entry.sha256)).collect();
        let digest = status.digest.as_deref().filter(|_| wants_whole && known.is_empty());
        Self { missing, found: BTreeMap::new(), keep, digest, whole: None, has_seen_encrypted_store: false }
    }

    pub(super) fn is_done(&self) -> bool {
        self.missing.is_empty() && self.digest.is_none()
    }

    pub(super) fn search(&mut self, copy: &Body) {
        for (_, bytes) in encodings(copy) {
            let certificates = killick_pki::salvage(&bytes);
            self.has_seen_encrypted_store |= certificates.is_empty() && bytes.first() == Some(&DER_SEQUENCE);
            for certificate in &certificates {
                let fingerprint = certificate.fingerprint();
                for (_, until) in self.missing.extract_if(.., |(entry, _)| entry.sha256 == fingerprint) {
                    self.found.insert(certificate.clone(), until.checked_sub(self.keep).unwrap_or(Timestamp::MIN));
                }
            }
            if self.digest.take_if(|digest| *digest == killick_pki::sha256_hex(certificates.pem().as_bytes())).is_some()
            {
                self.whole = Some(certificates);
            }
        }
    }

    pub(super) fn missing(&self) -> impl Iterator<Item = (&'a RetainedCertificate, Timestamp)> {
        self.missing.iter().copied()
    }

    /// `defaults` are left out of the whole, since `keepRemovedFor` never holds a default root. So are those whose time
    /// has run out, which `status` still lists.
    pub(super) fn into_record(
        self,
        mut record: Record,
        status: &ClusterBundleStatus,
        defaults: &[Certificate],
    ) -> Record {
        record.removed.extend(self.found);
        let Some(whole) = self.whole else { return record };
        let was_retained = |it: &Certificate| status.retained.iter().any(|entry| entry.sha256 == it.fingerprint());
        Record::without_origins(
            whole.into_iter().filter(|it| !defaults.contains(it) && !was_retained(it)).collect(),
            record.removed,
        )
    }
}
