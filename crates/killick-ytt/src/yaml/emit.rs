//! Writes YAML in ytt's layout. `yaml.encode` puts these bytes into Secrets, where they may be hashed or compared.

use std::fmt::Write;

use super::scalar;
use crate::Node;

pub(crate) fn encode(documents: &[Node]) -> String {
    let mut out = String::new();
    for (index, document) in documents.iter().enumerate() {
        if index > 0 {
            out.push_str("---\n");
        }
        write(&mut out, document, 0);
    }
    out
}

/// Writes `node` from the cursor to the end of a line. Its further lines start at column `indent`.
fn write(out: &mut String, node: &Node, indent: usize) {
    let margin = |out: &mut String, index: usize| out.extend(std::iter::repeat_n(' ', index.min(1) * indent));
    match node {
        Node::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                margin(out, index);
                out.push_str("- ");
                write(out, item, indent + 2);
            }
        }
        Node::Map(entries) if !entries.is_empty() => {
            for (index, (key, value)) in entries.iter().enumerate() {
                margin(out, index);
                let key = inline(key);
                // YAML limits an implicit key to 1,024 characters, so a long key needs the explicit `? key` form.
                if key.len() > 1000 {
                    _ = write!(out, "? {key}\n{:indent$}", "");
                } else {
                    out.push_str(&key);
                }
                let inner = if matches!(value, Node::List(_)) { indent } else { indent + 2 };
                if matches!(value, Node::List(_) | Node::Map(_)) && !value.is_empty() {
                    _ = write!(out, ":\n{:inner$}", "");
                } else {
                    out.push_str(": ");
                }
                write(out, value, inner);
            }
        }
        Node::String(text) if fits_block(text) => block(out, text, indent.max(2)),
        _ => _ = writeln!(out, "{}", inline(node)),
    }
}

fn inline(node: &Node) -> String {
    match node {
        Node::Null => "null".into(),
        Node::Bool(bool) => bool.to_string(),
        Node::Int(int) => int.to_string(),
        Node::Float(number) => float(*number),
        Node::String(text) if text.contains(|c| !printable(c)) || is_ambiguous(text) => double_quoted(text),
        Node::String(text) if is_plain(text) => text.clone(),
        Node::String(text) => format!("'{}'", text.replace('\'', "''")),
        Node::List(_) => "[]".into(),
        Node::Map(_) => "{}".into(),
    }
}

/// Formats a float as Go's `%g` does, with the fewest digits that read back as the same number.
fn float(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, -4..=5)) => number.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => scientific.to_lowercase().replace("inf", ".inf").replace("nan", ".nan"),
    }
}

fn printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether some YAML 1.1 parser would read this text, unquoted, as other than a string. That includes dates, and
/// base-60 numbers such as `1:30`.
fn is_ambiguous(text: &str) -> bool {
    let digits = |part: &str, most: usize| (1..=most).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit());
    let date: Vec<_> = text.split(['T', 't', ' ']).next().unwrap_or_default().split('-').collect();
    let is_date = matches!(date[..], [year, month, day] if year.len() == 4 && digits(year, 4) && digits(month, 2) && digits(day, 2));
    let clock = text.trim_start_matches(['+', '-']).split('.').next().unwrap_or_default();
    let is_base_60 = clock.split_once(':').is_some_and(|(first, rest)| {
        digits(first, usize::MAX) && rest.split(':').all(|part| digits(part, 2) && (part.len() == 1 || part < "60"))
    });
    is_date || is_base_60 || text == "<<" || !matches!(scalar::resolve(text), Node::String(_))
}

fn is_plain(text: &str) -> bool {
    let starts_badly = text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|indicator| text.starts_with(indicator));
    !(starts_badly
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || ["-", "?"].contains(&text))
}

fn double_quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\0' => out.push_str("\\0"),
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\x1b' => out.push_str("\\e"),
            _ if printable(c) => out.push(c),
            ..='\u{ff}' => _ = write!(out, "\\x{:02X}", u32::from(c)),
            _ => _ = write!(out, "\\u{:04X}", u32::from(c)),
        }
    }
    out + "\""
}

fn fits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.contains(" \n")
        && !text.ends_with(' ')
        && text.chars().all(|c| c == '\n' || printable(c))
}

fn block(out: &mut String, text: &str, indent: usize) {
    let indentation = if text.starts_with([' ', '\n']) { "2" } else { "" };
    let chomping = match text.strip_suffix('\n') {
        None => "-",
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
        Some(_) => "",
    };
    _ = writeln!(out, "|{indentation}{chomping}");
    for line in text.split_terminator('\n') {
        let indent = if line.is_empty() { 0 } else { indent };
        _ = writeln!(out, "{:indent$}{line}", "");
    }
}
