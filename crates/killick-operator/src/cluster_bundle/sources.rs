//! Reads a bundle's sources, and the certificates in them.

use std::collections::{BTreeMap, BTreeSet};

use killick_api::selector::LabelSelector;
use killick_api::{BundleSource, SkippedCertificate, glob_matches};
use killick_pki::{Bundle, Certificate};

use crate::DefaultCas;
use crate::deliver::marks;
use crate::inputs::{Inputs, UNREADABLE};
use crate::object::{Key, Kind, Object, TRUST_BUNDLE};
use crate::owner::Identity;
use crate::problem::Problem;

/// What the sources hold.
#[derive(Default)]
pub(crate) struct Gathered {
    /// Each with the first source that has it. Those of `defaultCAs` are apart, since they are never retained.
    pub(crate) certificates: BTreeMap<Certificate, String>,
    pub(crate) defaults: Option<DefaultCas>,
    /// Certificates that a source holds and that must not be trusted.
    pub(crate) rejected: Bundle,
    pub(crate) skipped: Vec<SkippedCertificate>,
    /// The objects that were read.
    pub(crate) objects: BTreeSet<Key>,
}

/// A source that is one or more objects.
struct Selection<'a> {
    kind: Kind,
    namespace: &'a str,
    name: Option<&'a str>,
    selector: Option<&'a LabelSelector>,
    signer: &'a str,
    key: &'a str,
}

/// Fails on the first source that is broken. `defaults` is `None` for the built-in roots.
pub(crate) async fn gather(
    sources: &[BundleSource],
    owner: &Identity,
    defaults: Option<&DefaultCas>,
    inputs: Inputs<'_>,
) -> Result<Gathered, Problem> {
    let mut gathered = Gathered::default();
    for (index, source) in sources.iter().enumerate() {
        if source.default_cas.is_some() {
            gathered.defaults = Some(defaults.cloned().unwrap_or_else(DefaultCas::built_in));
        }
        if let Some(text) = &source.inline {
            gathered.read(format!("sources[{index}].inline"), text.as_bytes(), false)?;
        }
        let Some(selection) = Selection::of(source) else { continue };
        let optional = source.optional == Some(true);
        let result = match selection.fetch(inputs).await {
            // The cluster has no such API, so the source is absent.
            Err(problem) if optional && selection.kind == Kind::ClusterTrustBundle && problem.reason != UNREADABLE => {
                Ok(())
            }
            objects => objects.and_then(|objects| gathered.add(&selection, objects, owner, optional)),
        };
        result.map_err(|problem| Problem::new(problem.reason, format!("sources[{index}]: {}", problem.message)))?;
    }
    Ok(gathered)
}

/// The objects that sources name, which are never a target even while they are absent.
pub(crate) fn named(sources: &[BundleSource]) -> impl Iterator<Item = Key> {
    sources
        .iter()
        .filter_map(Selection::of)
        .filter_map(|source| Some(Key::new(source.kind, source.namespace, source.name?)))
}

impl<'a> Selection<'a> {
    fn of(source: &'a BundleSource) -> Option<Self> {
        let new = |kind, namespace, name: &'a Option<String>, selector: &'a Option<LabelSelector>, key| Self {
            kind,
            namespace,
            name: name.as_deref(),
            selector: selector.as_ref(),
            signer: "",
            key,
        };
        if let Some(it) = &source.config_map {
            Some(new(Kind::ConfigMap, &it.namespace, &it.name, &it.selector, it.key.as_deref().unwrap_or("*")))
        } else if let Some(it) = &source.secret {
            Some(new(Kind::Secret, &it.namespace, &it.name, &it.selector, &it.key))
        } else {
            let it = source.cluster_trust_bundle.as_ref()?;
            let signer = it.signer_name.as_deref().unwrap_or_default();
            Some(Self { signer, ..new(Kind::ClusterTrustBundle, "", &it.name, &it.selector, TRUST_BUNDLE) })
        }
    }

    async fn fetch(&self, inputs: Inputs<'_>) -> Result<Vec<Object>, Problem> {
        match self.name {
            Some(name) => Ok(inputs.get(&Key::new(self.kind, self.namespace, name)).await?.into_iter().collect()),
            None => {
                inputs.list(self.kind, self.namespace, &self.selector.cloned().unwrap_or_default(), self.signer).await
            }
        }
    }

