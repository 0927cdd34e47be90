//! Text templates: `(@= value @)` and `(@ code @)` in a string.

use super::names::{TEXT, TEXT_BEGIN};
use super::program::{Emits, Writer, quote};
use crate::Error;

/// Writes the code that builds `template`, which starts at `line`. The caller collects the text.
pub(super) fn write(template: &str, line: usize, writer: &mut Writer) -> Result<(), Error> {
    writer.call(line, Emits::Yaml, TEXT_BEGIN, "")?;
    let (mut rest, mut line, mut trim_start) = (template, line, false);
    loop {
        let (text, tag) = rest.split_once("(@").map_or((rest, None), |(text, tag)| (text, Some(tag)));
        let mut kept = if trim_start { text.trim_start() } else { text };
        if tag.is_some_and(|tag| tag.starts_with('-')) {
            kept = kept.trim_end();
        }
        if !kept.is_empty() {
            writer.call(line, Emits::Text, TEXT, &quote(kept))?;
        }
        line += text.matches('\n').count();

        let Some(tag) = tag else { return Ok(()) };
        let (code, after) = tag.split_once("@)").ok_or_else(|| Error::new("`(@` has no closing `@)`").at(line))?;
        let code = code.strip_prefix('-').unwrap_or(code);
        trim_start = code.ends_with('-');
        let code = code.strip_suffix('-').unwrap_or(code);
        match code.strip_prefix('=') {
            Some(value) => writer.expression(line, Emits::Text, TEXT, value)?,
            None => (line..).zip(code.split('\n')).try_for_each(|(line, code)| writer.code(line, code))?,
        }
        line += code.matches('\n').count();
        rest = after;
    }
}
