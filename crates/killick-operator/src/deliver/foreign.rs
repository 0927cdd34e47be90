//! The copies that another tool has written for one of its objects.

use killick_api::dialect::{Dialect, replicator};
use killick_api::kinds::{CopyMark, Origin, OwnerKind};

use crate::model::editor::KILLICK;
use crate::model::location::Location;
use crate::model::object::{Key, Metadata};
use crate::model::owner::OwnerId;
use crate::model::request::{Request, pushed_from};

#[derive(Clone, PartialEq)]
pub(crate) struct ForeignCopies {
    pub(crate) owner: OwnerId,
    pub(super) mark: CopyMark,
    pub(super) field_manager: Option<&'static str>,
}

impl ForeignCopies {
    /// The copies of the `kind` object of this name. `None` if `kind` is killick's
    /// own.
    pub(crate) fn of(kind: OwnerKind, location: &Location, name: &str) -> Option<Self> {
        let (copy_mark, field_manager) = match kind.row().origin {
            Origin::Killick { .. } => return None,
            Origin::Other { copy_mark, field_manager, .. } => (copy_mark, field_manager),
            Origin::Annotated(dialect) => (CopyMark::Pushed(dialect), None),
        };
        Some(Self { owner: OwnerId::new(kind, location, name), mark: copy_mark, field_manager })
    }

    /// Whether the object at `key` is one of these copies, going by its name and the other tool's mark. It does not
    /// look for another owner's claim, so the caller must rule that out first.
    pub(super) fn include(&self, key: &Key, metadata: &Metadata) -> bool {
        *key.name == self.owner.name
            && match self.mark {
                CopyMark::ControllerReference => {
                    metadata.controller().is_some_and(|controller| self.owner.is_named_by(controller, &key.location))
                }
                CopyMark::NameLabel(label) => metadata.label(label) == Some(&self.owner.name),
                CopyMark::Annotation(annotation, value) => metadata.annotation(annotation) == Some(value),
                CopyMark::Pushed(Dialect::Reflector) => pushed_from(key, metadata).as_ref() == Some(&self.owner),
                CopyMark::Pushed(Dialect::Replicator) => {
                    metadata.annotation(replicator::VERSION).is_some() && Request::of(key, metadata).is_none()
                }
            }
    }

    /// Takes the marks of a push off one of these copies. The tool would otherwise still take it for its own.
    pub(super) fn unmark(&self, key: &Key, metadata: &mut Metadata) {
        if let (CopyMark::Pushed(dialect), true) = (self.mark, self.include(key, metadata)) {
            metadata
                .annotations
                .retain(|name, _| name != dialect.request() && !dialect.marks().contains(&name.as_str()));
        }
    }

    /// The field managers whose keys in a copy are the owner's.
    pub(super) fn managers(&self) -> Vec<&'static str> {
        self.field_manager.into_iter().chain([KILLICK]).collect()
    }
}
