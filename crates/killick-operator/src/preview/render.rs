//! The operator's plans, run on objects from files.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use killick_api::kinds::OwnerKind;
use killick_api::reasons;
use serde_json::Value;

use super::undrawn;
use crate::deliver::change::{self, Decision};
use crate::deliver::managers::{self, Existing};
use crate::deliver::{Brakes, Choice, Order, Others, Output, cycles, marks};
use crate::engine::controller::{Controller, Making, Plan};
use crate::inputs::files::{self, Files};
use crate::model::location::Location;
use crate::model::namespaces::Namespace;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::model::request::Request;
use crate::registry::Registry;
use crate::settings::Options;

/// One owner's output can be another's input, so planning is repeated until nothing changes, at most this many times.
const LONGEST_CHAIN: usize = 8;

/// What the operator would write.
#[derive(Default)]
pub struct Rendered {
    /// Secrets, ConfigMaps and ClusterTrustBundles, in the order of their owners' manifests.
    pub objects: Vec<Value>,
    /// What would make an object's Ready condition False.
    pub failures: Vec<Remark>,
    /// What status would mention besides, such as a certificate that was left out.
    pub notes: Vec<Remark>,
}

/// Something to say about one of the manifests.
#[derive(Clone, Debug, Default)]
pub struct Remark {
    /// The manifest's position among those given.
    pub manifest: usize,
    /// Starts with the object's kind and name.
    pub message: String,
    /// The field at fault. Empty where it is the manifest as a whole.
    pub path: Vec<killick_api::Step>,
    /// The line within that field's text, counted from 1.
    pub line: Option<usize>,
}

/// Plans for each manifest of a kind that killick can serve, with the others as its inputs and Namespaces.
///
/// `namespace` is the default for manifests that name none. Every owner is rendered whatever its label
/// `killick.dev/instance` says, and its copies get that label.
pub async fn render(manifests: &[Value], namespace: &str, options: &Options) -> Rendered {
    let now = Timestamp::now();
    let given = Files::new(manifests, namespace, now);
    let namespaces = given.manifests("v1", "Namespace", &Location::Cluster).into_iter();
    let namespaces = namespaces.filter_map(|manifest| Object::from_metadata(&manifest["metadata"].to_string()).ok());
    let namespaces: Vec<_> = namespaces.map(|object| Namespace::from(&object)).collect();

    let registry = Registry::new(options, None, true);
    let (mut owners, mut unreadable) = (Vec::<(usize, OwnerObject, Box<dyn Controller>)>::new(), Vec::new());
    let mut last = HashMap::new();
    for (index, manifest) in manifests.iter().enumerate() {
        let Some(kind) = OwnerKind::of(manifest) else { continue };
        match OwnerObject::from_manifest(kind, manifest, namespace) {
            Ok(object) => {
                last.insert(object.owner.id.clone(), index);
                owners.push((index, object, (registry.entry(kind).controller)()));
            }
            Err(error) => unreadable.push(Remark {
                manifest: index,
                message: format!("{}: {error}", kind.row().name),
                ..Remark::default()
            }),
        }
    }

    owners.retain(|(index, object, _)| last[&object.owner.id] == *index);
    let mut rendered = Rendered::default();
    // A template is not evaluated again while its last order is kept and its inputs are the same.
    let mut orders = BTreeMap::new();
    for _ in 0..LONGEST_CHAIN {
        let mut files = Files::new(manifests, namespace, now);
        rendered.objects.iter().cloned().for_each(|object| files.add(object));
        let (mut plans, mut outlines) = (Vec::new(), Vec::new());
        for (index, object, controller) in &mut owners {
            outlines.push(controller.outline(object).ok());
            plans.push((*index, &*object, controller.plan(object, &files).await));
        }
        let all =
            plans.iter().zip(&outlines).map(|((_, object, plan), outline)| (&object.owner.id, plan, outline.as_ref()));
        let dependents = undrawn::dependents(&all.collect::<Vec<_>>());
        for (_, object, plan) in &mut plans {
            if let Some(origin) = dependents.get(&object.owner.id) {
                *plan = Plan {
                    notes: vec![format!("{}, so there is nothing to print", undrawn::note(origin))],
                    ..Plan::default()
                };
            }
        }
        orders = plans
            .iter()
            .filter_map(|(index, object, plan)| Some((object.owner.id.clone(), (*index, plan.order.clone()?))))
            .collect();
        let readers = orders
            .iter()
            .flat_map(|(owner, (_, order))| order.sources.iter().map(|key| (key.clone(), owner.clone())))
            .collect();
        let mut pass = Pass {
            given: &given,
            namespaces: &namespaces,
            readers,
            written: BTreeMap::new(),
            out: Rendered::default(),
        };
        // Cluster-scoped owners write first, since they win a name from a sender.
        plans.sort_by_key(|(_, object, _)| object.owner.id.location != Location::Cluster);
        let parts: BTreeMap<_, _> = plans
            .into_iter()
            .map(|(index, object, plan)| {
                pass.add(index, object, plan);
                (index, std::mem::take(&mut pass.out))
            })
            .collect();
        let before = std::mem::take(&mut rendered);
        for Rendered { objects, failures, notes } in parts.into_values() {
            rendered.objects.extend(objects);
            rendered.failures.extend(failures);
            rendered.notes.extend(notes);
        }
        if owners.len() == 1 || before.objects == rendered.objects {
            break;
        }
    }
    rendered.failures.extend(cycles_among(&orders, &rendered.objects).into_iter().chain(unreadable));
    rendered
}

