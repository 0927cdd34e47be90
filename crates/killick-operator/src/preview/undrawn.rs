//! Finds the owners whose copies depend on values that a generator has yet to draw. No preview can know what those will hold.

use std::collections::{BTreeMap, HashMap};

use killick_api::reasons;

use crate::deliver::Order;
use crate::engine::controller::Plan;
use crate::model::location::Location;
use crate::model::object::{DataKind, Key};
use crate::model::owner::OwnerId;

/// The problems that no value could mend.
const CERTAIN: [&str; 4] =
    [reasons::INVALID_SPEC, reasons::NOT_FILLED, reasons::INPUT_FORBIDDEN, reasons::SERVICE_ACCOUNT_NOT_FOUND];

/// Copies whose content is not known.
struct Unknown<'a> {
    kind: DataKind,
    name: &'a str,
    /// `None` for any namespace.
    place: Option<&'a Location>,
    writer: &'a OwnerId,
    /// The generated Secret that they come from.
    origin: &'a Key,
}

/// Each such owner, with the generated Secret that it depends on. `owners` have their outlines, which name what a plan that
/// fails does not get to.
pub(super) fn dependents<'a>(owners: &[(&'a OwnerId, &'a Plan, Option<&'a Order>)]) -> BTreeMap<OwnerId, Key> {
    let mut readers = HashMap::<_, Vec<_>>::new();
    for reader @ (_, plan, outline) in owners {
        if plan.problem.as_ref().is_none_or(|problem| !CERTAIN.contains(&problem.reason)) {
            for source in plan.order.iter().chain(*outline).flat_map(|order| &order.sources) {
                readers.entry((source.kind, &*source.name)).or_default().push((source, reader));
            }
        }
    }
    let mut unknown = Vec::new();
    for (id, making) in owners.iter().filter_map(|(id, plan, _)| Some((*id, plan.making.as_ref()?))) {
        let key = &making.key;
        let secret = Unknown { kind: key.kind, name: &key.name, place: Some(&key.location), writer: id, origin: key };
        unknown.extend((!making.drawn.is_empty()).then_some(secret));
    }
    let mut found = BTreeMap::new();
    while let Some(Unknown { kind, name, place, writer, origin }) = unknown.pop() {
        for (source, (id, plan, outline)) in readers.get(&(kind, name)).into_iter().flatten() {
            if *id != writer && place.is_none_or(|it| *it == source.location) && !found.contains_key(*id) {
                found.insert((*id).clone(), origin.clone());
                let outputs = plan.order.iter().chain(*outline).flat_map(|order| &order.outputs);
                unknown.extend(outputs.map(|it| Unknown {
                    kind: it.kind,
                    name: &it.name,
                    place: it.fixed_location(),
                    writer: id,
                    origin,
                }));
            }
        }
    }
    found
}

pub(super) fn note(origin: &Key) -> String {
    format!("it depends on {origin}, whose values are made in the cluster")
}
