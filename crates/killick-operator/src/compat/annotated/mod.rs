//! Serves a Secret or ConfigMap that has the annotations of reflector or replicator. What it pushes are ordinary copies, and
//! what pulls from it are placeholders.

pub(crate) mod asks;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use killick_api::conditions::READY;
use killick_api::dialect::{Dialect, reflector, replicator};
use killick_api::kinds::OwnerKind;
use killick_api::{TargetMetadata, annotations, labels, reasons};
use serde_json::{Value, json};

use self::asks::Asks;
use crate::deliver::{Adoption, Chooser, Content, Order, Output, Report, Rule, Scope, SharedKeys, marks};
use crate::engine::conditions::{Conditions, readiness, targets};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::inputs::Inputs;
use crate::kinds::copy::refuse_empty;
use crate::model::object::{DataKind, Key, Metadata, Object, OwnerReference};
use crate::model::owner::Identity;
use crate::model::owner_object::{OwnerObject, source_hash};
use crate::model::problem::Problem;
use crate::model::reach::{NameList, Reach, Reaches};
use crate::model::request::Request;
use crate::settings::{AnnotatedOptions, Options};

pub(crate) fn entry(kind: OwnerKind, dialect: Dialect, options: &Options) -> Entry {
    let (excluded, options) = (options.annotated.excluded(dialect).map(Arc::new), Arc::new(options.annotated.clone()));
    let controller =
        Box::new(move || Box::new(Adapter { dialect, options: options.clone(), excluded: excluded.clone() }) as _);
    // The stored statuses are ConfigMaps, whatever the source is.
    Entry { kind, watches: &[DataKind::Secret, DataKind::ConfigMap], controller, on_version: None }
}

/// What is wrong with the annotations by which a Secret or ConfigMap offers its data or asks for some.
pub fn check(manifest: &Value) -> Vec<String> {
    let kind = DataKind::ALL.into_iter().find(|kind| manifest["apiVersion"] == "v1" && manifest["kind"] == kind.name());
    let Some((kind, object)) = kind.zip(Object::from_metadata(&manifest["metadata"].to_string()).ok()) else {
        return Vec::new();
    };
    let malformed = Request::of(&object.key(kind), &object.metadata).filter(|request| request.owner.is_none());
    let offers = Dialect::ALL.into_iter().filter_map(|dialect| Asks::read(dialect, &object.metadata).err());
    offers.chain(malformed.map(|it| format!("{} {}", it.annotation(), it.form()))).collect()
}

struct Adapter {
    dialect: Dialect,
    options: Arc<AnnotatedOptions>,
    excluded: Result<Arc<NameList>, String>,
}

fn key_of(owner: &Identity) -> Key {
    let kind = DataKind::named(owner.kind.row().name).unwrap_or(DataKind::Secret);
    Key::new(kind, &owner.id.location, &owner.id.name)
}

fn invalid(message: String) -> Problem {
    Problem::new(reasons::INVALID_ANNOTATION, format!("{message}. Its copies stay as they are"))
}

impl Adapter {
    /// The order with no content, for a source with this metadata or for none. The problem is why it may not push.
    fn order(&self, owner: &Identity, source: Option<&Metadata>) -> Result<(Order, Option<Problem>), Problem> {
        let (key, is_replicator) = (key_of(owner), self.dialect == Dialect::Replicator);
        let owner = Identity { fields_hash: source_hash(owner.kind, source), ..owner.clone() };
        let mut order = Order { sources: [key.clone()].into(), ..Order::new(owner, Adoption::Never, None) };
        order.shared_keys = is_replicator.then_some(SharedKeys::Listed(replicator::KEYS));
        let Some(source) = source else { return Ok((order, None)) };
        let Asks { mut push, pull } = Asks::read(self.dialect, source).map_err(invalid)?;
        let pull = if is_replicator && self.options.allow_all { Some(Vec::new()) } else { pull };
        let refusal = push.as_ref().and_then(|_| self.refuse_push(&key, source));
        if refusal.is_some() {
            (push, order.complete) = (None, false);
        }
        let excluded = self.excluded.clone().map_err(invalid)?;
        let output = |parts: Vec<Reach>, on_request: bool| {
            // reflector's flag spares only pull targets, and replicator's only pushed copies.
            let spared = match (self.dialect, on_request) {
                (Dialect::Reflector, true) | (Dialect::Replicator, false) => excluded.clone(),
                _ => Arc::default(),
            };
            let source = key.location.namespace().filter(|_| !on_request).cloned();
            let chooser = Chooser { rule: Rule::Reaches(Reaches { parts, spared }), source, sender: None };
            Output { on_request, ..Output::new(key.kind, &key.name, Scope::Chosen(Arc::new(chooser)), None) }
        };
        order.outputs.extend(push.map(|it| output(it, false)).into_iter().chain(pull.map(|it| output(it, true))));
        Ok((order, refusal))
    }

    fn refuse_push(&self, key: &Key, source: &Metadata) -> Option<Problem> {
        let why = match (self.options.may_push(key.location.stored()), marks::sender_of(key, source)) {
            (false, _) => {
                "--push-from does not list its namespace. Add that to the chart value compat.pushFrom".to_owned()
            }
            (true, Some(sender)) => format!("it is a copy that the namespace {sender} has sent"),
            (true, None) => return None,
        };
        Some(Problem::new(
            reasons::PUSH_NOT_ALLOWED,
            format!("{key} may not push, since {why}. Its copies stay as they are"),
        ))
    }

