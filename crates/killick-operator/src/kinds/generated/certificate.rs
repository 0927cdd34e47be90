//! Decides when a certificate is issued, and which CAs `ca.crt` holds.
//!
//! Peers read their Secrets at different moments. So a new CA is trusted for `settle` before it signs, and the old one for as
//! long again afterwards.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use killick_api::reasons;
use killick_pki::Certificate;
use killick_pki::certify::{Application, Pair, PairError};
use killick_pki::issue::{BACKDATE, due};

use super::draft::{Draft, Rotation, Settling};
use super::issuer::{Issuer, refusal};
use super::job::{Issue, Job, KeySource, pem};
use super::recipe::{CA_KEY, CertificateRecipe};
use crate::model::object::Key;
use crate::model::problem::Problem;

/// Quick rotations must not let `ca.crt` grow without end.
const MOST_RETIRING: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    /// A CA keeps its key and its subject.
    Renewal,
    NewKey,
}

/// The certificate and key that the Secret has.
pub(super) fn held(draft: &Draft, recipe: &CertificateRecipe) -> Result<Pair, PairError> {
    let [certificate, key] = recipe.keys.each_ref().map(|key| draft.get(key).unwrap_or_default());
    Pair::read(certificate, key)
}

/// Moves the pair if the spec has renamed its keys. It would otherwise count as absent, and a CA would be made anew.
pub(super) fn follow_keys(draft: &mut Draft, recipe: &CertificateRecipe) {
    let old = draft.record.certificate_keys.replace(recipe.keys.clone());
    let Some(old) = old.filter(|old| *old != recipe.keys) else { return };
    let moved = old.map(|key| (draft.body.binary.remove(&key), draft.record.keys.remove(&key)));
    for (key, (value, is_irreplaceable)) in recipe.keys.iter().zip(moved) {
        if let Some(value) = value {
            draft.keep_as_previous(key);
            draft.set(key, value);
        }
        draft.record.keys.extend(is_irreplaceable.then(|| key.clone()));
    }
}

/// `keep` is `keepPreviousFor`.
pub(super) fn decide(
    draft: &mut Draft,
    secret: &Key,
    recipe: &CertificateRecipe,
    issuer: Option<&Issuer>,
    keep: Option<Duration>,
) -> Result<(), Problem> {
    let held = held_or_adopted(draft, secret, recipe, issuer)?;
    draft.expiry = held.as_ref().map(|it| it.certificate.not_after());
    let was_ca = held.as_ref().is_some_and(|it| it.certificate.is_ca());
    let next_issuer = draft.record.next_issuer.take();
    let need = match &held {
        Some(held) => {
            refuse_harm(draft, recipe, held, issuer)?;
            need(draft, recipe, held, issuer, next_issuer)
        }
        None => Need::NewKey,
    };
    draft.record.keys.retain(|key| !recipe.keys.contains(key));
    draft.record.keys.extend(recipe.keys.iter().filter(|_| recipe.holder.is_ca).cloned());
    if need != Need::Nothing {
        // A leaf of killick's can be issued again. Anything else may be known nowhere else.
        if draft.record.certificate_is_adopted || (need == Need::NewKey && (was_ca || recipe.holder.is_ca)) {
            recipe.keys.iter().for_each(|key| draft.keep_as_previous(key));
        }
        (draft.record.certificate, draft.record.certificate_is_adopted) = (Some(recipe.hash.clone()), false);
    }

    let chain = issuer.map(Issuer::intermediates).unwrap_or_default();
    let has_old_chain = |held: &&Pair| !chain.is_empty() && held.chain != chain && draft.settling.is_none();
    let rechained = held.as_ref().filter(has_old_chain);
    let is_leaving = held.as_ref().is_some_and(|held| match issuer {
        Some(issuer) => need != Need::Nothing && !held.certificate.names_as_issuer(&issuer.pair.certificate),
        None => need == Need::NewKey || (need == Need::Renewal && !held.certificate.names_as_issuer(&held.certificate)),
    });
    let trust = Trust {
        held: held.as_ref(),
        stays: need == Need::Nothing && rechained.is_none(),
        is_leaving: is_leaving || rechained.is_some(),
        overlap: recipe.issuer.as_ref().map(|(_, settle)| *settle).or(keep).unwrap_or_default(),
    };
    let anchors = trust.anchors(draft, issuer);
    if need == Need::Nothing {
        rechained.inspect(|held| draft.set(&recipe.keys[0], pem([&held.certificate].into_iter().chain(&chain))));
        draft.set(CA_KEY, pem(&anchors));
        return Ok(());
    }
    let renewed = held.filter(|_| need == Need::Renewal);
    draft.jobs.push(Job::Certificate(Box::new(Issue {
        application: Application {
            holder: recipe.holder.clone(),
            renews: renewed.as_ref().map(|it| it.certificate.clone()),
            issuer: issuer.map(|it| it.pair.clone()),
        },
        key: renewed.map_or(KeySource::New(recipe.algorithm), |it| KeySource::Kept(it.key)),
        lifetime: recipe.lifetime,
        latest_end: issuer.map_or(Timestamp::MAX, Issuer::end),
        chain,
        anchors,
        keys: recipe.keys.clone(),
    })));
    Ok(())
}

