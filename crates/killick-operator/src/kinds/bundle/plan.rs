//! Decides which certificates a bundle holds, and encodes them for each target.
//!
//! A bundle is *stopped* while a source is broken, its spec is invalid, or its content would be empty or too large. It
//! then delivers its last good content, from which certificates are still removed when they are due.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_api::{
    BundleKey, ClusterBundleSpec, Format, Pkcs12Profile, RetainedCertificate, SkippedCertificate, reasons,
};
use killick_pki::{Bundle, Certificate, Profile};

use super::origins::{self, Origin, Origins};
use super::record::{Record, TargetKeys};
use super::sources::{Gathered, skipped};
use crate::deliver::refuse_size;
use crate::model::object::{Body, DataKind, TRUST_BUNDLE};
use crate::model::problem::Problem;

pub(super) const REFUSED_BY_SERVER: &str = "the API server refuses it in a ClusterTrustBundle";

/// Everything that decides which certificates a bundle holds.
pub(super) struct Facts<'a> {
    pub(super) uid: &'a str,
    pub(super) spec: &'a ClusterBundleSpec,
    pub(super) gathered: &'a Gathered,
    pub(super) record: &'a Record,
    pub(super) now: Timestamp,
}

/// The certificates that a bundle delivers at one moment.
pub(crate) struct Composed {
    pub(crate) bundle: Bundle,
    pub(crate) skipped: Vec<SkippedCertificate>,
    pub(super) record: Record,
    pub(super) retained: Vec<RetainedCertificate>,
    /// The certificates for the ClusterTrustBundle. Empty until [`Self::choose_anchors`] is called.
    pub(super) anchors: Bundle,
    /// The next time at which a retention ends or, with `drop.expired`, a certificate expires.
    pub(super) changes_at: Option<Timestamp>,
    /// Each certificate, with one of the origins that give it, for messages.
    origins: BTreeMap<Certificate, String>,
}

