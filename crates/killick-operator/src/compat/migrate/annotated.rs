//! Converts the annotations of reflector and replicator. A push becomes a ClusterSecret or ClusterConfigMap, what allows a pull
//! a SyncedSecret or SyncedConfigMap with `onRequest`, and a pull target a placeholder.

use killick_api::annotations::FILL_FROM;
use killick_api::dialect::{Dialect, replicator};
use killick_api::{API_VERSION, NamespaceSelection, glob_matches, labels, without_nulls};
use serde_json::{Value, json};

use super::globs;
use super::manifest::{Index, Migrated, unless_empty};
use crate::compat::annotated::asks::Asks;
use crate::model::location::Location;
use crate::model::object::{DataKind, Key, Object};
use crate::model::reach::{NameList, Reach, anchored};
use crate::model::request::Request;
use crate::settings::AnnotatedOptions;

/// `None` if the object has nothing to do with either tool. `namespace` is for one that names none.
pub(super) fn migrate(
    old: &Value,
    index: &Index<'_>,
    options: &AnnotatedOptions,
    namespace: Option<&str>,
) -> Option<Result<Migrated, String>> {
    let kind = DataKind::ALL.into_iter().find(|kind| old["apiVersion"] == "v1" && old["kind"] == kind.name())?;
    let mut object = Object::from_metadata(&old["metadata"].to_string()).ok()?;
    if let Some(namespace) = namespace.filter(|_| object.location == Location::Cluster) {
        object.location = Location::within(namespace);
    }
    let request = Request::of(&object.key(kind), &object.metadata).filter(|it| it.dialect.is_some());
    let is_source =
        |dialect: &Dialect| dialect.of_sources().iter().any(|key| object.metadata.annotation(key).is_some());
    let source_of = match Dialect::ALL.into_iter().filter(is_source).collect::<Vec<_>>()[..] {
        [] if request.is_none() => return None,
        [] => None,
        [dialect] => Some(dialect),
        _ => return Some(Err("it is a source of both reflector and replicator. Remove the annotations of one".into())),
    };
    let convert = || {
        let mut migrated = Migrated::default();
        let mut annotations = object.metadata.annotations.clone();
        if let Some(dialect) = source_of {
            migrated = owners(dialect, &object.key(kind), &object, options)?;
            annotations.retain(|key, _| !dialect.of_sources().contains(&key.as_str()));
        }
        if let Some(request) = &request {
            let owner = request.owner.as_ref().ok_or_else(|| format!("{} {}", request.annotation(), request.form()))?;
            let source = owner.location.qualify(&owner.name);
            annotations.remove(request.annotation());
            annotations.insert(FILL_FROM.into(), format!("Synced{}/{source}", kind.name()));
            if index.find(["", kind.name(), owner.location.stored(), &owner.name]).is_none() {
                migrated.notes.push(format!("it gets no more updates until its source {source} is migrated too"));
            }
        }
        let mut new = old.clone();
        new["metadata"]["annotations"] = json!(annotations);
        migrated.objects.push(new);
        Ok(migrated)
    };
    Some(convert())
}

