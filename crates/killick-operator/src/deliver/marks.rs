//! The labels, annotations and ownerReference that say whose a copy is. They are a stored format: see
//! `docs/delivery.md`.

use std::sync::Arc;

use jiff::Timestamp;
use killick_api::annotations::{COLLECT, SPEC_ANNOTATIONS, SPEC_LABELS};
use killick_api::dialect::{Dialect, reflector, replicator};
use killick_api::{Owner, annotations, labels};

use super::order::{Order, Output};
use crate::model::location::Location;
use crate::model::object::{Key, Metadata, OwnerReference, Strings, listed};
use crate::model::owner::OwnerId;
use crate::model::request::Request;

const ANNOTATIONS: [&str; 7] = [
    annotations::OWNER,
    annotations::OWNER_UID,
    annotations::WRITTEN_IN,
    annotations::KEYS,
    annotations::PUSHED_BY,
    SPEC_LABELS,
    SPEC_ANNOTATIONS,
];
const MANAGED_VALUES: [&str; 2] = [labels::MANAGED_OBJECT, labels::MANAGED_KEYS];
/// How the name of a bundle's record starts.
pub(crate) const RECORD_PREFIX: &str = "killick-retained-";

/// Stands for a copy's own namespace in the cache, so that the copies of one owner can share their metadata there.
const HERE: &str = ".";

/// Whose copy the object at `key` is. A clone carries the original's marks, and is nobody's.
pub(crate) fn owner_of(key: &Key, metadata: &Metadata) -> Option<OwnerId> {
    let is_in_place =
        metadata.annotation(annotations::WRITTEN_IN).is_none_or(|it| it == HERE || it == key.location.stored());
    named_owner(&key.name, metadata).filter(|_| is_in_place && !has_unknown_marks(metadata))
}

/// The namespace that has sent the copy at `key`, if it is another one. A placeholder was asked for, and not sent.
pub(crate) fn sender_of(key: &Key, metadata: &Metadata) -> Option<Arc<str>> {
    owner_of(key, metadata)
        .filter(|owner| owner.sends_to(&key.location) && !metadata.is_filled())?
        .location
        .namespace()
        .cloned()
}

/// The owner that the mark names, also on a clone in another namespace. On one under another name it names nobody.
pub(crate) fn named_owner(name: &str, metadata: &Metadata) -> Option<OwnerId> {
    let owner: Owner = metadata.annotation(annotations::OWNER)?.parse().ok()?;
    (owner.target == name).then(|| owner.into())
}

/// Whether its label has a value of a later release's. This one then leaves it alone.
pub(super) fn has_unknown_marks(metadata: &Metadata) -> bool {
    metadata.label(labels::MANAGED).is_some_and(|value| !MANAGED_VALUES.contains(&value))
}

/// Whether it must never be deleted: it is a placeholder, or a copy that its receiver wants to become one.
pub(super) fn is_the_receivers(key: &Key, metadata: &Metadata) -> bool {
    metadata.is_filled() || Request::of(key, metadata).is_some()
}

/// The metadata as the cache keeps it. [`wanted`] puts the namespace back.
pub(super) fn cached(mut metadata: Metadata, location: &Location) -> Metadata {
    if let Some(namespace) = metadata.annotations.get_mut(annotations::WRITTEN_IN).filter(|it| *it == location.stored())
    {
        HERE.clone_into(namespace);
    }
    metadata
}

/// The inverse of [`cached`].
pub(super) fn uncached(mut metadata: Metadata, location: &Location) -> Metadata {
    if let Some(namespace) = metadata.annotations.get_mut(annotations::WRITTEN_IN).filter(|it| *it == HERE) {
        location.stored().clone_into(namespace);
    }
    metadata
}

/// The label selector for the owners, or the copies, of one instance.
pub(crate) fn instance_selector(instance: Option<&str>) -> String {
    instance.map_or_else(|| format!("!{}", labels::INSTANCE), |name| format!("{}={name}", labels::INSTANCE))
}

/// Selects the copies and filled placeholders, and the copies with version 1 of the marks. A label selector has no "or".
pub fn copy_selectors() -> [String; 2] {
    [
        format!("{} in ({})", labels::MANAGED, MANAGED_VALUES.join(",")),
        format!("{}={},!{}", labels::MANAGED_BY, labels::MANAGED_BY_VALUE, labels::MANAGED),
    ]
}

/// Whether one of [`copy_selectors`] selects it, and [`instance_selector`] too.
pub(crate) fn is_listed(metadata: &Metadata, instance: Option<&str>) -> bool {
    let is_copy = match metadata.label(labels::MANAGED) {
        Some(value) => MANAGED_VALUES.contains(&value),
        None => metadata.label(labels::MANAGED_BY) == Some(labels::MANAGED_BY_VALUE),
    };
    is_copy && metadata.label(labels::INSTANCE) == instance
}

/// Whether it would be deleted with its owner, by Kubernetes or by killick.
pub(crate) fn is_tied(metadata: &Metadata) -> bool {
    is_collected(metadata) || metadata.controller().is_some()
}