impl Facts<'_> {
    /// The content that the sources give now. Use it only if no source is broken.
    pub(super) fn current(&self) -> Result<Composed, Problem> {
        let (keys, uid) = (Some(TargetKeys::new(&self.spec.target)), Some(self.uid.to_owned()));
        let composed = self.compose(Record { keys, uid, ..self.advance(&self.gathered.origins) });
        if composed.bundle.is_empty() {
            let cause = composed.skipped.first().map_or_else(String::new, |first| format!(" ({})", describe(first)));
            let message =
                format!("the sources give no certificate{cause}, and an empty bundle is never written. Add one");
            return Err(Problem::new(reasons::EMPTY_BUNDLE, message));
        }
        Ok(composed)
    }

    /// The content of a stopped bundle: its last good content, without the certificates that are due for removal. No
    /// certificate is added.
    pub(super) fn last_good(&self) -> Option<Composed> {
        let known = self.record.certificates();
        // A record of version 1 does not list the default roots, so assume that it held the current ones.
        let is_unlisted =
            |origin: &Origin| self.record.keys.is_none() && !known.is_empty() && *origin == Origin::defaults();
        let readable =
            origins::filtered(&self.gathered.origins, |origin, it| known.contains(it) || is_unlisted(origin));
        let mut next = self.advance(&self.with_unsettled(readable));
        if next.certificates().is_empty() {
            next = self.record.last_to_leave(|certificate| self.may_retain(certificate));
        }
        self.compose_stopped(next)
    }

    /// The content of a bundle with a broken source, if another source has just removed or distrusted a root. Otherwise
    /// `None`.
    ///
    /// Unlike [`Self::last_good`], this adds the new certificates of the readable sources. One of them may replace the
    /// removed root, and clients must not be left with neither.
    pub(super) fn replacement(&self) -> Option<Composed> {
        let next = self.advance(&self.with_unsettled(self.gathered.origins.clone()));
        let present: BTreeSet<_> = origins::each(&next.present).map(|(_, it)| it).collect();
        let is_given_up = |(_, it): (&Origin, &Certificate)| !present.contains(it) && self.why_dropped(it).is_none();
        let replaces = origins::each(&self.record.present).any(is_given_up);
        if replaces { self.compose_stopped(next) } else { None }
    }

    /// Adds the recorded certificates of each origin whose content is unknown because a source is broken.
    fn with_unsettled(&self, mut readable: Origins) -> Origins {
        for (origin, given) in
            self.record.present.iter().filter(|(origin, given)| !self.gathered.has_settled(origin, given))
        {
            readable
                .entry(origin.clone())
                .or_insert_with(|| given.clone())
                .certificates
                .extend(given.certificates.clone());
        }
        readable
    }

    /// Composes a stopped bundle's content. `None` if that is empty, or if the record is from a deleted bundle of the
    /// same name, which may have trusted quite different sources.
    fn compose_stopped(&self, mut next: Record) -> Option<Composed> {
        next.keys.get_or_insert_with(|| TargetKeys::new(&self.spec.target));
        let is_own = next.uid.get_or_insert_with(|| self.uid.to_owned()) == self.uid;
        is_own.then(|| self.compose(next)).filter(|composed| !composed.bundle.is_empty())
    }

    fn advance(&self, present: &Origins) -> Record {
        let present = origins::filtered(present, |_, certificate| self.may_deliver(certificate));
        self.record.advance(present, self.keep(), self.now, |certificate| self.may_retain(certificate))
    }

    fn compose(&self, record: Record) -> Composed {
        let mut origins: BTreeMap<_, _> =
            origins::each(&record.present).map(|(origin, it)| (it.clone(), origin.to_string())).collect();
        let mut retained = Vec::new();
        for (certificate, until) in record.retained(self.keep()) {
            origins.entry(certificate.clone()).or_insert_with(|| {
                let (subject, sha256) = (certificate.subject().to_owned(), certificate.fingerprint());
                retained.push(RetainedCertificate { subject, sha256, until: Some(Time(until)) });
                "keepRemovedFor".to_owned()
            });
        }
        let mut keys = [DataKind::ConfigMap, DataKind::Secret]
            .into_iter()
            .flat_map(|kind| record.keys.as_ref()?.of(kind))
            .flatten();
        let has_store = keys.any(|key| key.format().is_store());
        let unloadable = origins.iter().filter(|_| has_store).filter_map(|(certificate, source)| {
            let mut entry = skipped(Some(certificate), source, certificate.truststore_problem()?);
            entry.target = Some("truststores".to_owned());
            Some(entry)
        });
        let drops_expired = self.spec.drop.as_ref().is_some_and(|drop| drop.expired == Some(true));
        let expiries = origins.keys().filter(|_| drops_expired).map(Certificate::not_after);
        let ends = record.retained(self.keep()).map(|(_, until)| until).filter(|until| *until > self.now);
        let (changes_at, bundle) = (ends.chain(expiries).min(), origins.keys().cloned().collect());
        let skipped = self.left_out(&bundle).into_iter().chain(unloadable).collect();
        Composed { skipped, bundle, record, retained, anchors: Bundle::default(), changes_at, origins }
    }

    fn left_out(&self, bundle: &Bundle) -> Vec<SkippedCertificate> {
        // Do not report a certificate as skipped if one source withholds it and another gives it.
        let given: Vec<_> =
            self.gathered.withheld.iter().filter(|it| bundle.contains(it)).map(Certificate::fingerprint).collect();
        let by_sources =
            self.gathered.skipped.iter().filter(|entry| entry.sha256.as_ref().is_none_or(|it| !given.contains(it)));
        let dropped = origins::each(&self.gathered.origins)
            .filter_map(|(origin, it)| Some((it, skipped(Some(it), origin, self.why_dropped(it)?))));
        by_sources.cloned().chain(dropped.collect::<BTreeMap<_, _>>().into_values()).collect()
    }

    fn keep(&self) -> Duration {
        self.spec.keep_removed_for.as_ref().map_or(Duration::ZERO, killick_api::Duration::get)
    }

    fn why_dropped(&self, certificate: &Certificate) -> Option<&'static str> {
        let drop = self.spec.drop.as_ref()?;
        if !drop.fingerprints.is_empty() && drop.lists(&certificate.fingerprint()) {
            return Some("drop.fingerprints lists it");
        }
        if drop.expired == Some(true) && certificate.not_after() < self.now {
            return Some("it has expired, and drop.expired is set");
        }
        (drop.non_ca == Some(true) && !certificate.is_ca()).then_some("it is not a CA, and drop.nonCA is set")
    }

    fn may_deliver(&self, certificate: &Certificate) -> bool {
        self.why_dropped(certificate).is_none() && !self.gathered.rejected.contains(certificate)
    }

    fn may_retain(&self, certificate: &Certificate) -> bool {
        self.may_deliver(certificate) && !self.gathered.withheld.contains(certificate)
    }
}

impl Composed {
    /// The SHA-256 of the PEM.
    pub(super) fn digest(&self) -> String {
        killick_pki::sha256_hex(self.bundle.pem().as_bytes())
    }

    /// The data keys of the copies of this kind. `None` if the kind was added to the target while the bundle is
    /// stopped.
    pub(crate) fn keys(&self, kind: DataKind) -> Option<&[BundleKey]> {
        self.record.keys.as_ref()?.of(kind)
    }