    fn ignores(&self, owner: &Identity, source: Option<&Object>) -> bool {
        let is_excluded = self.excluded.as_ref().is_ok_and(|it| it.has(owner.id.location.stored()) == Some(true));
        let is_release = source.is_some_and(|it| it.body.type_or_signer.starts_with("helm.sh"));
        source.is_some_and(|it| it.metadata.label(labels::INSTANCE) != owner.instance.as_deref())
            || (self.dialect == Dialect::Reflector && (is_excluded || is_release))
    }

    /// It goes by the annotations that it reads with the data. The watch's may be older, and new data must not go where only
    /// those allow it.
    async fn try_plan(&self, owner: &Identity, inputs: &dyn Inputs) -> Result<Plan, Problem> {
        let key = key_of(owner);
        let source = inputs.get(&key).await?;
        if self.ignores(owner, source.as_ref()) {
            return Ok(Plan::default());
        }
        let (mut order, mut problem) = self.order(owner, source.as_ref().map(|it| &it.metadata))?;
        let Some(source) = source else { return Ok(Plan { order: Some(order), ..Plan::default() }) };
        if self.dialect == Dialect::Replicator {
            order.push_rule = Some(push_rule(&source.metadata));
            order.kept_owners = kept_owners(&source.metadata, inputs).await?;
        }
        for output in &mut order.outputs {
            let content = self.content(&key, &source, output.on_request);
            output.content = content.as_ref().ok().cloned();
            problem = problem.or(content.err());
        }
        Ok(Plan { order: Some(order), problem, ..Plan::default() })
    }

    fn content(&self, key: &Key, source: &Object, is_pulled: bool) -> Result<Arc<Content>, Problem> {
        refuse_empty(&source.body).map_err(|what| {
            Problem::new(reasons::SOURCE_EMPTY, format!("{key}: {what}. Fill it in. Existing copies stay as they are"))
        })?;
        let mut metadata = TargetMetadata::default();
        let mut mark = |key: &str, value: String| metadata.annotations.insert(key.to_owned(), value);
        // Sources that are pulled from each other would otherwise raise each other's version for ever.
        if Request::of(key, &source.metadata).is_none() {
            mark(self.dialect.version(), source.version.to_string());
        }
        if self.dialect == Dialect::Replicator && !is_pulled {
            mark(annotations::PUSHED_BY, push_rule(&source.metadata));
        }
        match self.dialect {
            Dialect::Reflector if is_pulled => mark(reflector::AUTO_REFLECTS, "False".into()),
            Dialect::Reflector => {
                mark(reflector::AUTO_REFLECTS, "True".into());
                mark(reflector::REFLECTS, key.location.qualify(&key.name))
            }
            Dialect::Replicator => mark(replicator::KEYS, source.body.key_list()),
        };
        if self.dialect == Dialect::Replicator
            && !is_pulled
            && source.metadata.annotation(replicator::STRIP_LABELS).is_none()
        {
            metadata
                .labels
                .extend(source.metadata.labels.clone().into_iter().filter(|(key, value)| !is_killicks(key, value)));
        }
        Content::new(key.kind, metadata, None, source.body.clone())
    }
}

/// Changes with the annotations that say where replicator pushes to.
fn push_rule(source: &Metadata) -> String {
    let rule = json!([replicator::TO, replicator::TO_MATCHING, replicator::FROM].map(|key| source.annotation(key)));
    format!("{:.12}", killick_pki::sha256_hex(rule.to_string().as_bytes()))
}

/// Whether a label is one of killick's marks, which a source has if it is itself a copy.
fn is_killicks(key: &str, value: &str) -> bool {
    key.starts_with("killick.dev/") || (key, value) == (labels::MANAGED_BY, labels::MANAGED_BY_VALUE)
}

/// Kubernetes would delete a copy whose owner is in another namespace, so only cluster-scoped ones are kept.
async fn kept_owners(source: &Metadata, inputs: &dyn Inputs) -> Result<Vec<OwnerReference>, Problem> {
    let mut kept = Vec::new();
    for owner in source.owners.iter().filter(|_| source.annotation(replicator::KEEP_OWNERS) == Some("true")) {
        if inputs.is_cluster_scoped(&owner.api_version, &owner.kind).await? {
            // `blockOwnerDeletion` would take a right on the owner's kind.
            kept.push(OwnerReference { controller: None, block_owner_deletion: None, ..owner.clone() });
        }
    }
    Ok(kept)
}

impl Controller for Adapter {
    fn outline(&self, object: &OwnerObject) -> Result<Order, Problem> {
        Ok(self.order(&object.owner, Some(&object.header.metadata))?.0)
    }

    fn outlines_every_input(&self, _: &OwnerObject) -> bool {
        true
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, inputs: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        async move { self.try_plan(&object.owner, inputs).await.unwrap_or_else(Plan::from) }.boxed()
    }

    fn status(&self, object: &OwnerObject, problem: Option<&Problem>, report: &Report) -> Value {
        let conditions = Conditions::of(object).with(READY, reasons::SYNCED, readiness(problem, report)).into_list();
        json!({"conditions": conditions, "targets": targets(report)})
    }
}