/// Whether an earlier owner of the same name let this copy outlive it. `created` is the copy's creation time.
pub(crate) fn is_left_by_earlier_owner(metadata: &Metadata, created: i64, order: &Order) -> bool {
    let is_earlier = match metadata.annotation(annotations::OWNER_UID) {
        Some(uid) => uid != order.owner.uid,
        // Version 1 has no UID.
        None => created < order.owner.created,
    };
    is_earlier && !is_tied(metadata) && !is_record(metadata)
}

pub(super) fn is_collected(metadata: &Metadata) -> bool {
    metadata.annotations.contains_key(COLLECT)
}

/// Whether it is a bundle's record, which killick removes once the bundle is gone, whatever its `deletionPolicy`.
pub(crate) fn is_record(metadata: &Metadata) -> bool {
    // Check the name too: a tenant can set labels on their copies, and could pass one off as a record.
    let name = metadata.annotation(annotations::OWNER).and_then(|mark| mark.rsplit('/').next());
    metadata.labels.contains_key(labels::RECORD) && name.is_some_and(|name| name.starts_with(RECORD_PREFIX))
}

/// Until when a record must stay for its retained certificates, if it has any.
pub(super) fn retained_until(metadata: &Metadata) -> Option<Timestamp> {
    metadata.annotation(annotations::RETAINED_UNTIL).filter(|_| is_record(metadata))?.parse().ok()
}

/// The metadata that the copy at `key` should have: killick's marks and the spec's labels and annotations, with
/// whatever others added to `existing`.
pub(crate) fn wanted(existing: &Metadata, key: &Key, order: &Order, output: Option<&Output>) -> Metadata {
    let owner = &order.owner;
    let mut metadata = handed_to(existing, owner.instance.as_deref());
    let (is_placeholder, is_annotated) =
        (output.map_or(existing.is_filled(), |it| it.on_request), owner.kind.dialect().is_some());
    if is_placeholder && !is_annotated {
        // They tell of the time when another tool filled it.
        metadata
            .annotations
            .retain(|key, _| !Dialect::ALL.iter().any(|dialect| dialect.marks().contains(&key.as_str())));
    }
    order.predecessors.iter().for_each(|predecessor| predecessor.unmark(key, &mut metadata));
    if let Some(content) = output.and_then(|output| output.content.as_deref()) {
        let labels = replace(&mut metadata.labels, existing.annotation(SPEC_LABELS), &content.labels);
        let annotations =
            replace(&mut metadata.annotations, existing.annotation(SPEC_ANNOTATIONS), &content.annotations);
        set(&mut metadata.annotations, SPEC_LABELS, labels.as_deref());
        set(&mut metadata.annotations, SPEC_ANNOTATIONS, annotations.as_deref());
        set(&mut metadata.annotations, annotations::KEYS, is_placeholder.then(|| content.body.key_list()).as_deref());
        // Set the instance label again: a drop-in can pass its own labels on to its copies, so `replace` may just have
        // changed or removed it.
        set(&mut metadata.labels, labels::INSTANCE, owner.instance.as_deref());
    }
    // Helm and policy engines set this label too. It is offered once, where it is free, and never fought over.
    if existing.label(labels::MANAGED).is_none() && !is_placeholder && !is_annotated {
        metadata.labels.entry(labels::MANAGED_BY.to_owned()).or_insert_with(|| labels::MANAGED_BY_VALUE.to_owned());
    }
    set(
        &mut metadata.labels,
        labels::MANAGED,
        Some(if is_placeholder { labels::MANAGED_KEYS } else { labels::MANAGED_OBJECT }),
    );
    // An annotated source that is made anew is the same owner.
    set(
        &mut metadata.annotations,
        annotations::OWNER_UID,
        Some(owner.uid.as_str()).filter(|uid| !uid.is_empty() && !is_annotated),
    );
    set(&mut metadata.annotations, annotations::WRITTEN_IN, key.location.namespace().map(|name| &**name));
    set(&mut metadata.annotations, annotations::OWNER, Some(&owner.id.mark(&key.name)));

    if output.is_some_and(|output| output.bookkeeping) {
        set(&mut metadata.labels, labels::RECORD, Some("true"));
    }
    // A record gets no ownerReference. After a restore from backup the owner has a new UID, so the garbage collector
    // would delete the record, and its retained certificates cannot be recovered.
    let goes_with_owner = !order.retain && !is_record(&metadata);
    let can_refer = owner.id.can_own_at(&key.location) && !is_placeholder && !is_the_receivers(key, existing);
    set(&mut metadata.annotations, COLLECT, (goes_with_owner && !can_refer).then_some("true"));
    let reference = (goes_with_owner && can_refer && !owner.uid.is_empty()).then(|| owner.reference());
    metadata.owners.retain(|old| {
        let mut ours = order.predecessors.iter().map(|it| &it.owner).chain([&owner.id]);
        Some(old) == reference.as_ref() || !ours.any(|id| id.is_named_by(old, &key.location))
    });
    if let Some(reference) = reference.filter(|reference| !metadata.owners.contains(reference)) {
        metadata.owners.push(reference);
    }
    let is_new = |kept: &&OwnerReference| !is_placeholder && existing.owners.iter().all(|it| it.uid != kept.uid);
    metadata.owners.extend(order.kept_owners.iter().filter(is_new).cloned());
    metadata
}