/// Like [`held`]. A pair that was there before killick's first is recorded as adopted, and as current if it fits the spec.
fn held_or_adopted(
    draft: &mut Draft,
    secret: &Key,
    recipe: &CertificateRecipe,
    issuer: Option<&Issuer>,
) -> Result<Option<Pair>, Problem> {
    let held = held(draft, recipe);
    if draft.record.certificate.is_some() || recipe.keys.iter().all(|key| draft.get(key).is_none()) {
        return Ok(held.ok());
    }
    draft.record.certificate_is_adopted = true;
    match &held {
        Ok(Pair { certificate, .. }) => {
            let fits = recipe.holder.is_named_in(certificate)
                && issuer.is_none_or(|it| certificate.names_as_issuer(&it.pair.certificate));
            draft.record.certificate = fits.then(|| recipe.hash.clone());
        }
        Err(error) if draft.rotation != Rotation::Asked => {
            let [certificate, key] = &recipe.keys;
            let message =
                format!("{secret}: {error}. Correct {certificate} and {key}, or remove both to have new ones made");
            return Err(Problem::new(reasons::TARGET_INVALID, message));
        }
        Err(_) => {}
    }
    Ok(held.ok())
}

fn refuse_harm(draft: &Draft, recipe: &CertificateRecipe, held: &Pair, issuer: Option<&Issuer>) -> Result<(), Problem> {
    if !held.certificate.is_ca() {
        return Ok(());
    } else if !recipe.holder.is_ca && draft.rotation != Rotation::Asked {
        let message =
            "the Secret holds a CA, which a leaf would replace. Set spec.certificate.isCA, or run killick rotate";
        return Err(Problem::new(reasons::INVALID_SPEC, message));
    }
    let own = held.certificate.identity();
    let descends = |it: &&Issuer| {
        [&it.pair.certificate]
            .into_iter()
            .chain(&it.pair.chain)
            .any(|link| link.names_as_issuer(&held.certificate) || link.identity() == own)
    };
    issuer.filter(descends).map_or(Ok(()), |it| Err(refusal(&it.key, &"this CA has issued it")))
}