fn owners(dialect: Dialect, key: &Key, source: &Object, options: &AnnotatedOptions) -> Result<Migrated, String> {
    let (metadata, is_replicator, mut migrated) =
        (&source.metadata, dialect == Dialect::Replicator, Migrated::default());
    let namespace = key.location.namespace().ok_or("it names no namespace, which its copies need. Give one with -n")?;
    let Asks { push, pull } = Asks::read(dialect, metadata)?;
    if !is_replicator && options.excluded(dialect)?.has(namespace) == Some(true) {
        return Err("--excluded-namespaces leaves it out, so nothing copies it today. Remove its annotations".into());
    } else if push.is_some() && !options.may_push(namespace) {
        return Err("--push-from does not list its namespace, and a ClusterSecret would push all the same".into());
    } else if push.is_some() && metadata.annotation(replicator::KEEP_OWNERS) == Some("true") {
        return Err(format!(
            "{}: killick's copies have their own owner. Remove it, or keep the drop-in",
            replicator::KEEP_OWNERS
        ));
    }
    let mut excluded = Vec::new();
    for pattern in options.exclusions(dialect) {
        excluded.extend(
            globs::of(&format!(".*(?:{pattern})")).ok_or_else(|| inexact("the excluded namespaces", &pattern))?,
        );
    }
    let selected = |parts: Option<Vec<Reach>>, is_spared: bool| {
        let exclude = if is_spared { excluded.clone() } else { Vec::new() };
        Ok::<_, String>(
            parts
                .map(|parts| selection(dialect, &parts))
                .transpose()?
                .flatten()
                .map(|it| NamespaceSelection { exclude, ..it }),
        )
    };
    let instance = unless_empty(json!({labels::INSTANCE: metadata.label(labels::INSTANCE)}));
    let owner = |scope: &str, name: &str, home: Option<&str>, spec: Value| {
        let metadata = json!({"name": name, "namespace": home, "labels": instance});
        without_nulls(
            json!({"apiVersion": API_VERSION, "kind": format!("{scope}{}", key.kind.name()), "metadata": metadata, "spec": spec}),
        )
    };
    if let Some(namespaces) = selected(push, is_replicator)? {
        let copies_labels = is_replicator && metadata.annotation(replicator::STRIP_LABELS).is_none();
        let source = json!({"namespace": namespace, "name": key.name, "labels": copies_labels.then_some(["*"])});
        let target = json!({"name": key.name, "namespaces": namespaces, "adoptPredecessor": true});
        // Sources of one name in different namespaces must not get the same cluster-scoped owner.
        migrated.objects.push(owner(
            "Cluster",
            &format!("{namespace}.{}", key.name),
            None,
            json!({"source": source, "target": target}),
        ));
        if is_replicator {
            let note = "a copy can keep no key of its own, gets no label by which a tool tracks objects, and goes once it is no longer selected";
            migrated.notes.push(note.into());
        }
    }
    if let Some(namespaces) = selected(pull, !is_replicator)? {
        let spec = json!({"source": {"name": key.name}, "target": {"namespaces": namespaces, "onRequest": true, "deletionPolicy": "Retain"}});
        migrated.objects.push(owner("Synced", &key.name, Some(namespace), spec));
        migrated.notes.push("a placeholder loses its keys once its namespace is no longer selected".into());
    }
    Ok(migrated)
}

/// The namespaces that are within every reach. `None` if there can be none.
fn selection(dialect: Dialect, parts: &[Reach]) -> Result<Option<NamespaceSelection>, String> {
    let (mut names, mut terms) = (None::<Vec<String>>, Vec::new());
    for Reach { annotation, list, selector } in parts {
        match selector.as_ref().map(|it| it.match_expressions.clone().unwrap_or_default()) {
            Some(more) if list.is_empty() || more.is_empty() => terms.extend(more),
            Some(_) => {
                return Err(format!(
                    "{annotation}: killick has no \"or\" of a list and a selector. Keep only one of them"
                ));
            }
            None => {
                let globs = as_globs(dialect, annotation, list)?;
                names = Some(match names {
                    Some(earlier) => intersection(earlier, globs).ok_or_else(|| {
                        format!("{annotation}: it must be within the allowed namespaces, or list names")
                    })?,
                    None => globs,
                });
            }
        }
    }
    let selector = (!terms.is_empty())
        .then_some(killick_api::selector::LabelSelector { match_expressions: Some(terms), match_labels: None });
    let names = names.or(selector.is_none().then(|| vec!["*".to_owned()]));
    Ok((names != Some(Vec::new())).then_some(NamespaceSelection { names, selector, exclude: Vec::new() }))
}

/// `None` unless each entry of one list is a name, or lies within the other.
fn intersection(a: Vec<String>, b: Vec<String>) -> Option<Vec<String>> {
    let narrowed = |list: &[String], other: &[String]| {
        let (within, outside): (Vec<_>, Vec<_>) =
            list.iter().cloned().partition(|it| other.iter().any(|glob| glob_matches(glob, it)));
        outside.iter().all(|it| !it.contains('*')).then_some(within)
    };
    narrowed(&a, &b).or_else(|| narrowed(&b, &a))
}

fn as_globs(dialect: Dialect, annotation: &str, list: &NameList) -> Result<Vec<String>, String> {
    let mut all = list.names.clone();
    for (text, _) in &list.patterns {
        let from_the_start = match dialect {
            Dialect::Replicator if text == "*" => ".*".to_owned(),
            Dialect::Replicator => format!(".*(?:{})", anchored(text)),
            Dialect::Reflector => format!("(?:{text})$"),
        };
        let globs = globs::of(&from_the_start).ok_or_else(|| inexact(annotation, text))?;
        // reflector goes by the first match alone, so a pattern can miss a name that it spells.
        if globs.iter().any(|glob| list.has(&glob.replace('*', "xy")) != Some(true)) {
            return Err(inexact(annotation, text));
        }
        all.extend(globs);
    }
    Ok(all.into_iter().collect())
}

fn inexact(what: &str, pattern: &str) -> String {
    format!("{what}: `{pattern}` has no exact form as globs. Replace it with names, or with a pattern such as team-.*")
}
