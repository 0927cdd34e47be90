//! Reads a bundle's sources, and the certificates in them.

use std::collections::{BTreeMap, BTreeSet};

use killick_api::selector::{self, LabelSelector};
use killick_api::{BundleSource, SkippedCertificate, glob_matches, reasons};
use killick_pki::{Bundle, Certificate, Reading, SkipReason};

use super::origins::{Given, Origin, Origins};
use crate::deliver::marks;
use crate::inputs::{Inputs, Search};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Object, TRUST_BUNDLE};
use crate::model::owner::Identity;
use crate::model::problem::Problem;
use crate::settings::DefaultCas;

/// The [`Given::source`] of every inline source.
const INLINE: &str = "inline";
const SENT: &str = "another namespace sent it, and a selector takes no such copy";

/// What the sources hold, as far as they could be read.
#[derive(Default)]
pub(crate) struct Gathered {
    pub(super) origins: Origins,
    /// Certificates that a source marks as distrusted. They are left out even if another source gives them.
    pub(super) rejected: Bundle,
    /// Certificates that a source trusts only for other uses, or that have a negative serial number. Another source may
    /// still give them, but `keepRemovedFor` never retains them.
    pub(super) withheld: Bundle,
    pub(super) skipped: Vec<SkippedCertificate>,
    pub(super) default_ca_version: Option<String>,
    /// The objects that the sources name or select. Delivery must never write or remove them.
    pub(super) objects: BTreeSet<Key>,
    /// What is wrong with the first source that is broken.
    pub(super) problem: Option<Problem>,
    /// For each [`Given::source`], whether all of it could be read.
    pub(super) is_whole: BTreeMap<String, bool>,
}

/// A `configMap`, `secret` or `clusterTrustBundle` source, which selects objects by name or by label.
struct Selection<'a> {
    kind: DataKind,
    location: Location,
    name: Option<&'a str>,
    selector: Option<&'a LabelSelector>,
    signer: Option<&'a str>,
    key: &'a str,
    optional: bool,
}

/// Reads every source, and continues after one that is broken. `defaults` is `None` for the built-in roots, and
/// `before` is what the record says that each origin gave.
pub(super) async fn gather(
    sources: &[BundleSource],
    owner: &Identity,
    defaults: Option<&DefaultCas>,
    before: &Origins,
    inputs: &dyn Inputs,
) -> Gathered {
    let mut gathered = Gathered { objects: named(sources).collect(), ..Gathered::default() };
    let mut has_broken_inline = false;
    for (index, source) in sources.iter().enumerate() {
        let mut result = Ok(());
        if source.default_cas.is_some() {
            let DefaultCas { mut reading, version, is_elsewhere } =
                defaults.cloned().unwrap_or_else(DefaultCas::built_in);
            match before.get(&Origin::defaults()).filter(|_| is_elsewhere) {
                Some(recorded) => reading.certificates.extend(recorded.certificates.iter().cloned()),
                None if is_elsewhere => {
                    let message =
                        format!("the operator's default roots, {version}: give their file with --default-cas");
                    result = Err(Problem::new(reasons::NOT_CHECKED, message));
                }
                None => {}
            }
            gathered.take(Origin::defaults(), "defaultCAs", reading);
            gathered.default_ca_version = Some(version);
        } else if let Some(text) = &source.inline {
            let leniency = Leniency { blank: source.optional == Some(true), other_content: false };
            result =
                gathered.read(Origin::new(format!("sources[{index}].inline"), ""), INLINE, text.as_bytes(), leniency);
            has_broken_inline |= result.is_err();
        } else if let Some(selection) = Selection::of(source) {
            let added = match selection.fetch(inputs).await {
                // The cluster does not serve ClusterTrustBundles, so this optional source counts as absent.
                Err(problem)
                    if selection.optional
                        && selection.kind == DataKind::ClusterTrustBundle
                        && problem.reason != reasons::SOURCE_UNREADABLE =>
                {
                    Ok(())
                }
                objects => objects.and_then(|objects| gathered.add(&selection, objects, owner, before)),
            };
            *gathered.is_whole.entry(selection.describe()).or_insert(true) &= added.is_ok();
            result =
                added.map_err(|problem| Problem::new(problem.reason, format!("sources[{index}]: {}", problem.message)));
        }
        gathered.problem = gathered.problem.or(result.err());
    }
    // An inline source is identified only by its index. If one has moved, gone or broken, the record's inline origins
    // cannot be matched to the spec's, so they all count as not fully read.
    let mut inline = before.iter().filter(|(_, given)| given.source == INLINE && !given.certificates.is_empty());
    let are_in_place = inline.all(|(origin, _)| gathered.origins.contains_key(origin)) && !has_broken_inline;
    gathered.is_whole.insert(INLINE.to_owned(), are_in_place);
    gathered
}

