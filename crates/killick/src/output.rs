//! Everything that a command prints goes through here.

mod finding;
mod table;
mod yaml;

use std::io::{self, Write};

pub(crate) use finding::{Finding, Severity, count, object_name};
use serde_json::Value;
pub(crate) use table::{Row, Tone, print_table};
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

/// Writes to standard output as it is. A reader that has gone, as `head` does, is no error.
pub(crate) fn print(text: &str) -> io::Result<()> {
    write(&mut io::stdout().lock(), text)
}

/// Like [`print`], but colours are dropped unless standard output is a terminal that wants them.
pub(crate) fn print_styled(text: &str) -> io::Result<()> {
    write(&mut anstream::stdout().lock(), text)
}

/// Prints Kubernetes objects in a form that `kubectl apply -f -` takes.
pub(crate) fn print_objects(objects: &[Value], format: Format) -> io::Result<()> {
    match format {
        Format::Yaml => print(&objects.iter().map(to_yaml).collect::<Vec<_>>().join("---\n")),
        Format::Json => print_json(&serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects})),
    }
}

pub(crate) fn print_json(value: &Value) -> io::Result<()> {
    print(&format!("{value:#}\n"))
}

/// Writes a message, which may quote anyone's text, to standard error.
pub(crate) fn eprint_line(message: &str) {
    let lines: Vec<_> = message.lines().map(plain).collect();
    // There is nowhere left to report that standard error is broken.
    let _ = writeln!(io::stderr().lock(), "{}", lines.join("\n"));
}

pub(crate) fn eprint_findings(findings: &[Finding]) {
    let _ = write(&mut anstream::stderr().lock(), &findings.iter().map(Finding::to_lines).collect::<String>());
}

/// Text that cannot move the cursor, start a line, change colours or turn the writing direction.
pub(crate) fn plain(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

fn write(to: &mut dyn Write, text: &str) -> io::Result<()> {
    match to.write_all(text.as_bytes()).and_then(|()| to.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