/// Whether going from `old` to `new` adds a controller ownerReference or [`COLLECT`], or changes the instance label.
///
/// Such a write needs a fresh read of the owner first. The mark may have been changed on purpose, by a deletion with
/// `--cascade=orphan` or a move to another instance, which the watch on the owner has not reported yet.
pub(super) fn ties(old: &Metadata, new: &Metadata) -> bool {
    new.controller().is_some_and(|controller| old.controller() != Some(controller))
        || (is_collected(new) && !is_collected(old))
        || old.label(labels::INSTANCE) != new.label(labels::INSTANCE)
}

pub(super) fn handed_to(existing: &Metadata, instance: Option<&str>) -> Metadata {
    let mut metadata = existing.clone();
    set(&mut metadata.labels, labels::INSTANCE, instance);
    metadata
}

/// `existing` without the labels, annotations and ownerReference that killick added for `owner`.
pub(super) fn disowned(existing: &Metadata, key: &Key, owner: &OwnerId) -> Metadata {
    let mut metadata = without_marks(&stripped(existing), key, owner);
    metadata.annotations.retain(|name, _| owner.dialect().is_none_or(|it| !it.marks().contains(&name.as_str())));
    metadata
}

/// For an object that keeps its data. An annotated source's keeps that tool's marks too, as the tool would leave them.
pub(super) fn let_go(existing: &Metadata, key: &Key, owner: &OwnerId) -> Metadata {
    if owner.dialect().is_some() { without_marks(existing, key, owner) } else { disowned(existing, key, owner) }
}

/// With the time of the write, as the owner's tool records it. Nothing compares it, so it causes no write of its own.
pub(super) fn stamped(metadata: &Metadata, dialect: Dialect, now: Timestamp) -> Metadata {
    let (key, time) = match dialect {
        Dialect::Reflector => (reflector::TIME, now.strftime("%FT%T.0000000+00:00")),
        Dialect::Replicator => (replicator::TIME, now.strftime("%FT%TZ")),
    };
    let mut metadata = metadata.clone();
    metadata.annotations.insert(key.to_owned(), time.to_string());
    metadata
}

fn without_marks(existing: &Metadata, key: &Key, owner: &OwnerId) -> Metadata {
    let mut metadata = handed_to(&released(existing, key, owner), None);
    metadata.labels.retain(|name, value| {
        name != labels::MANAGED && (name != labels::MANAGED_BY || value != labels::MANAGED_BY_VALUE)
    });
    metadata.annotations.retain(|name, _| !ANNOTATIONS.contains(&name.as_str()));
    metadata
}

pub(super) fn has_spec_metadata(metadata: &Metadata) -> bool {
    [SPEC_LABELS, SPEC_ANNOTATIONS].iter().any(|list| metadata.annotations.contains_key(*list))
}

/// Without the labels and annotations that came from the spec.
pub(super) fn stripped(existing: &Metadata) -> Metadata {
    let mut metadata = existing.clone();
    replace(&mut metadata.labels, existing.annotation(SPEC_LABELS), &Strings::new());
    replace(&mut metadata.annotations, existing.annotation(SPEC_ANNOTATIONS), &Strings::new());
    metadata.annotations.retain(|name, _| name != SPEC_LABELS && name != SPEC_ANNOTATIONS);
    metadata
}

/// Without what would have it deleted with `owner`.
pub(super) fn released(existing: &Metadata, key: &Key, owner: &OwnerId) -> Metadata {
    let mut metadata = existing.clone();
    metadata.annotations.remove(COLLECT);
    metadata.owners.retain(|reference| !owner.is_named_by(reference, &key.location));
    metadata
}

/// Whether killick reads or compares this annotation's value, so that the cache must keep it however long it is.
pub(super) fn is_own_annotation(key: &str, metadata: &Metadata) -> bool {
    let is_request = key == annotations::FILL_FROM || Dialect::ALL.iter().any(|dialect| key == dialect.request());
    is_request || ANNOTATIONS.contains(&key) || listed(metadata.annotation(SPEC_ANNOTATIONS)).any(|own| own == key)
}

/// Removes the comma-separated `old_keys` from `map` and adds `new`. Returns the keys of `new` in the same form.
fn replace(map: &mut Strings, old_keys: Option<&str>, new: &Strings) -> Option<String> {
    for key in listed(old_keys) {
        map.remove(key);
    }
    map.extend(new.clone());
    (!new.is_empty()).then(|| new.keys().map(String::as_str).collect::<Vec<_>>().join(","))
}

fn set(map: &mut Strings, key: &str, value: Option<&str>) {
    match value {
        Some(value) => map.insert(key.to_owned(), value.to_owned()),
        None => map.remove(key),
    };
}
