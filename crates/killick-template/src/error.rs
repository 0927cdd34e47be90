//! Errors. They are built from the template and fixed phrases alone, so no value of an input can get into one.

use std::ops::Range;

/// Why a template could not be parsed or rendered. Safe to show to those who may not read the inputs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {excerpt}{cause}")]
pub struct Error {
    line: usize,
    column: usize,
    excerpt: String,
    cause: Cause,
}

impl Error {
    pub(crate) fn new(source: &str, Fault { span, cause }: Fault) -> Self {
        const MAX_EXCERPT: usize = 120;
        let before = &source[..span.start];
        let mut excerpt: String = source[span].trim().chars().filter(|c| !c.is_control()).take(MAX_EXCERPT).collect();
        if !excerpt.is_empty() {
            excerpt.push_str(": ");
        }
        Self {
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|c| *c != '\n').count() + 1,
            excerpt,
            cause,
        }
    }

    /// The line in the template, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether the cause is only that a path has no value.
    pub fn is_lack_of_value(&self) -> bool {
        self.cause.is_lack_of_value() || matches!(self.cause, Cause::UnknownInput(_))
    }

    /// The input that the template needed and that was absent, if that is the cause.
    pub fn absent_input(&self) -> Option<&str> {
        match &self.cause {
            Cause::AbsentInput(name) => Some(name),
            _ => None,
        }
    }
}

/// An error whose line and column have not been counted yet.
#[derive(Debug)]
pub(crate) struct Fault {
    pub span: Range<usize>,
    pub cause: Cause,
}

impl Fault {
    pub(crate) fn at(offset: usize, cause: Cause) -> Self {
        Self { span: offset..offset, cause }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Cause {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("the template is longer than 256 KiB")]
    SourceTooLong,
    #[error("the template is nested more than 100 deep")]
    TooDeep,
    #[error("this range has no end")]
    RangeWithoutEnd,
    #[error("this end has no range")]
    EndWithoutRange,
    #[error("no input is named {0:?}")]
    UnknownInput(String),
    #[error("the input {0:?} is absent; `| default` can supply a value")]
    AbsentInput(String),
    #[error("no match: there is no field {0:?}")]
    NoField(String),
    #[error("no match: the index is beyond the list")]
    OutOfRange,
    #[error("no match")]
    NoMatch,
    #[error("the value is null; `| default` can supply one")]
    Null,
    #[error("the value is empty, and `| required` refuses that")]
    Required,
    #[error("it cannot be hashed: {0}")]
    Unhashable(&'static str),
    #[error("an index, slice or filter needs a list; for the values of a map, write .*")]
    NotAList,
    #[error("the slice starts after its end")]
    BackwardSlice,
    #[error("a filter compares one value with one, but a side has several")]
    SeveralOperands,
    #[error("a filter cannot compare {0} with {1} in this way")]
    Incomparable(&'static str, &'static str),
    #[error("the output is larger than 2 MiB")]
    OutputTooLarge,
    #[error("the template takes more than a million steps")]
    TooManySteps,
    #[error("a name or namespace may take 10,000 steps, and this takes more")]
    TooManyStepsForAName,
    #[error(
        "this is no expression. Write $({0}), or to keep it as text, write its first character as $(\"$\") or $(\"{{\")"
    )]
    NearMiss(String),
    #[error(
        "a Secret's data is base64, which does not fit the text around it. For the value, write .stringData in place of .data"
    )]
    StrayBase64,
    #[error("this expression has no native form")]
    NoNativeForm,
}

impl Cause {
    /// Whether there is simply no value, which is what `| default` is for.
    pub(crate) fn is_lack_of_value(&self) -> bool {
        matches!(self, Self::AbsentInput(_) | Self::NoField(_) | Self::OutOfRange | Self::NoMatch | Self::Null)
    }
}
