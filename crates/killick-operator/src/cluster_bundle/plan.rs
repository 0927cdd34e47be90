//! From what the sources hold to the bundle, and from the bundle to each target's bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_api::{BundleKey, ClusterBundleSpec, Format, Pkcs12Profile, RetainedCertificate, SkippedCertificate};
use killick_pki::{Bundle, Certificate, Profile};

use super::record::Record;
use super::sources::{Gathered, skipped};
use crate::object::{Body, Kind, TRUST_BUNDLE};
use crate::problem::Problem;

pub(super) const REFUSED_BY_SERVER: &str = "the API server refuses it in a ClusterTrustBundle";

/// The certificates that a bundle delivers at one moment.
pub(crate) struct Composed {
    pub(crate) bundle: Bundle,
    pub(crate) record: Record,
    pub(crate) retained: Vec<RetainedCertificate>,
    pub(crate) skipped: Vec<SkippedCertificate>,
    /// When the result changes by time alone.
    pub(crate) changes_at: Option<Timestamp>,
    origins: BTreeMap<Certificate, String>,
}

pub(crate) fn compose(
    spec: &ClusterBundleSpec,
    gathered: &Gathered,
    record: &Record,
    now: Timestamp,
) -> Result<Composed, Problem> {
    let drop = spec.drop.clone().unwrap_or_default();
    let (drops_expired, drops_leaves) = (drop.expired == Some(true), drop.non_ca == Some(true));
    let why_dropped = |certificate: &Certificate| match () {
        () if drops_expired && certificate.not_after() < now => Some("it has expired, and drop.expired is set"),
        () if drops_leaves && !certificate.is_ca() => Some("it is not a CA, and drop.nonCA is set"),
        () => None,
    };

    let defaults = gathered.defaults.iter().flat_map(|defaults| defaults.certificates.iter());
    let mut origins: BTreeMap<_, _> =
        defaults.map(|certificate| (certificate.clone(), "defaultCAs".to_owned())).collect();
    origins.extend(gathered.certificates.clone());
    let mut left_out = gathered.skipped.clone();
    origins.retain(|certificate, source| {
        left_out.extend(why_dropped(certificate).map(|reason| skipped(Some(certificate), source, reason)));
        why_dropped(certificate).is_none()
    });

    let keep = spec.keep_removed_for.as_ref().map_or(Duration::ZERO, killick_api::Duration::get);
    let present =
        gathered.certificates.keys().filter(|certificate| origins.contains_key(*certificate)).cloned().collect();
    let may_stay =
        |certificate: &Certificate| why_dropped(certificate).is_none() && !gathered.rejected.contains(certificate);
    let record = record.advance(&present, keep, now, &may_stay);
    let mut retained = Vec::new();
    for (certificate, until) in record.retained(keep) {
        origins.entry(certificate.clone()).or_insert_with(|| {
            let mut entry = RetainedCertificate::default();
            (entry.subject, entry.sha256) = (certificate.subject().to_owned(), certificate.fingerprint());
            entry.until = Some(Time(until));
            retained.push(entry);
            "keepRemovedFor".to_owned()
        });
    }

    if origins.is_empty() {
        let cause = left_out.first().map_or_else(String::new, |first| format!(" ({})", describe(first)));
        let message = format!("the sources give no certificate{cause}, and an empty bundle is never written. Add one");
        return Err(Problem::new("EmptyBundle", message));
    }
    let expiries = origins.keys().filter(|_| drops_expired).map(Certificate::not_after);
    let changes_at = record.retained(keep).map(|(_, until)| until).chain(expiries).min();
    Ok(Composed { bundle: origins.keys().cloned().collect(), record, retained, skipped: left_out, changes_at, origins })
}

impl Composed {
    /// The certificates that a ClusterTrustBundle can hold. One bad entry would make the server refuse them all.
    /// `refused` has the fingerprints of those that it has refused although nothing was known against them.
    pub(super) fn trust_anchors(&mut self, refused: &BTreeSet<String>) -> Bundle {
        let mut anchors = Bundle::default();
        for (certificate, source) in &self.origins {
            let by_server = refused.contains(&certificate.fingerprint()).then_some(REFUSED_BY_SERVER);
            match certificate.trust_anchor_problem().or(by_server) {
                Some(reason) => {
                    let mut entry = skipped(Some(certificate), source, reason);
                    entry.target = Some(Kind::ClusterTrustBundle.name().to_owned());
                    self.skipped.push(entry);
                }
                None => anchors.extend([certificate.clone()]),
            }
        }
        anchors
    }

    /// For a message about size.
    pub(super) fn largest_source(&self) -> String {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.origins.values().for_each(|source| *counts.entry(source).or_default() += 1);
        let (source, count) = counts.into_iter().max_by_key(|(_, count)| *count).unwrap_or_default();
        format!("Of its {} certificates, {count} come from {source}", self.origins.len())
    }
}

/// A ConfigMap's or a Secret's data.
pub(crate) fn body(kind: Kind, keys: &[BundleKey], bundle: &Bundle) -> Body {
    let mut body = Body { variant: if kind == Kind::Secret { "Opaque" } else { "" }.to_owned(), ..Body::default() };
    for key in keys {
        let password = key.password.as_deref();
        let bytes = match (key.format, key.profile) {
            (Some(Format::Jks), _) => bundle.jks(password.unwrap_or("changeit")),
            (Some(Format::Pkcs12), Some(Pkcs12Profile::LegacyDes)) => bundle.pkcs12(password, Profile::LegacyDes),
            (Some(Format::Pkcs12), Some(Pkcs12Profile::LegacyRc2)) => bundle.pkcs12(password, Profile::LegacyRc2),
            (Some(Format::Pkcs12), _) => bundle.pkcs12(password, Profile::Modern2023),
            _ if kind == Kind::ConfigMap => {
                body.text.insert(key.key.clone(), bundle.pem());
                continue;
            }
            _ => bundle.pem().into_bytes(),
        };
        body.binary.insert(key.key.clone(), bytes);
    }
    body
}

pub(super) fn trust_bundle_body(signer: &str, anchors: &Bundle) -> Body {
    Body { variant: signer.to_owned(), text: [(TRUST_BUNDLE.to_owned(), anchors.pem())].into(), ..Body::default() }
}

/// The server wants a linked bundle's name to start with its signer.
pub(super) fn trust_bundle_name(signer: &str, name: &str) -> String {
    if signer.is_empty() { name.to_owned() } else { format!("{}:{name}", signer.replace('/', ":")) }
}

pub(crate) fn describe(entry: &SkippedCertificate) -> String {
    let what = entry.subject.as_ref().map_or_else(String::new, |subject| format!("{subject} of "));
    let target = entry.target.as_ref().map_or_else(String::new, |target| format!(" of the {target}"));
    format!("{what}{} is left out{target}: {}", entry.source.as_deref().unwrap_or_default(), entry.reason)
}