/// The objects that sources give by name. Delivery must not write a copy there, even while the object does not exist.
pub(crate) fn named(sources: &[BundleSource]) -> impl Iterator<Item = Key> {
    sources.iter().filter_map(Selection::of).filter_map(|it| Some(Key::new(it.kind, &it.location, it.name?)))
}

/// What a key may hold in place of certificates, without being a broken source.
#[derive(Clone, Copy)]
struct Leniency {
    blank: bool,
    /// Any other kind of file, but no damaged certificate and no private key.
    other_content: bool,
}

impl<'a> Selection<'a> {
    fn of(source: &'a BundleSource) -> Option<Self> {
        let new = |kind, location, name: &'a Option<String>, selector: &'a Option<LabelSelector>, key| Self {
            kind,
            location,
            name: name.as_deref(),
            selector: selector.as_ref(),
            signer: None,
            key,
            optional: source.optional == Some(true),
        };
        if let Some(it) = &source.config_map {
            Some(new(
                DataKind::ConfigMap,
                Location::within(&it.namespace),
                &it.name,
                &it.selector,
                it.key.as_deref().unwrap_or("*"),
            ))
        } else if let Some(it) = &source.secret {
            Some(new(DataKind::Secret, Location::within(&it.namespace), &it.name, &it.selector, &it.key))
        } else {
            let it = source.cluster_trust_bundle.as_ref()?;
            let signer = it.signer_name.as_deref();
            Some(Self {
                signer,
                ..new(DataKind::ClusterTrustBundle, Location::Cluster, &it.name, &it.selector, TRUST_BUNDLE)
            })
        }
    }

    async fn fetch(&self, inputs: &dyn Inputs) -> Result<Vec<Object>, Problem> {
        match self.name {
            Some(name) => Ok(inputs.get(&Key::new(self.kind, &self.location, name)).await?.into_iter().collect()),
            None => {
                let selector = self.selector.cloned().unwrap_or_default();
                let search =
                    Search { kind: self.kind, location: &self.location, selector: &selector, signer: self.signer };
                let mut objects = inputs.list(&search).await?;
                // Never read a bundle's record as a source: it also holds certificates that were removed from that
                // bundle's sources.
                objects.retain(|object| !marks::is_record(&object.metadata));
                Ok(objects)
            }
        }
    }

    /// Identifies this source, as [`Given::source`]. The text is stored in the record, so its format must not change.
    fn describe(&self) -> String {
        let labels = self.selector.and_then(|it| selector::to_query(it).ok()).unwrap_or_default();
        let (kind, name) = (self.kind.name(), self.name.unwrap_or_default());
        let parts = [
            ("namespace", self.location.stored()),
            ("name", name),
            ("signer", self.signer.unwrap_or_default()),
            ("selector", &labels),
            ("key", self.key),
        ];
        let given =
            parts.iter().filter(|(_, value)| !value.is_empty()).map(|(field, value)| format!("; {field} {value}"));
        format!("{kind}{}", given.collect::<String>())
    }

    fn not_found(&self, only_own: bool, owner: &Identity) -> Problem {
        let what = match (self.name, self.kind.name()) {
            (Some(name), _) if only_own => format!("{} is", Key::new(self.kind, &self.location, name)),
            (Some(name), _) => format!("{} does not exist", Key::new(self.kind, &self.location, name)),
            (None, kind) if let Some(signer) = self.signer => format!("no {kind} of signer {signer} matches"),
            (None, kind) => format!("no {kind} in {} matches the selector", self.location.stored()),
        };
        let own = match (only_own, self.name) {
            (false, _) => "",
            (true, Some(_)) => " this bundle's own target, which is never read",
            (true, None) => ", but for this bundle's own targets, which are never read",
        };
        Problem::new(reasons::SOURCE_NOT_FOUND, format!("{what}{own}. Create it{}", other_remedies(owner)))
    }
}

impl Gathered {
    /// Whether this read shows what an origin in the record gives now, which may be nothing.
    ///
    /// While any source is broken, a source that has left the spec does not count as removed: the broken one may be the
    /// same source with a typo.
    pub(super) fn has_settled(&self, origin: &Origin, given: &Given) -> bool {
        let was_read = self.origins.contains_key(origin) && given.source != INLINE;
        self.problem.is_none() || was_read || self.is_whole.get(&given.source) == Some(&true)
    }

