//! Resolves a template's inputs, and builds the values that the template sees. The caller does each lookup, so the
//! operator and `render` share this code.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use killick_api::kinds::OwnerKind;
use killick_api::{InputRef, InputResource, SecretTemplateSpec, reasons};
use killick_template::{Dialect, Template};
use serde_json::{Map, Value};

use super::check::check_inputs;
use super::cost::parsed_size;
use crate::inputs::failure::{Failure, Stage, input_path};
use crate::inputs::lookup::{LARGEST_JSON, Lookup, MOST_MATCHES, Matches, core_kind, is_secret, name_of};
use crate::model::object::{DataKind, Key};
use crate::model::owner::OwnerId;

/// In each namespace, only one template at a time may keep inputs that take more memory than this, which bounds what one
/// tenant's templates use together.
const LARGE_INPUTS: usize = 256 << 10;
/// The limit on all of a template's inputs together, once parsed. Without it and [`LARGEST_JSON`], 64 inputs could hold
/// one large object 64 times over.
const LARGEST_PARSED: usize = 32 << 20;

/// Gathers the inputs in order: [`Self::next`] says what to look for, and [`Self::add`] takes what was found.
pub(crate) struct Gathered {
    pub(super) spec: SecretTemplateSpec,
    pub(super) dialect: Dialect,
    pub(super) owner: OwnerId,
    /// From each input's name to its object, to a list of them, or to null.
    pub(super) values: Value,
    /// The Secrets and ConfigMaps among them, which no owner may adopt or replace.
    pub(super) sources: BTreeSet<Key>,
    /// Those that an optional input names, and that do not exist.
    pub(super) absent: BTreeSet<Key>,
    /// The size of `values`, as JSON and in memory.
    json_size: usize,
    parsed_size: usize,
    /// See [`Matches::sent`].
    pub(super) skipped: Vec<String>,
    done: usize,
}

impl Gathered {
    pub(crate) fn new(spec: SecretTemplateSpec, dialect: Dialect, owner: OwnerId) -> Result<Self, Box<Failure>> {
        // Validation also enforces that a template with no ServiceAccount reads only Secrets of its own namespace.
        Stage::Inputs.refuse(&killick_api::validate_spec(OwnerKind::SecretTemplate, &spec))?;
        Stage::Inputs.refuse(&check_inputs(&spec, dialect))?;
        Ok(Self {
            spec,
            dialect,
            owner,
            values: Map::new().into(),
            sources: BTreeSet::new(),
            absent: BTreeSet::new(),
            json_size: 0,
            parsed_size: 0,
            skipped: Vec::new(),
            done: 0,
        })
    }

    pub(crate) fn next(&mut self) -> Result<Option<Lookup>, Box<Failure>> {
        while let Some(input) = self.spec.input_resources.get(self.done).cloned() {
            let name = self.expand(&input, "name", input.ref_.name.as_deref());
            let namespace = self.expand(&input, "namespace", input.ref_.namespace.as_deref());
            match (name, namespace) {
                (Ok(name), Ok(namespace)) => {
                    let namespace = namespace.unwrap_or_else(|| self.owner.location.stored().to_owned());
                    let (account, owner) = (self.spec.service_account_name.clone(), self.owner.clone());
                    return Ok(Some(Lookup { input, namespace, name, account, owner, index: self.done }));
                }
                (Err(Some(failure)), _) | (_, Err(Some(failure))) => return Err(failure),
                _ => self.set(&input, Value::Null),
            }
        }
        Ok(None)
    }

    /// Expands the expressions in `ref.name` or `ref.namespace`. `Err(None)` means that this input is optional and
    /// refers to an absent input, so it counts as absent too.
    fn expand(
        &self,
        input: &InputResource,
        field: &str,
        source: Option<&str>,
    ) -> Result<Option<String>, Option<Box<Failure>>> {
        let Some(source) = source else { return Ok(None) };
        let fail = |reason, why: String| {
            let message = format!("input {}: ref.{field}: {why}", input.name);
            Err(Some(Stage::Inputs.fails(reason, input_path(self.done, &["ref", field]), message)))
        };
        match Template::parse(source, self.dialect).and_then(|template| template.render_name(&self.values)) {
            Ok(text) if is_segment(&text) => Ok(Some(text)),
            Ok(_) => fail(
                reasons::INVALID_REFERENCE,
                format!("{source} is not one name: it is empty, too long, '.' or '..', or has '/' or '%'"),
            ),
            Err(error) if error.absent_input().is_some() && input.optional == Some(true) => Err(None),
            Err(error) if error.absent_input().is_some() => fail(reasons::INPUT_NOT_FOUND, error.to_string()),
            Err(error) => fail(reasons::INVALID_REFERENCE, error.to_string()),
        }
    }

    /// Whether the inputs would be large once `matches` is added.
    pub(super) fn is_large_with(&self, matches: &Matches) -> bool {
        self.parsed_size + matches.kept.iter().map(|json| parsed_size(json.get())).sum::<usize>() > LARGE_INPUTS
    }

