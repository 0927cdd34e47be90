//! The CA in a Secret, killick's or not.

use jiff::Timestamp;
use killick_api::reasons;
use killick_pki::Certificate;
use killick_pki::certify::Pair;

use super::recipe::CA_KEY;
use crate::model::object::{Body, Key};
use crate::model::problem::Problem;

/// The keys of the certificate and of the private key: Kubernetes' names, and secretgen-controller's.
const LAYOUTS: [[&str; 2]; 2] = [["tls.crt", "tls.key"], ["crt.pem", "key.pem"]];
const LONGEST_CHAIN: usize = 8;

#[derive(Clone)]
pub(crate) struct Issuer {
    pub(super) key: Key,
    pub(crate) pair: Pair,
    /// What its holders trust: its `ca.crt`, and the top of its chain unless that follows from them.
    pub(super) anchors: Vec<Certificate>,
}

impl Issuer {
    /// `body` is that of the Secret at `key`, if it exists. `for_ca` says that it is to sign another CA.
    pub(crate) fn read(key: &Key, body: Option<&Body>, for_ca: bool, now: Timestamp) -> Result<Self, Problem> {
        let absent =
            || Problem::new(reasons::SOURCE_NOT_FOUND, format!("the issuer, {key}, does not exist. Create it"));
        let body = body.ok_or_else(absent)?;
        let refuse = |why: &dyn std::fmt::Display| refusal(key, why);
        let files = LAYOUTS.iter().find_map(|[certificate, key]| body.get(certificate).zip(body.get(key)));
        let (certificates, private_key) =
            files.ok_or_else(|| refuse(&"it has neither tls.crt and tls.key, nor crt.pem and key.pem"))?;
        let pair = Pair::read(certificates, private_key).map_err(|error| refuse(&error))?;
        let mut anchors = match killick_pki::read(body.get(CA_KEY).unwrap_or_default()) {
            Err(error) if !error.is_blank() => return Err(refuse(&format!("its {CA_KEY} cannot be read: {error}"))),
            reading => reading.map(|it| it.certificates).unwrap_or_default(),
        };
        anchors.retain(|it| it.not_after() > now);
        let top = pair.top();
        if !anchors.iter().any(|it| top.names_as_issuer(it) || it == top) {
            anchors.insert(0, top.clone());
        }
        let issuer = Self { key: key.clone(), pair, anchors };
        issuer.flaw(for_ca, now).map_or(Ok(issuer), |flaw| Err(refuse(&flaw)))
    }

    fn flaw(&self, for_ca: bool, now: Timestamp) -> Option<String> {
        if !self.pair.may_sign(false) {
            Some("its certificate is no CA's".to_owned())
        } else if !self.pair.may_sign(for_ca) {
            Some("its path length of 0 lets it sign no other CA".to_owned())
        } else if self.pair.chain.len() >= LONGEST_CHAIN {
            Some(format!("its chain is longer than {LONGEST_CHAIN}"))
        } else {
            (self.end() <= now).then(|| format!("it expired at {}", self.end()))
        }
    }

    /// When the first certificate of its chain expires.
    pub(super) fn end(&self) -> Timestamp {
        self.pair.chain.iter().map(Certificate::not_after).fold(self.pair.certificate.not_after(), Timestamp::min)
    }

    /// What follows a certificate of this issuer's in its file. A root is not sent.
    pub(super) fn intermediates(&self) -> Vec<Certificate> {
        let all = [&self.pair.certificate].into_iter().chain(&self.pair.chain);
        all.filter(|it| !it.names_as_issuer(it)).cloned().collect()
    }
}

pub(super) fn refusal(key: &Key, why: &dyn std::fmt::Display) -> Problem {
    Problem::new(reasons::INVALID_ISSUER, format!("{key} cannot be the issuer: {why}. Nothing was changed"))
}
