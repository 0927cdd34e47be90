//! What holds an owner's changes back. Every kind spells these alike, so they are read here and not by its plan.

use killick_api::{OnConflict, RemovalLimit, annotations};
use serde::Deserialize;

use crate::model::owner_object::OwnerObject;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Brakes {
    /// No copy is written, except to remove one whose receiver has withdrawn consent.
    pub(crate) suspended: bool,
    pub(crate) limit: Limit,
    /// The token of the held removals that may go ahead.
    pub(crate) approval: Option<String>,
    /// A namespace that has its own object of a copy's name is left out, and is no failure.
    pub(crate) skips_conflicts: bool,
}

/// How many copies may be removed within ten minutes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Limit {
    /// For "100%", and for a kind that has only one copy.
    #[default]
    None,
    /// Neither the owner nor the operator has set one.
    Usual,
    Set(RemovalLimit),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    suspend: bool,
    target: Target,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Target {
    removal_limit: Option<RemovalLimit>,
    on_conflict: OnConflict,
}

impl Brakes {
    /// `default_limit` is the operator's `--removal-limit`.
    pub(crate) fn of(object: &OwnerObject, default_limit: Option<RemovalLimit>) -> Self {
        let kind = object.owner.kind;
        let Spec { suspend, target } =
            kind.is_native().then(|| object.field("spec").ok()).flatten().unwrap_or_default();
        let limit = target.removal_limit.or(default_limit).map_or(Limit::Usual, Limit::Set);
        Self {
            suspended: suspend,
            limit: if kind.row().fans_out && limit != Limit::Set(RemovalLimit::Percent(100)) {
                limit
            } else {
                Limit::None
            },
            approval: object.header.metadata.annotation(annotations::APPROVE_REMOVAL).map(str::to_owned),
            skips_conflicts: target.on_conflict == OnConflict::Skip,
        }
    }
}

pub(crate) fn is_suspended(object: &OwnerObject) -> bool {
    Brakes::of(object, None).suspended
}

impl Limit {
    pub(super) fn of(self, copies: usize) -> usize {
        match self {
            Self::None => usize::MAX,
            Self::Usual => RemovalLimit::Percent(10).of(copies).max(10),
            Self::Set(limit) => limit.of(copies),
        }
    }
}