    pub(crate) fn add(&mut self, lookup: &Lookup, matches: Matches) -> Result<(), Box<Failure>> {
        let InputRef { api_version, kind, .. } = &lookup.input.ref_;
        let described = lookup.describe(matches.cluster_scoped);
        let skipped = matches.sent.as_ref().map(|name| format!("{name} is skipped, since another namespace sent it"));
        self.skipped.extend(skipped.iter().map(|skipped| format!("input {}: {skipped}", lookup.input.name)));
        let how_many = if lookup.is_many() { "at least one" } else { "exactly one" };
        match matches.count {
            count if count > MOST_MATCHES && lookup.is_many() => {
                let message =
                    format!("{count} objects match {described}; the limit is {MOST_MATCHES}. Narrow the selector");
                return Err(lookup.fails(reasons::INPUTS_TOO_LARGE, message));
            }
            count @ 2.. if !lookup.is_many() => {
                let message = format!(
                    "{count} objects match {described}, and exactly one must. Narrow the selector, or set many"
                );
                return Err(lookup.fails(reasons::INPUT_AMBIGUOUS, message));
            }
            1.. => {}
            0 if lookup.input.optional == Some(true) => {}
            0 if matches.unknown_kind => {
                let message =
                    format!("the cluster has no kind {kind} in {api_version}. Install its CRD or correct the ref");
                return Err(lookup.fails(reasons::INPUT_KIND_UNKNOWN, message));
            }
            0 if lookup.is_search() => {
                let skipped = skipped.map(|skipped| format!(". {skipped}")).unwrap_or_default();
                let message = format!("0 objects match {described}, and {how_many} must{skipped}");
                return Err(lookup.fails(reasons::INPUT_NOT_FOUND, message));
            }
            0 => {
                let message = format!("{described} was not found. Create it or make the input optional");
                return Err(lookup.fails(reasons::INPUT_NOT_FOUND, message));
            }
        }
        if let Some((kind, name)) = core_kind(&lookup.input.ref_).zip(lookup.name.as_ref())
            && matches.count == 0
            && !lookup.is_search()
        {
            self.absent.insert(Key::within(kind, &lookup.namespace, name));
        }
        let objects = matches.kept.into_iter().map(|json| self.take(lookup, json.get()));
        let mut objects = objects.collect::<Result<Vec<_>, _>>()?;
        objects.sort_by(|a, b| name_of(a).cmp(name_of(b)));
        self.set(&lookup.input, if lookup.is_many() { objects.into() } else { objects.pop().into() });
        Ok(())
    }

    /// One object, as the template is to see it.
    fn take(&mut self, lookup: &Lookup, json: &str) -> Result<Value, Box<Failure>> {
        let mut object = self.parse(lookup, json)?;
        if let Some(fields) = object.as_object_mut() {
            // The API server leaves `apiVersion` and `kind` out of the items of a list.
            fields.insert("apiVersion".into(), lookup.input.ref_.api_version.as_str().into());
            fields.insert("kind".into(), lookup.input.ref_.kind.as_str().into());
        }
        if let Some(kind) = core_kind(&lookup.input.ref_) {
            self.sources.insert(Key::within(kind, &lookup.namespace, name_of(&object)));
            if kind == DataKind::Secret && self.dialect == Dialect::Native {
                let text = decoded(&object).filter_map(|(key, bytes)| Some((key, String::from_utf8(bytes).ok()?)));
                object["stringData"] = text.collect();
            }
        }
        Ok(object)
    }

    fn parse(&mut self, lookup: &Lookup, json: &str) -> Result<Value, Box<Failure>> {
        // A Secret's values are there a second time, as `stringData`.
        let times = if lookup.is_secret() && self.dialect == Dialect::Native { 2 } else { 1 };
        self.json_size += json.len();
        self.parsed_size += times * parsed_size(json);
        let above = |limit: &str| {
            Err(lookup
                .fails(reasons::INPUTS_TOO_LARGE, format!("the inputs up to this one are above the limit of {limit}")))
        };
        if self.json_size > LARGEST_JSON {
            return above("8 MiB");
        }
        if self.parsed_size > LARGEST_PARSED {
            return above("32 MiB once parsed, since they have so many maps, lists and values");
        }
        // serde's message could quote a value.
        serde_json::from_str(json)
            .map_err(|_| lookup.fails(reasons::INPUT_UNREADABLE, "it is nested too deeply".into()))
    }

    /// Goes on past an input that has failed, as if it were absent.
    pub(super) fn skip(&mut self) {
        if let Some(input) = self.spec.input_resources.get(self.done).cloned() {
            self.set(&input, Value::Null);
        }
    }

    fn set(&mut self, input: &InputResource, value: Value) {
        self.values[&input.name] = value;
        self.done += 1;
    }

    /// Hides whatever in `message` is a part of an input Secret's value, plain or in base64.
    pub(super) fn mask(&self, message: &str, shortest_part: usize) -> String {
        let secrets = self.spec.input_resources.iter().filter(|input| is_secret(&input.ref_));
        let secrets = secrets.map(|input| &self.values[&input.name]);
        let secrets = secrets.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let values: Vec<_> = secrets.flat_map(decoded).map(|(_, bytes)| bytes).collect();
        crate::model::mask::mask(message, &values.iter().map(Vec::as_slice).collect::<Vec<_>>(), shortest_part)
    }
}

fn decoded(secret: &Value) -> impl Iterator<Item = (&String, Vec<u8>)> {
    let data = secret["data"].as_object().into_iter().flatten();
    data.filter_map(|(key, value)| Some((key, STANDARD.decode(value.as_str().unwrap_or_default()).ok()?)))
}

/// Kubernetes' rule for a name that is a segment of a URL path. A stricter check would refuse valid names of some
/// kinds, such as the ClusterRole `system:node`.
fn is_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && text.len() <= 1024 && !text.contains(['/', '%'])
}