/// `orders` has each owner's position among the manifests, and `written` is their copies.
fn cycles_among(orders: &BTreeMap<OwnerId, (usize, Order)>, written: &[Value]) -> Vec<Remark> {
    let copy = |manifest: &Value| {
        let object = Object::from_metadata(&manifest["metadata"].to_string()).ok()?;
        let key = object.key(DataKind::ALL.into_iter().find(|kind| manifest["kind"] == kind.name())?);
        marks::owner_of(&key, &object.metadata).map(|owner| (key, owner))
    };
    let copies: HashMap<_, _> = written.iter().filter_map(copy).collect();
    let writers = |reader: &OwnerId| {
        let sources = orders.get(reader).into_iter().flat_map(|(_, order)| &order.sources);
        sources.filter_map(|key| Some((key.clone(), copies.get(key)?.clone()))).collect()
    };
    let remark = |(owner, (manifest, _)): (&OwnerId, &(usize, Order))| {
        let (_, Problem { reason, message }) = cycles::of_bundle(owner, &writers)?;
        Some(Remark { manifest: *manifest, message: format!("{owner}: {reason}: {message}"), ..Remark::default() })
    };
    orders.iter().filter_map(remark).collect()
}

fn describe(Making { key, step, drawn, .. }: &Making) -> String {
    let others = &step.keys - drawn;
    let parts = [("is generated in the cluster", drawn), ("is written as it is", &others)].map(|(what, keys)| {
        (!keys.is_empty())
            .then(|| format!(". What {what}: {}", Vec::from_iter(keys.iter().map(String::as_str)).join(", ")))
    });
    format!("{key} is not printed{}", parts.into_iter().flatten().collect::<String>())
}

struct Pass<'a> {
    given: &'a Files,
    namespaces: &'a [Namespace],
    /// For each source, an owner that reads it.
    readers: BTreeMap<Key, OwnerId>,
    written: BTreeMap<Key, Existing>,
    out: Rendered,
}

