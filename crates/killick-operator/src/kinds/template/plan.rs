//! From a spec and its inputs to the Secret that should exist. No cluster is involved.

use std::sync::Arc;
use std::time::Duration;

use killick_api::{InputRef, SecretTemplateSpec, Template, reasons, syntax};
use rustix::time::{ClockId, clock_gettime};
use serde_json::{Value, json};

use super::check::{READS_ITSELF, check_template, sources};
use super::gather::Gathered;
use super::hashes::Hashes;
use super::shape::{Misfit, Shaped, shape};
use super::worker::{self, Job, Reply};
use crate::deliver::{Adoption, Content, Order, Output, OwnSources, Scope};
use crate::inputs::failure::{Failure, Stage, path};
use crate::inputs::lookup::core_kind;
use crate::model::fingerprint::{self, Digest};
use crate::model::object::{DataKind, Key};
use crate::model::owner::Identity;

/// Expansion stops at this size. It is well above a Secret's 1 MiB, so that most oversized Secrets are expanded in full
/// and the error can say which keys are large.
const LARGEST_EXPANSION: usize = 4 << 20;
/// The processor time for a whole template. Each value has its own limit on steps, but a template can have thousands of
/// values. By the wall clock a template would fail because others were running, and be remembered as faulty.
const LONGEST_EXPANSION: Duration = Duration::from_secs(10);
/// In a message that a template computed, any run of this many bytes from an input Secret's value is masked.
const SHORTEST_PART: usize = 4;

pub(crate) type Planned = Result<Secret, Box<Failure>>;

#[derive(Clone)]
pub(crate) struct Secret {
    pub(crate) name: String,
    pub(crate) content: Arc<Content>,
}

/// An order for the Secrets of these names, with no content.
pub(super) fn order<'a>(
    owner: &Identity,
    spec: &SecretTemplateSpec,
    names: impl IntoIterator<Item = &'a str>,
) -> Order {
    let adoption = Adoption::of(spec.adopt_existing, spec.adopt_predecessor);
    let output = |name| Output::new(DataKind::Secret, name, Scope::At(owner.id.location.clone()), None);
    Order {
        outputs: names.into_iter().map(output).collect(),
        // Also with no ytt: the Secret may still have the keys that an earlier version of the spec computed.
        spelt_keys: Some(spec.ytt.clone().unwrap_or_else(|| serde_json::json!(spec.template).to_string()).into()),
        ..Order::new(owner.clone(), adoption, spec.deletion_policy)
    }
}

/// The same, with the inputs that the spec names outright as its sources.
pub(crate) fn outline<'a>(
    owner: &Identity,
    spec: &SecretTemplateSpec,
    names: impl IntoIterator<Item = &'a str>,
) -> Order {
    Order { sources: named_inputs(owner, spec).collect(), ..order(owner, spec, names) }
}

pub(crate) fn names_every_input(owner: &Identity, spec: &SecretTemplateSpec) -> bool {
    named_inputs(owner, spec).count() == spec.input_resources.len()
}

/// On failure the order is incomplete, so the Secret stays.
pub(crate) fn fill(order: &mut Order, planned: &Planned) {
    let scope = Scope::At(order.owner.id.location.clone());
    order.complete = planned.is_ok();
    order.own_sources = if planned.is_ok() { OwnSources::Disown } else { OwnSources::Release };
    if let Ok(Secret { name, content }) = planned {
        order.outputs.push(Output::new(DataKind::Secret, name, scope, Some(content.clone())));
    }
}

/// Blocks for as long as the template runs. `uid` is the template's.
pub(super) fn plan(inputs: &Gathered, uid: &str, hashes: &mut Hashes) -> Planned {
    Stage::Template.refuse(&check_template(&inputs.spec, inputs.dialect))?;
    let document = match (&inputs.spec.ytt, &inputs.spec.template) {
        (Some(template), _) => evaluate(template, inputs)?,
        (None, template) => expand(template.as_ref().unwrap_or(&Template::default()), inputs, uid, hashes)?,
    };
    let location = &inputs.owner.location;
    let Shaped { name, metadata, immutable, body } =
        shape(&document, location.stored()).map_err(|misfit| explain(&misfit, inputs))?;
    let name = name.unwrap_or_else(|| inputs.owner.name.clone());
    let key = Key::new(DataKind::Secret, location, &name);
    // An absent input too, or the Secret would be written once and then never again.
    if inputs.sources.contains(&key) || inputs.absent.contains(&key) {
        return Err(Stage::Template.fails(
            reasons::TARGET_IS_INPUT,
            field(inputs, &["metadata", "name"]),
            READS_ITSELF,
        ));
    }
    let content = Content::new(DataKind::Secret, metadata, immutable, body).map_err(|problem| {
        // The message names data keys, and ytt can compute a key from a Secret's value, so mask it.
        let mut failure = Stage::Template.fails(problem.reason, field(inputs, &[]), inputs.mask(&problem.message, 8));
        failure.detail = Some(problem.message);
        failure
    })?;
    Ok(Secret { name, content })
}

/// A digest of the template and its inputs. While it is unchanged, [`plan`] gives the same result.
pub(super) fn fingerprint(inputs: &Gathered) -> Digest {
    let all = serde_json::to_vec(&(&inputs.spec.template, &inputs.spec.ytt, &inputs.values)).unwrap_or_default();
    fingerprint::digest(&[&all])
}