    /// Finds the certificates that a ClusterTrustBundle can hold, since one bad entry makes the API server refuse the
    /// whole object. `refused` has the fingerprints of those that passed killick's own check and that the API server
    /// refused anyway.
    pub(super) fn choose_anchors(&mut self, refused: &BTreeSet<String>) {
        for (certificate, source) in &self.origins {
            let by_server = refused.contains(&certificate.fingerprint()).then_some(REFUSED_BY_SERVER);
            match certificate.trust_anchor_problem().or(by_server) {
                Some(reason) => {
                    let mut entry = skipped(Some(certificate), source, reason);
                    entry.target = Some(DataKind::ClusterTrustBundle.name().to_owned());
                    self.skipped.push(entry);
                }
                None => self.anchors.extend([certificate.clone()]),
            }
        }
    }

    /// A sentence that names the source with the most certificates, for the message that a bundle is too large.
    pub(super) fn largest_source(&self) -> String {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.origins.values().for_each(|source| *counts.entry(source).or_default() += 1);
        let (source, count) = counts.into_iter().max_by_key(|(_, count)| *count).unwrap_or_default();
        format!("Of its {} certificates, {count} come from {source}", self.origins.len())
    }
}

/// A ConfigMap's or a Secret's data.
pub(crate) fn body(kind: DataKind, keys: &[BundleKey], bundle: &Bundle) -> Result<Body, Problem> {
    let mut body =
        Body { type_or_signer: if kind == DataKind::Secret { "Opaque" } else { "" }.to_owned(), ..Body::default() };
    let loadable: Bundle = bundle.iter().filter(|it| it.truststore_problem().is_none()).cloned().collect();
    refuse_size(kind, keys.iter().map(|key| (least_size(key.format(), bundle, &loadable), key.name())).collect())?;
    for key in keys {
        if loadable.is_empty() && key.format().is_store() {
            let message = format!(
                "Java can parse none of the certificates, and an empty store is never written. Remove the key {}",
                key.name()
            );
            return Err(Problem::new(reasons::EMPTY_BUNDLE, message));
        }
        let (name, password) = (key.name().to_owned(), key.password.as_deref());
        let profile = match key.profile.unwrap_or_default() {
            Pkcs12Profile::Modern2023 => Profile::Modern2023,
            Pkcs12Profile::LegacyDes => Profile::LegacyDes,
            Pkcs12Profile::LegacyRc2 => Profile::LegacyRc2,
        };
        match key.format() {
            Format::Jks => body.binary.extend([(name, loadable.jks(password.unwrap_or("changeit")))]),
            Format::Pkcs12 => body.binary.extend([(name, loadable.pkcs12(password, profile))]),
            Format::Pem => body.text.extend([(name, bundle.pem())]),
            Format::Capath => {
                if let Some(other) = keys.iter().map(BundleKey::name).find(|it| killick_pki::is_capath_name(it)) {
                    let message = format!("the key {other} is named like those of capath. Give it another name");
                    return Err(Problem::new(reasons::INVALID_SPEC, message));
                }
                body.text.extend(bundle.capath());
            }
        }
    }
    if kind == DataKind::Secret {
        body.binary.extend(std::mem::take(&mut body.text).into_iter().map(|(key, text)| (key, text.into_bytes())));
    }
    Ok(body)
}

/// No encoding of the certificates is smaller than this.
fn least_size(format: Format, bundle: &Bundle, loadable: &Bundle) -> usize {
    let der = |bundle: &Bundle| bundle.iter().map(|it| it.der().len()).sum::<usize>();
    if format.is_store() { der(loadable) } else { der(bundle) * 4 / 3 }
}

pub(super) fn trust_bundle_body(signer: &str, anchors: &Bundle) -> Body {
    Body {
        type_or_signer: signer.to_owned(),
        text: [(TRUST_BUNDLE.to_owned(), anchors.pem())].into(),
        ..Body::default()
    }
}

/// The API server requires the name of a ClusterTrustBundle with a signer to start with that signer, with `:` for `/`.
pub(super) fn trust_bundle_name(signer: &str, name: &str) -> String {
    if signer.is_empty() { name.to_owned() } else { format!("{}:{name}", signer.replace('/', ":")) }
}

pub(crate) fn describe(entry: &SkippedCertificate) -> String {
    let what = entry.subject.as_ref().map_or_else(String::new, |subject| format!("{subject} of "));
    let target = entry.target.as_ref().map_or_else(String::new, |target| format!(" of the {target}"));
    format!("{what}{} is left out{target}: {}", entry.source.as_deref().unwrap_or_default(), entry.reason)
}
