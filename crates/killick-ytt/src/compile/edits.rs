//! Changes to a program's text.

use std::ops::Range;

use starlark::codemap::Span;

#[derive(Default)]
pub(super) struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub(super) fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.0.push((range, text.into()));
    }

    /// Of two insertions at one place, the earlier comes first.
    pub(super) fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    /// Passes the code at `span` to `function`.
    pub(super) fn wrap(&mut self, function: &str, span: Span) {
        self.insert(range(span).start, format!("{function}("));
        self.insert(range(span).end, ")");
    }

    /// `None` if there is no edit.
    pub(super) fn apply(mut self, source: &str) -> Option<String> {
        self.0.first()?;
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut done) = (String::new(), 0);
        for (range, replacement) in self.0 {
            edited.extend([&source[done..range.start], &replacement]);
            done = range.end;
        }
        Some(edited + &source[done..])
    }
}

pub(super) fn range(span: Span) -> Range<usize> {
    span.begin().get() as usize..span.end().get() as usize
}