fn field(inputs: &Gathered, within_template: &[&str]) -> Vec<killick_api::Step> {
    if inputs.spec.ytt.is_some() { path(&["ytt"]) } else { path(&[&["template"], within_template].concat()) }
}

fn expand(template: &Template, inputs: &Gathered, uid: &str, hashes: &mut Hashes) -> Result<Value, Box<Failure>> {
    let mut document = json!({"immutable": template.immutable});
    let (mut size, started) = (0, processor_time());
    for (fields, source) in sources(template) {
        let fail = |reason, why: String| {
            Stage::Template.fails(reason, field(inputs, &fields), format!("template.{}: {why}", fields.join(".")))
        };
        let parsed = killick_template::Template::parse(source, inputs.dialect);
        let (key, mut unnamed) = (fields.last().copied().unwrap_or_default(), 0);
        let mut hash = |user: Option<&str>, password: &str| {
            if processor_time() - started > LONGEST_EXPANSION {
                return Err("the template has used up its 10 s of processor time");
            }
            unnamed += usize::from(user.is_none());
            hashes.get(&[uid, key, &user.map_or_else(|| format!(":{unnamed}"), str::to_owned)], password)
        };
        let text = parsed.and_then(|parsed| parsed.render_hashing(&inputs.values, &mut hash)).map_err(|error| {
            let mut failure = fail(reasons::TEMPLATE_FAILED, error.to_string());
            failure.line = source.contains('\n').then_some(error.line());
            failure
        })?;
        size += text.len();
        if size > LARGEST_EXPANSION {
            return Err(fail(
                reasons::OUTPUT_TOO_LARGE,
                format!(
                    "the keys up to this one take over {} MiB, and Kubernetes' limit is 1 MiB",
                    LARGEST_EXPANSION >> 20
                ),
            ));
        }
        if processor_time() - started > LONGEST_EXPANSION {
            return Err(fail(
                reasons::TEMPLATE_FAILED,
                format!("the keys up to this one took more than {LONGEST_EXPANSION:?} of processor time"),
            ));
        }
        *fields.iter().fold(&mut document, |parent, field| &mut parent[*field]) = text.into();
    }
    Ok(document)
}

/// What this thread has used so far.
fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

fn evaluate(template: &str, inputs: &Gathered) -> Result<Value, Box<Failure>> {
    let fail = |reason, message: String| Stage::Template.fails(reason, path(&["ytt"]), message);
    let reply = worker::run(&Job::Data { template: template.to_owned(), values: inputs.values.clone() });
    match reply.map_err(|error| fail(reasons::WORKER_FAILED, format!("ytt's process failed: {error}")).transient())? {
        Reply::Documents(documents) => {
            <[Value; 1]>::try_from(documents).map(|[document]| document).map_err(|documents| {
                fail(
                    reasons::INVALID_OUTPUT,
                    format!("ytt yields {} documents that are not empty, and must yield one", documents.len()),
                )
            })
        }
        Reply::Text { .. } => Err(fail(reasons::WORKER_FAILED, "ytt's process gave the wrong reply".into())),
        Reply::Failed { line, cause, detail, raised } => {
            let place = line.map_or_else(|| "ytt".to_owned(), |line| format!("ytt line {line}"));
            let cause = raised.map_or(cause, |raised| {
                // A message that appears literally in the template was not built from a Secret, so mask only whole
                // values in it, and not parts that match by chance.
                inputs.mask(&raised, if template.contains(&raised) { usize::MAX } else { SHORTEST_PART })
            });
            let mut failure = fail(reasons::TEMPLATE_FAILED, format!("{place}: {cause}"));
            (failure.line, failure.detail) = (line, Some(format!("{place}: {detail}")));
            Err(failure)
        }
    }
}

fn explain(misfit: &Misfit, inputs: &Gathered) -> Box<Failure> {
    // The failure is remembered, and a computed key can take megabytes.
    let fields: Vec<_> = misfit.fields.iter().map(|field| &field[..field.floor_char_boundary(400)]).collect();
    let message = |fields: &[&str]| {
        let root = if inputs.spec.ytt.is_some() { "ytt's output" } else { "template" };
        let separator = if inputs.spec.ytt.is_some() { ", at " } else { "." };
        format!("{root}{}{}: {}", if fields.is_empty() { "" } else { separator }, fields.join("."), misfit.complaint)
    };
    // A key that is not in the template's text was computed, perhaps from a Secret's value, so status must not show it.
    let is_written = |field: &str| inputs.spec.ytt.as_ref().is_none_or(|template| template.contains(field));
    let shown: Vec<_> = fields.iter().map(|field| if is_written(field) { field } else { "(a computed key)" }).collect();
    let mut failure = Stage::Template.fails(reasons::INVALID_OUTPUT, field(inputs, &fields), message(&shown));
    failure.detail = Some(message(&fields));
    failure
}

/// The Secrets and ConfigMaps that inputs name outright, with no expression.
pub(crate) fn named_inputs<'a>(owner: &'a Identity, spec: &'a SecretTemplateSpec) -> impl Iterator<Item = Key> + 'a {
    spec.input_resources.iter().filter_map(|input| {
        let InputRef { name, namespace, .. } = &input.ref_;
        let (name, namespace) = (name.as_deref()?, namespace.as_deref().unwrap_or(owner.id.location.stored()));
        let is_literal = syntax::is_object_name(name) && syntax::is_dns_label(namespace);
        core_kind(&input.ref_).filter(|_| is_literal).map(|kind| Key::within(kind, namespace, name))
    })
}
