//! Writing to standard output and standard error, and escaping untrusted text for a terminal.

use std::io::{self, Write};

/// Writes to standard output with no escaping. A closed pipe, as after `| head`, is not an error.
pub(crate) fn print(text: &str) -> io::Result<()> {
    write(&mut io::stdout().lock(), text)
}

/// Like [`print`], but colours are dropped unless standard output is a terminal that wants them.
pub(crate) fn print_styled(text: &str) -> io::Result<()> {
    write(&mut anstream::stdout().lock(), text)
}

/// Writes a message to standard error. It may quote untrusted text, so control characters are escaped.
pub(crate) fn eprint_line(message: &str) {
    let lines: Vec<_> = message.lines().map(plain).collect();
    // There is nowhere left to report that standard error is broken.
    let _ = writeln!(io::stderr().lock(), "{}", lines.join("\n"));
}

/// Escapes the characters that could move the cursor, start a line, change colours or reverse the writing direction.
pub(crate) fn plain(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Escapes the same characters in JSON text, which then means the same. serde has done so for those below a space.
pub(super) fn plain_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c > ' ' && is_control(c) { safe += &format!("\\u{:04x}", u32::from(c)) } else { safe.push(c) }
    }
    safe
}

fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(super) fn write(to: &mut dyn Write, text: &str) -> io::Result<()> {
    match to.write_all(text.as_bytes()).and_then(|()| to.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
