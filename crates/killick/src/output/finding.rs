//! What `lint`, `render` and `doctor` report.

use serde::Serialize;
use serde_json::Value;

use super::table::{Row, Tone};
use super::terminal::plain;

/// One thing that is wrong. Its fields are the documented JSON output.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Finding {
    pub(crate) severity: Severity,
    /// One CamelCase word, for programs to match.
    pub(crate) reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) object: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    /// The line in the file. Until `checks::objects::place` sets `file`, it is the line within the field's own text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<usize>,
    /// The field that `message` is about.
    #[serde(skip)]
    pub(crate) path: Vec<killick_api::Step>,
    pub(crate) message: String,
    /// Absent where the message holds the remedy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// It is broken.
    #[default]
    Error,
    /// It is about to break, or could not be checked.
    Warning,
}

impl Finding {
    pub(crate) fn new(severity: Severity, reason: &str, message: impl Into<String>) -> Self {
        Self { severity, reason: reason.into(), message: message.into(), ..Self::default() }
    }

    /// The message starts with the field's path.
    pub(crate) fn at_field(severity: Severity, reason: &str, problem: killick_api::Problem) -> Self {
        let message = problem.to_string();
        Self { path: problem.path, ..Self::new(severity, reason, message) }
    }

    pub(crate) fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// `file:line: error: object: message`, as compilers write it and editors read it. It has colours.
    pub(crate) fn to_lines(&self) -> String {
        let (tone, word) = self.severity.look();
        let mut text = String::new();
        if let Some(file) = &self.file {
            text = format!("{}{}: ", plain(file), self.line.map(|line| format!(":{line}")).unwrap_or_default());
        }
        text.extend([&tone.paint(word), ": "]);
        text.extend(self.object.iter().map(|object| plain(object) + ": "));
        text.extend([&self.message.lines().map(plain).collect::<Vec<_>>().join("\n    "), "\n"]);
        text.extend(self.remedy.iter().map(|remedy| format!("    remedy: {}\n", plain(remedy))));
        text
    }

    /// A row of severity, reason and object.
    pub(crate) fn to_row(&self) -> Row {
        let (tone, word) = self.severity.look();
        let mut details = vec![self.message.clone()];
        details.extend(self.remedy.iter().map(|remedy| format!("remedy: {remedy}")));
        Row { cells: vec![word.into(), self.reason.clone(), self.object.clone().unwrap_or("-".into())], tone, details }
    }
}

impl Severity {
    fn look(self) -> (Tone, &'static str) {
        match self {
            Self::Error => (Tone::Bad, "error"),
            Self::Warning => (Tone::Warning, "warning"),
        }
    }
}

/// `Kind NAME` or `Kind NAMESPACE/NAME`.
pub(crate) fn object_name(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap_or_default();
    match (object["metadata"]["namespace"].as_str(), object["metadata"]["name"].as_str()) {
        (Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
        (None, Some(name)) => format!("{kind} {name}"),
        (_, None) => kind.into(),
    }
}

/// The first five, with ` and more` after them if there are others.
pub(crate) fn first_few<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter();
    let first: Vec<_> = names.by_ref().take(5).map(String::as_str).collect();
    first.join(", ") + if names.next().is_some() { " and more" } else { "" }
}

/// `1 object`, `2 objects`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