    fn not_found(&self, only_own: bool, owner: &Identity) -> Problem {
        let what = match (self.name, self.kind.name()) {
            (Some(name), _) if only_own => format!("{} is", Key::new(self.kind, self.namespace, name)),
            (Some(name), _) => format!("{} does not exist", Key::new(self.kind, self.namespace, name)),
            (None, kind) if self.signer.is_empty() => format!("no {kind} in {} matches the selector", self.namespace),
            (None, kind) => format!("no {kind} of signer {} matches", self.signer),
        };
        let own = match (only_own, self.name) {
            (false, _) => "",
            (true, Some(_)) => " this bundle's own target, which is never read",
            (true, None) => ", but for this bundle's own targets, which are never read",
        };
        Problem::new("SourceNotFound", format!("{what}{own}. Create it{}", other_remedies(owner)))
    }
}

impl Gathered {
    fn add(
        &mut self,
        source: &Selection,
        objects: Vec<Object>,
        owner: &Identity,
        optional: bool,
    ) -> Result<(), Problem> {
        let is_pattern = source.key.contains('*');
        let is_own = |object: &Object| {
            marks::owner_of(&object.name, &object.marks).as_ref() == Some(&owner.id)
                || object.marks.controller().is_some_and(|controller| controller.uid == owner.uid)
        };
        // trust-manager lets a source and a copy be one object, each with its own key.
        let may_share = !owner.kind.is_native() && source.name.is_some() && !is_pattern;
        let (own, objects): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| is_own(object) && !may_share);
        if objects.is_empty() && !optional {
            return Err(source.not_found(!own.is_empty(), owner));
        }
        // For trust-manager's Bundle, `optional` only stands for a selector that matches nothing, and * for all keys.
        let may_lack_key = if owner.kind.is_native() { optional } else { is_pattern };
        let mut has_key = false;
        for (index, object) in objects.iter().enumerate() {
            let place = object.key(source.kind);
            if is_pattern && object.body.variant == "kubernetes.io/tls" {
                let message =
                    format!("{place} is of type kubernetes.io/tls, so its keys include a private one. Name a key");
                return Err(Problem::new("InvalidSource", message));
            }
            has_key &= is_pattern;
            for (key, bytes) in object.body.entries().filter(|(key, _)| glob_matches(source.key, key)) {
                let name = if source.kind == Kind::ClusterTrustBundle {
                    place.to_string()
                } else {
                    format!("{place}, key {key}")
                };
                self.read(name, bytes, is_pattern)?;
                has_key = true;
            }
            // A named key must be in every object, and a pattern must match in some.
            if !has_key && !may_lack_key && (!is_pattern || index + 1 == objects.len()) {
                let message = format!("{place} has no key {}. Add it{}", source.key, other_remedies(owner));
                return Err(Problem::new("SourceKeyNotFound", message));
            }
            self.objects.extend((!is_own(object)).then_some(place));
        }
        Ok(())
    }

    fn read(&mut self, source: String, bytes: &[u8], may_hold_none: bool) -> Result<(), Problem> {
        match killick_pki::read(bytes) {
            Ok(reading) => {
                for certificate in reading.certificates {
                    self.certificates.entry(certificate).or_insert_with(|| source.clone());
                }
                for left in reading.skipped {
                    self.skipped.push(skipped(Some(&left.certificate), &source, &left.reason.to_string()));
                    self.rejected.extend([left.certificate]);
                }
            }
            Err(error) if may_hold_none && error.is_no_certificate() => {
                self.skipped.push(skipped(None, &source, &error.to_string()));
            }
            Err(error) => return Err(Problem::new("InvalidSource", format!("{source}: {error}"))),
        }
        Ok(())
    }
}

fn other_remedies(owner: &Identity) -> &'static str {
    if owner.kind.is_native() { ", correct the source, or mark it optional" } else { ", or correct the source" }
}

pub(super) fn skipped(certificate: Option<&Certificate>, source: &str, reason: &str) -> SkippedCertificate {
    let mut entry = SkippedCertificate::default();
    entry.subject = certificate.map(|certificate| certificate.subject().to_owned());
    entry.sha256 = certificate.map(Certificate::fingerprint);
    (entry.source, entry.reason) = (Some(source.to_owned()), reason.to_owned());
    entry
}
