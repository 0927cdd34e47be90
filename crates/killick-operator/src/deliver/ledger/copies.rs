//! What is remembered of each copy: never its data.

use std::collections::HashSet;
use std::sync::Arc;

use crate::deliver::marks;
use crate::deliver::order::{Order, Output};
use crate::model::object::{Digest, Key, LAST_APPLIED, Marks, Object};

/// Others' annotations are kept up to this length, so that an update needs no read.
const LONGEST_KEPT: usize = 256;

#[derive(Clone)]
pub(crate) struct Copy {
    pub(crate) uid: Box<str>,
    pub(crate) version: u64,
    pub(crate) deleting: bool,
    pub(crate) marks: Arc<Marks>,
    /// Some annotations were left out of `marks`, so an update that is built on them would lose those.
    pub(crate) abridged: bool,
    /// Its content and whether it is immutable. Known only of a version that killick has written or read.
    pub(crate) holds: Option<(Digest, bool)>,
}

impl Copy {
    pub(crate) fn new(object: &Object, holds: Option<(Digest, bool)>) -> Self {
        let mut marks = object.marks.clone();
        marks.annotations.retain(|key, value| {
            (value.len() <= LONGEST_KEPT && key != LAST_APPLIED) || marks::is_own_annotation(key, &object.marks)
        });
        Self {
            uid: object.uid.as_str().into(),
            version: object.version,
            deleting: object.deleting,
            abridged: marks.annotations.len() != object.marks.annotations.len(),
            marks: Arc::new(marks),
            holds,
        }
    }

    /// Whether it is known to be all that the order asks.
    pub(crate) fn is_right(&self, key: &Key, order: &Order, output: Option<&Output>) -> bool {
        let content = output.and_then(|output| output.content.as_deref());
        content.is_none_or(|content| self.holds.is_some_and(|(digest, frozen)| content.is_held_by(&digest, frozen)))
            && marks::wanted(&self.marks, key, order, output) == *self.marks
    }
}

/// Lets all copies with the same marks share them.
#[derive(Default)]
pub(crate) struct SharedMarks {
    known: HashSet<Arc<Marks>>,
    sweep_at: usize,
}

impl SharedMarks {
    pub(crate) fn share(&mut self, marks: &mut Arc<Marks>) {
        if let Some(known) = self.known.get(marks) {
            *marks = known.clone();
            return;
        }
        if self.known.len() >= self.sweep_at {
            self.known.retain(|marks| Arc::strong_count(marks) > 1);
            self.sweep_at = 2 * self.known.len() + 16;
        }
        self.known.insert(marks.clone());
    }
}
