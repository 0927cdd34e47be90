//! What the ledger knows of one key.

use std::sync::Arc;

use smallvec::SmallVec;

use super::copies::CachedCopy;
use crate::model::owner::OwnerId;
use crate::model::request::Request;

#[derive(Default)]
pub(super) struct Place {
    pub(super) copy: Option<CachedCopy>,
    /// Whose mark the copy bears.
    pub(super) owner: Option<Arc<OwnerId>>,
    /// Set if the object asks to be filled.
    pub(super) asking: Option<Box<Asking>>,
    /// The owners that have a slot for this place.
    pub(super) owners: SmallVec<[Arc<OwnerId>; 1]>,
}

pub(super) struct Asking {
    pub(super) request: Request,
    /// The reason that it has last been told.
    pub(super) told: Option<&'static str>,
}

impl Place {
    pub(super) fn asks(&self, owner: &OwnerId) -> bool {
        self.asking.as_ref().is_some_and(|it| it.request.names(owner))
    }

    pub(super) fn set_request(&mut self, request: Option<Request>) {
        if self.asking.as_ref().map(|it| &it.request) != request.as_ref() {
            self.asking = request.map(|request| Box::new(Asking { request, told: None }));
        }
    }
}
