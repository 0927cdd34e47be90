//! Decides which values are made, kept and dropped. It draws nothing, so every command can run it.

use jiff::Timestamp;
use killick_api::reasons;
use killick_pki::key::PrivateKey;
use killick_pki::openssh;

use super::certificate;
use super::draft::{Draft, Rotation};
use super::issuer::Issuer;
use super::job::Job;
use super::recipe::{Entry, Generator, Recipe, Source};
use super::record::{Record, request_id};
use crate::model::object::{Body, Key};
use crate::model::problem::Problem;

/// All that a decision depends on, beside the Secret.
pub(super) struct Situation {
    pub(super) recipe: Recipe,
    pub(super) key: Key,
    /// The GeneratedSecret's own record. It has no keys if it is about another Secret.
    pub(super) noted: Option<Record>,
    /// Its annotation `killick.dev/rotate`.
    pub(super) request: Option<String>,
    pub(super) issuer: Option<Issuer>,
    pub(super) now: Timestamp,
}

/// The Secret, or the default if there is none.
#[derive(Clone, Default)]
pub(super) struct Held {
    pub(super) body: Body,
    pub(super) record: Option<Record>,
    /// Whether this very object has written it, and not an earlier one of its name, or someone else.
    pub(super) is_its_work: bool,
}

pub(super) fn decide(situation: &Situation, held: Held) -> Result<Draft, Problem> {
    let Situation { recipe, key, noted, request, issuer, now } = situation;
    let mut record = held.record.unwrap_or_default();
    let request = request.as_deref().map(request_id);
    let is_new = |id: &String| !noted.iter().chain([&record]).any(|it| it.requests.contains(id));
    // What an object brings along when it is created, as from Git or a back-up, asks for nothing.
    let is_asked = request.as_ref().is_some_and(is_new) && (noted.is_some() || held.is_its_work);
    record.remember(request, noted.as_ref());
    record.keys.extend(noted.iter().flat_map(|it| it.keys.clone()));
    let generated_at = *record.generated_at.get_or_insert(*now);
    let mut draft = Draft::new(held.body, record, *now);
    if let Some(certificate) = &recipe.certificate {
        certificate::follow_keys(&mut draft, certificate);
    }

    let lost = lost_keys(recipe, &draft);
    if is_asked {
        draft.rotation = Rotation::Asked;
    } else if !lost.is_empty() {
        return Err(loss(key, &lost, draft.body.binary.is_empty()));
    } else if recipe.rotate_every.is_some_and(|every| draft.has_passed(every, generated_at)) {
        draft.rotation = Rotation::Scheduled;
    }
    if draft.rotation != Rotation::None {
        draft.record.generated_at = Some(*now);
        // The value before a lost one may be all that is left of that credential.
        let dropped: Vec<_> = draft.record.previous.keys().filter(|key| !lost.contains(key)).cloned().collect();
        dropped.iter().for_each(|key| draft.drop_previous(key));
    }
    draft.record.keys.retain(|key| draft.body.get(key).is_some());

    let literals = std::mem::take(&mut draft.record.literals);
    for Entry { key: name, source } in &recipe.entries {
        match source {
            Source::Literal(text) => set_literal(&mut draft, name, text, literals.contains(name)),
            Source::Drawn(generator) => keep_or_draw(&mut draft, key, name, generator)?,
        }
    }
    if let Some(certificate) = &recipe.certificate {
        certificate::decide(&mut draft, key, certificate, issuer.as_ref(), recipe.keep_previous_for)?;
    }
    for (key, since) in draft.record.previous.clone() {
        if recipe.keep_previous_for.is_some_and(|keep| draft.has_passed(keep, since)) {
            draft.drop_previous(&key);
        }
    }
    Ok(draft)
}

/// The keys that the spec asks for, that were generated, and that are gone.
fn lost_keys(recipe: &Recipe, draft: &Draft) -> Vec<String> {
    let drawn = recipe.entries.iter().filter(|it| matches!(it.source, Source::Drawn(_))).map(|it| &it.key);
    let of_ca = recipe.certificate.iter().filter(|it| certificate::held(draft, it).is_err()).flat_map(|it| &it.keys);
    let missing = drawn.filter(|key| draft.get(key).is_none()).chain(of_ca);
    missing.filter(|key| draft.record.keys.contains(*key)).cloned().collect()
}

fn loss(key: &Key, lost: &[String], is_all: bool) -> Problem {
    let what = if is_all { "is gone, with" } else { "no longer has" };
    let message = format!(
        "{key} {what} what was generated for {}. Restore it, or have every value replaced with killick rotate",
        lost.join(", ")
    );
    Problem::new(reasons::SECRET_LOST, message)
}

fn set_literal(draft: &mut Draft, name: &str, text: &str, was_literal: bool) {
    // Any other value that it replaces may be known nowhere else.
    if !was_literal && draft.get(name) != Some(text.as_bytes()) {
        draft.keep_as_previous(name);
    }
    draft.record.keys.remove(name);
    draft.record.literals.insert(name.to_owned());
    draft.set(name, text);
}

fn keep_or_draw(draft: &mut Draft, key: &Key, name: &String, generator: &Generator) -> Result<(), Problem> {
    draft.record.keys.insert(name.clone());
    let Some(value) = draft.get(name).filter(|_| draft.rotation == Rotation::None) else {
        [name].into_iter().chain(generator.public_key()).for_each(|name| draft.keep_as_previous(name));
        draft.jobs.push(Job::Value(name.clone(), generator.clone()));
        return Ok(());
    };
    if let Generator::Key { is_ssh, public_key: Some(public_key), .. } = generator
        && draft.get(public_key).is_none()
    {
        let derived =
            if *is_ssh { openssh::authorized_key(value) } else { PrivateKey::read(value).map(|it| it.public_pem()) };
        let message =
            format!("{key}: {name} is no private key from which {public_key} could be made. Correct it, or rotate");
        draft.set(public_key, derived.ok_or_else(|| Problem::new(reasons::TARGET_INVALID, message))?);
    }
    Ok(())
}