    /// Reads every key that it can, and returns the first problem.
    fn add(
        &mut self,
        source: &Selection,
        objects: Vec<Object>,
        owner: &Identity,
        before: &Origins,
    ) -> Result<(), Problem> {
        let (is_native, is_pattern) = (owner.kind.is_native(), source.key.contains('*'));
        let is_own = |object: &Object| {
            marks::named_owner(&object.name, &object.metadata).as_ref() == Some(&owner.id)
                || object.metadata.controller().is_some_and(|controller| controller.uid == owner.uid)
        };
        // trust-manager lets one object be both a source and a copy, under different keys.
        let may_share = !is_native && source.name.is_some() && !is_pattern;
        let (own, objects): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| is_own(object) && !may_share);
        // Whoever may send a Secret to this namespace must not thereby become a trusted CA.
        let sender = |object: &Object| {
            marks::sender_of(&object.key(source.kind), &object.metadata).filter(|_| source.name.is_none())
        };
        let (sent, objects): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| sender(object).is_some());
        self.skipped.extend(sent.iter().map(|object| skipped(None, &object.key(source.kind), SENT)));
        if objects.is_empty() && !source.optional {
            let mut problem = source.not_found(!own.is_empty(), owner);
            problem
                .message
                .extend(sent.first().map(|object| format!(". {} is skipped: {SENT}", object.key(source.kind))));
            return Err(problem);
        }
        let has_key = |object: &Object| object.body.entries().any(|(key, _)| glob_matches(source.key, key));
        // In trust-manager's Bundle, `optional` only means that a selector may match nothing, so a named key must still
        // exist. `*` comes from `includeAllKeys`, which accepts an object with no keys.
        let may_lack_key = if is_native { source.optional } else { is_pattern };
        // A named key must be in every object, and a pattern must match in some.
        let may_lack_key = may_lack_key || (is_pattern && objects.iter().any(has_key));
        let (description, mut result) = (source.describe(), Ok(()));
        for object in &objects {
            let place = object.key(source.kind);
            if is_own(object) {
                self.objects.remove(&place);
            } else {
                self.objects.insert(place.clone());
            }
            if is_pattern && object.body.type_or_signer == "kubernetes.io/tls" {
                let message =
                    format!("{place} is of type kubernetes.io/tls, so its keys include a private one. Name a key");
                result = result.and(Err(Problem::new(reasons::INVALID_SOURCE, message)));
                continue;
            }
            match has_key(object) {
                true => {}
                false if may_lack_key => {
                    self.skipped.push(skipped(None, &place, &format!("it has no key {}", source.key)));
                }
                false => {
                    let message = format!("{place} has no key {}. Add it{}", source.key, other_remedies(owner));
                    result = result.and(Err(Problem::new(reasons::SOURCE_KEY_NOT_FOUND, message)));
                }
            }
            for (key, bytes) in object.body.entries().filter(|(key, _)| glob_matches(source.key, key)) {
                let origin = Origin::new(&place, if source.kind == DataKind::ClusterTrustBundle { "" } else { key });
                // A pattern may match keys that hold other files, which are skipped. A key that held certificates
                // before is an error instead, or damage to it would remove them silently.
                let other_content = is_pattern && !before.contains_key(&origin);
                let leniency = Leniency { blank: source.optional || !is_native, other_content };
                result = result.and(self.read(origin, &description, bytes, leniency).map_err(|mut problem| {
                    if is_pattern && !other_content {
                        problem.message += ". It gave certificates before: repair it, or delete the key to remove them";
                    }
                    problem
                }));
            }
        }
        result
    }

    fn read(&mut self, origin: Origin, source: &str, bytes: &[u8], leniency: Leniency) -> Result<(), Problem> {
        match killick_pki::read(bytes) {
            Ok(reading) => self.take(origin, source, reading),
            Err(error)
                if (leniency.blank && error.is_blank()) || (leniency.other_content && error.is_no_certificate()) =>
            {
                self.skipped.push(skipped(None, &origin, &error.to_string()));
            }
            Err(error) => return Err(Problem::new(reasons::INVALID_SOURCE, format!("{origin}: {error}"))),
        }
        Ok(())
    }

    fn take(&mut self, origin: Origin, source: &str, reading: Reading) {
        for left in reading.skipped {
            self.skipped.push(skipped(Some(&left.certificate), &origin, &left.reason.to_string()));
            let list = match left.reason {
                SkipReason::Distrusted => &mut self.rejected,
                SkipReason::OtherUses | SkipReason::NegativeSerial => &mut self.withheld,
            };
            list.extend([left.certificate]);
        }
        let given = Given { source: source.to_owned(), certificates: reading.certificates.into_iter().collect() };
        self.origins.entry(origin).or_insert(given);
    }
}

fn other_remedies(owner: &Identity) -> &'static str {
    if owner.kind.is_native() { ", correct the source, or mark it optional" } else { ", or correct the source" }
}

pub(super) fn skipped(certificate: Option<&Certificate>, source: &impl ToString, reason: &str) -> SkippedCertificate {
    SkippedCertificate {
        subject: certificate.map(|certificate| certificate.subject().to_owned()),
        sha256: certificate.map(Certificate::fingerprint),
        source: Some(source.to_string()),
        target: None,
        reason: reason.to_owned(),
    }
}
