//! This crate's error type. It keeps the cause, which is safe to log, apart from the detail, which may quote secret
//! data values.

use std::fmt;

/// Why a template failed.
///
/// `Display` and `Debug` show the line and the [cause](Self::cause), so neither shows a data value.
#[derive(Clone)]
pub struct Error {
    line: Option<usize>,
    cause: String,
    detail: String,
    raised: Option<String>,
}

impl Error {
    /// The line of the template, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What went wrong. It may quote the template, and never a data value or anything computed from one.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The full text, which may quote data values.
    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// The message that the template gave to `fail` or `assert.fail`. It may quote data values.
    pub fn raised(&self) -> Option<&str> {
        self.raised.as_deref()
    }

    /// `cause` must hold nothing that was computed at run time, but for the names of types and counts of arguments.
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self { line: None, detail: cause.clone(), cause, raised: None }
    }

    pub(crate) fn raise(message: String) -> Self {
        let detail = format!("fail: {message}");
        Self { line: None, cause: "the template called fail".into(), detail, raised: Some(message) }
    }

    pub(crate) fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// Adds the offending value, to the detail alone.
    pub(crate) fn quoting(self, value: impl fmt::Display) -> Self {
        Self { detail: format!("{}: {value}", self.detail), ..self }
    }

    /// Sets the line, unless a more exact one is known.
    pub(crate) fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// Names the function that failed.
    pub(crate) fn within(self, function: &str) -> Self {
        Self { cause: format!("{function}: {}", self.cause), detail: format!("{function}: {}", self.detail), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