/// While a new issuer settles, it notes that in the draft. `next_issuer` is what the last write has noted.
fn need(
    draft: &mut Draft,
    recipe: &CertificateRecipe,
    Pair { certificate, .. }: &Pair,
    issuer: Option<&Issuer>,
    next_issuer: Option<(String, Timestamp)>,
) -> Need {
    let (is_ca, end) = (recipe.holder.is_ca, certificate.not_after());
    if draft.rotation == Rotation::Asked
        || (draft.rotation == Rotation::Scheduled && is_ca)
        || certificate.is_ca() != is_ca
    {
        return Need::NewKey;
    }
    let is_from_another = issuer.is_some_and(|it| !certificate.names_as_issuer(&it.pair.certificate));
    let is_edited = draft.record.certificate.as_ref() != Some(&recipe.hash);
    let is_due = match issuer.zip(recipe.issuer.as_ref()) {
        Some((issuer, (_, settle))) if is_from_another => {
            let identity = issuer.pair.certificate.identity();
            let since = next_issuer.filter(|(it, _)| *it == identity).map_or(draft.now, |(_, since)| since);
            // The old CA can no longer renew it, so the wait ends while a sixth of its life is left.
            let last_call = end - (end.duration_since(certificate.not_before()) - BACKDATE).abs() / 6;
            let settled = since.checked_add(*settle).unwrap_or(Timestamp::MAX).min(last_call);
            let has_settled = draft.has_come(settled);
            if !has_settled {
                draft.record.next_issuer = Some((identity, since));
                draft.settling = Some(Settling { until: settled, holds_an_edit: is_edited });
            }
            has_settled
        }
        _ => {
            // One that ends with its issuer gains nothing from a renewal.
            let gains = issuer.is_none_or(|it| it.end() > end);
            let lifetime = if draft.record.certificate_is_adopted { Duration::MAX } else { recipe.lifetime };
            is_edited
                || draft.rotation == Rotation::Scheduled
                || (gains && draft.has_come(due(certificate, lifetime).min(end)))
        }
    };
    match (is_due, is_ca) {
        (false, _) => Need::Nothing,
        (true, true) => Need::Renewal,
        (true, false) => Need::NewKey,
    }
}

/// What decides `ca.crt`.
struct Trust<'a> {
    held: Option<&'a Pair>,
    /// Whether the certificate and its chain stay.
    stays: bool,
    /// Whether it is about to depend on other CAs than before.
    is_leaving: bool,
    /// How long those stay then.
    overlap: Duration,
}

impl Trust<'_> {
    /// The certificates of `ca.crt`, but for a self-signed one that is yet to be issued. It records which of them are retiring.
    fn anchors(&self, draft: &mut Draft, issuer: Option<&Issuer>) -> Vec<Certificate> {
        let listed = draft.get(CA_KEY).and_then(|it| killick_pki::read(it).ok()).map(|it| it.certificates);
        let (listed, top) = (listed.unwrap_or_default(), self.held.map(Pair::top));
        let is_in_use = |it: &&Certificate| top.is_some_and(|top| top.names_as_issuer(it) || top == *it);
        let mut in_use: Vec<_> =
            top.into_iter().filter(|it| it.names_as_issuer(it)).chain(&listed).filter(is_in_use).collect();
        if in_use.is_empty() && issuer.is_none() {
            in_use.extend(top);
        }
        if self.is_leaving {
            draft.record.retiring.extend(in_use.iter().map(|it| (it.identity(), draft.now)));
        }
        let mut retiring = Vec::from_iter(std::mem::take(&mut draft.record.retiring));
        retiring.retain(|(_, since)| !draft.has_passed(self.overlap, *since));
        retiring.sort_by_key(|(_, since)| std::cmp::Reverse(*since));
        draft.record.retiring.extend(retiring.into_iter().take(MOST_RETIRING));

        let overlapping =
            in_use.iter().copied().chain(&listed).filter(|it| draft.record.retiring.contains_key(&it.identity()));
        let needed = in_use.iter().copied().filter(|_| self.stays);
        let mut anchors: Vec<_> =
            issuer.iter().flat_map(|it| &it.anchors).chain(needed).chain(overlapping).cloned().collect();
        let mut seen = BTreeSet::new();
        anchors.retain(|it| !draft.has_come(it.not_after()) && seen.insert(it.identity()));
        issuer.inspect(|it| draft.wake_at(it.end()));
        anchors
    }
}
