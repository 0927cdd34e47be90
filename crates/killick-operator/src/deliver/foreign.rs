//! The copies that another tool has written for one of its objects.

use killick_api::kinds::{CopyMark, Origin, OwnerKind};

use crate::model::editor::KILLICK;
use crate::model::object::{Key, Metadata};
use crate::model::owner::OwnerId;

#[derive(Clone, PartialEq)]
pub(crate) struct ForeignCopies {
    pub(crate) owner: OwnerId,
    pub(super) mark: CopyMark,
    pub(super) field_manager: Option<&'static str>,
}

impl ForeignCopies {
    /// The copies of the `kind` object that has the same name and location as `like`. `None` if `kind` is killick's
    /// own.
    pub(super) fn of(kind: OwnerKind, like: &OwnerId) -> Option<Self> {
        let Origin::Other { copy_mark, field_manager, .. } = kind.row().origin else { return None };
        Some(Self { owner: OwnerId::new(kind, &like.location, &like.name), mark: copy_mark, field_manager })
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
            }
    }

    /// The field managers whose keys in a copy are the owner's.
    pub(super) fn managers(&self) -> Vec<&'static str> {
        self.field_manager.into_iter().chain([KILLICK]).collect()
    }
}
