//! Looks inputs up in manifests, for `render`.

use killick_api::{reasons, selector};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::store::Files;
use crate::inputs::failure::Failure;
use crate::inputs::lookup::{Header, Lookup, Matches, name_of};
use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Strings};

pub(super) fn find(files: &Files, lookup: &Lookup) -> Result<Matches, Box<Failure>> {
    let reference = &lookup.input.ref_;
    let terms = terms(reference.field_selector.as_deref().unwrap_or_default()).ok_or_else(|| {
        lookup.fails(reasons::INVALID_SPEC, "each term of fieldSelector must be FIELD=VALUE or FIELD!=VALUE".into())
    })?;
    let mut matches = Matches::default();
    let location = Location::within(&lookup.namespace);
    for manifest in files.named(&reference.api_version, &reference.kind, &location, lookup.name.as_deref()) {
        let labels = || Strings::deserialize(&manifest["metadata"]["labels"]).unwrap_or_default();
        if reference.selector.as_ref().is_some_and(|wanted| !selector::matches(wanted, &labels()))
            || !terms.iter().all(|term| term.holds(manifest))
        {
            continue;
        }
        if lookup.is_secret() {
            // Fail on a Secret that the API server would refuse, such as one whose `data` is not base64.
            let key = Key::within(DataKind::Secret, &lookup.namespace, name_of(manifest));
            files.object(&key).map_err(|problem| lookup.fails(reasons::INPUT_UNREADABLE, problem.message))?;
        }
        matches.push(lookup, &Header::deserialize(manifest).unwrap_or_default(), || to_raw_value(manifest).ok());
    }
    Ok(matches)
}

/// A term of a field selector. The API server supports only a few fields of each kind. Files do not say which, so any
/// field is accepted here.
struct Term {
    field: String,
    equal: bool,
    value: String,
}

impl Term {
    fn holds(&self, manifest: &Value) -> bool {
        let found = match self.field.split('.').fold(manifest, |parent, field| &parent[field]) {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        (found == self.value) == self.equal
    }
}

fn terms(selector: &str) -> Option<Vec<Term>> {
    let (mut texts, mut characters) = (vec![String::new()], selector.chars());
    while let Some(character) = characters.next() {
        match character {
            ',' => texts.push(String::new()),
            '\\' => texts.last_mut()?.push(characters.next()?),
            _ => texts.last_mut()?.push(character),
        }
    }
    let term = |text: &String| {
        let (field, value) = text.split_once('=')?;
        let value = value.strip_prefix('=').unwrap_or(value).to_owned();
        Some(Term { field: field.trim_end_matches('!').to_owned(), equal: !field.ends_with('!'), value })
    };
    texts.iter().filter(|text| !text.is_empty()).map(term).collect()
}
