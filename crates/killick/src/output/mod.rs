//! Everything that a command prints goes through here.

mod finding;
mod progress;
mod table;
mod terminal;
mod yaml;

use std::io;

pub(crate) use finding::{Finding, Severity, count, first_few, object_name};
pub(crate) use progress::ProgressBar;
use serde_json::Value;
pub(crate) use table::{Row, Tone, print_table};
use terminal::write;
pub(crate) use terminal::{eprint_line, plain, print, print_styled};
pub(crate) use yaml::to_yaml;

/// How objects are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// YAML documents
    #[default]
    Yaml,
    /// One JSON object of the kind List
    Json,
}

/// How a report is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum ReportFormat {
    /// For people
    #[default]
    Text,
    /// For programs
    Json,
}

/// Prints Kubernetes objects in a form that `kubectl apply -f -` takes.
pub(crate) fn print_objects(objects: &[Value], format: Format) -> io::Result<()> {
    match format {
        Format::Yaml => print(&objects.iter().map(to_yaml).collect::<Vec<_>>().join("---\n")),
        Format::Json => print_json(&serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects})),
    }
}

pub(crate) fn print_json(value: &Value) -> io::Result<()> {
    print(&terminal::plain_json(&format!("{value:#}\n")))
}

pub(crate) fn eprint_findings(findings: &[Finding]) {
    let _ = write(&mut anstream::stderr().lock(), &findings.iter().map(Finding::to_lines).collect::<String>());
}
