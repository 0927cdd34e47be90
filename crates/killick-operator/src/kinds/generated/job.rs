//! Draws the values that a draft lacks.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use killick_pki::certify::Application;
use killick_pki::issue::BACKDATE;
use killick_pki::key::{Algorithm, PrivateKey, fill_randomly};
use killick_pki::{Certificate, openssh};

use super::draw::{self, Symbols};
use super::keys::failed;
use super::recipe::{CA_KEY, Generator};
use crate::model::problem::Problem;
use crate::model::secret_rules::Data;

pub(super) enum Job {
    /// With the key that gets it.
    Value(String, Generator),
    Certificate(Box<Issue>),
}

pub(super) struct Issue {
    pub(super) application: Application,
    pub(super) key: KeySource,
    pub(super) lifetime: Duration,
    pub(super) latest_end: Timestamp,
    /// What follows it in its file.
    pub(super) chain: Vec<Certificate>,
    /// For `ca.crt`, which starts with the certificate itself if that is self-signed.
    pub(super) anchors: Vec<Certificate>,
    /// The keys of the Secret that get the certificate and the private key.
    pub(super) keys: [String; 2],
}

pub(super) enum KeySource {
    New(Algorithm),
    Kept(Arc<PrivateKey>),
}

pub(super) fn pem<'a>(certificates: impl IntoIterator<Item = &'a Certificate>) -> String {
    certificates.into_iter().map(Certificate::pem).collect()
}

impl Job {
    /// The private key that it needs, if any.
    pub(super) fn algorithm(&self) -> Option<Algorithm> {
        match self {
            Self::Value(_, Generator::Key { algorithm, .. }) => Some(*algorithm),
            Self::Certificate(issue) if let KeySource::New(algorithm) = issue.key => Some(algorithm),
            _ => None,
        }
    }

    /// Runs each job. `slow_keys` are for those with a slow algorithm, in order.
    pub(super) fn run_all(jobs: &[Self], slow_keys: Vec<PrivateKey>, now: Timestamp) -> Result<Data, Problem> {
        let (mut slow_keys, mut data) = (slow_keys.into_iter(), Data::new());
        for job in jobs {
            let key = match job.algorithm() {
                Some(algorithm) if algorithm.is_slow() => slow_keys.next(),
                algorithm => algorithm.map(PrivateKey::generate).transpose().map_err(failed)?,
            };
            data.extend(job.run(key.as_ref(), now)?);
        }
        Ok(data)
    }

    /// The keys of the Secret that get a value which is not known beforehand.
    pub(super) fn drawn(&self) -> Vec<&str> {
        match self {
            Self::Value(name, generator) => {
                [name].into_iter().chain(generator.public_key()).map(String::as_str).collect()
            }
            Self::Certificate(issue) => {
                let [certificate, key] = &issue.keys;
                let keys =
                    [Some(&**certificate), self.algorithm().map(|_| &**key), issue.is_self_signed().then_some(CA_KEY)];
                keys.into_iter().flatten().collect()
            }
        }
    }

    /// What it writes beside those.
    pub(super) fn known(&self) -> Data {
        match self {
            Self::Certificate(issue) if !issue.is_self_signed() => {
                [(CA_KEY.to_owned(), pem(&issue.anchors).into())].into()
            }
            _ => Data::new(),
        }
    }

    fn run(&self, key: Option<&PrivateKey>, now: Timestamp) -> Result<Data, Problem> {
        let unusable = || failed("the new key cannot be written down");
        // In the order of `drawn`.
        let values: Vec<Vec<u8>> = match self {
            Self::Value(_, Generator::Password(recipe)) => {
                vec![draw::password(recipe, Symbols::AtLeast, &mut fill_randomly).into()]
            }
            Self::Value(_, Generator::Random(recipe)) => vec![draw::random(recipe, &mut fill_randomly)],
            Self::Value(_, Generator::Key { is_ssh: false, .. }) => {
                key.map(|key| vec![key.pem().into(), key.public_pem().into()]).ok_or_else(unusable)?
            }
            Self::Value(_, Generator::Key { is_ssh: true, .. }) => {
                let private = key.and_then(openssh::private_key).ok_or_else(unusable)?;
                let public = openssh::authorized_key(private.as_bytes()).ok_or_else(unusable)?;
                vec![private.into(), public.into()]
            }
            Self::Certificate(issue) => {
                let signed = if let KeySource::Kept(kept) = &issue.key { kept } else { key.ok_or_else(unusable)? };
                let end = now.checked_add(issue.lifetime).map_err(failed)?.min(issue.latest_end);
                let certificate = issue.application.sign(signed, now - BACKDATE, end).map_err(failed)?;
                let followed_by = |others: &[Certificate]| Some(pem([&certificate].into_iter().chain(others)));
                let files = [followed_by(&issue.chain), key.map(PrivateKey::pem), followed_by(&issue.anchors)];
                files.into_iter().flatten().map(Vec::from).collect()
            }
        };
        Ok(self.drawn().into_iter().map(str::to_owned).zip(values).chain(self.known()).collect())
    }
}

impl Issue {
    fn is_self_signed(&self) -> bool {
        self.application.issuer.is_none()
    }
}