impl Pass<'_> {
    fn add(&mut self, manifest: usize, object: &OwnerObject, plan: Plan) {
        let remark = |message: &str| Remark {
            manifest,
            message: format!("{}: {message}", object.owner.id),
            ..Remark::default()
        };
        self.out.notes.extend(plan.notes.iter().map(|note| remark(note)));
        self.out.notes.extend(plan.making.map(|making| remark(&describe(&making))));
        if let Some(problem) = plan.problem {
            let (path, line) = plan.place;
            self.out.failures.push(Remark {
                path,
                line,
                ..remark(&format!("{}: {}", problem.reason, plan.detail.unwrap_or(problem.message)))
            });
        }
        let Some(order) = plan.order else { return };
        let order = Order { brakes: Brakes::of(object, None), ..order };
        for output in order.outputs.iter().filter(|output| !output.bookkeeping && output.content.is_some()) {
            if output.on_request {
                for (key, is_served) in self.placeholders(&order, output) {
                    match is_served.then(|| self.write(&key, &order, output)) {
                        None => self
                            .out
                            .notes
                            .push(remark(&format!("{key} asks for it from a namespace that is not selected"))),
                        Some(Err(message)) => self.out.failures.push(remark(&message)),
                        Some(Ok(())) => {}
                    }
                }
                continue;
            }
            let with =
                |choice| self.namespaces.iter().filter(move |at| output.choice(&at.location(), Some(at)) == choice);
            let chosen: Vec<Location> = match output.fixed_location() {
                Some(location) => vec![location.clone()],
                None => with(Choice::Yes).map(Namespace::location).collect(),
            };
            // An output for broad consent follows one of the same name, which has told of these.
            let is_second = output.audience.lacks_something();
            for declined in with(Choice::Declined).filter(|_| !is_second) {
                let annotation = killick_api::annotations::ACCEPT_FROM;
                self.out.notes.push(remark(&format!("namespace {} does not consent in {annotation}", declined.name)));
            }
            let is_wanted =
                |at: &Namespace| order.outputs.iter().any(|it| it.wants(&output.key(&at.location()), Some(at)));
            if chosen.is_empty() && !is_second && !self.namespaces.iter().any(is_wanted) {
                let kind = output.kind.name();
                self.out.notes.push(remark(&format!("no Namespace in the files gets the {kind}: add their manifests")));
            }
            for location in chosen {
                let key = output.key(&location);
                let shortfall = output.shortfall(&key).map(|it| format!("{}: {}", it.reason, it.message));
                if let Some(message) = self.write(&key, &order, output).err().or(shortfall) {
                    let is_skipped = message.starts_with(reasons::TARGET_CONFLICT) && order.skips_conflict_at(&key);
                    if is_skipped { &mut self.out.notes } else { &mut self.out.failures }.push(remark(&message));
                }
            }
        }
    }

    /// Those that ask for the output, each with whether it is served. A namespace with no manifest has no labels.
    fn placeholders(&self, order: &Order, output: &Output) -> Vec<(Key, bool)> {
        let asking = |key: Key| {
            let metadata = Object::from_metadata(&self.given.manifest(&key)?["metadata"].to_string()).ok()?.metadata;
            Request::of(&key, &metadata).filter(|request| request.names(&order.owner.id))?;
            let here = self.namespaces.iter().find(|it| it.location() == key.location).cloned();
            let here = here.unwrap_or_else(|| Namespace::declared(key.location.stored(), ""));
            let is_served = output.choice(&key.location, Some(&here)) == Choice::Yes;
            Some((key, is_served))
        };
        self.given.keys(output.kind).filter_map(asking).collect()
    }

    fn write(&mut self, key: &Key, order: &Order, output: &Output) -> Result<(), String> {
        let Some(content) = &output.content else { return Ok(()) };
        let given = self.given.object(key).map_err(|problem| problem.message)?.map(|object| {
            let managed_fields = match self.given.manifest(key).map(|manifest| &manifest["metadata"]["managedFields"]) {
                // `kubectl get` leaves them out. A key that the spec has dropped must not pass for someone else's.
                Some(Value::Null) if order.shared_keys.is_some() => managers::written_by_killick(&object.body),
                given => given.cloned().unwrap_or_default(),
            };
            Existing { object, managed_fields }
        });
        let existing = self.written.get(key).or(given.as_ref());
        // If the object is marked as another owner's, that owner counts as existing only if it wrote the object in this
        // pass. One that is named only by a mark in the files counts as deleted.
        let others = Others {
            rival_is_gone: !self.written.contains_key(key),
            reader: self.readers.get(key).cloned(),
            ..Others::default()
        };
        let decision = change::decide(key, existing, order, Some(output), &others);
        let object = match (decision.map_err(|problem| format!("{}: {}", problem.reason, problem.message))?, existing) {
            (Decision::Write(write), _) => Object {
                location: key.location.clone(),
                name: key.name.to_string(),
                metadata: write.metadata,
                immutable: write.immutable,
                body: write.body.into_owned(),
                ..Object::default()
            },
            (Decision::Keep, Some(existing)) => existing.object.clone(),
            (Decision::Keep | Decision::Yield | Decision::Wait, _) => return Ok(()),
        };
        self.out.objects.push(object.manifest(key.kind, files::api_version(key.kind)));
        self.written
            .insert(key.clone(), Existing { object, managed_fields: managers::written_by_killick(&content.body) });
        Ok(())
    }
}
