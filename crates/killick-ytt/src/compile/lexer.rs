//! Reads just enough Starlark to tell where a statement ends.

use super::names::{ASSERT, PREFIX};
use crate::node::too_deep;
use crate::{Error, MAX_DEPTH};

/// One statement, gathered from its lines, with no comments.
#[derive(Default)]
pub(super) struct Statement {
    pub(super) text: String,
    /// The template's line for each line of `text`.
    pub(super) lines: Vec<usize>,
    /// Whether there is a colon outside all brackets.
    pub(super) has_colon: bool,
    brackets: usize,
    /// The quotes that close the open string.
    quotes: Option<&'static str>,
}

impl Statement {
    pub(super) fn push_line(&mut self, line: usize, code: &str) -> Result<(), Error> {
        let mut rest = if self.lines.is_empty() { code.trim_start() } else { code };
        if !self.lines.is_empty() {
            self.text.push('\n');
        }
        self.lines.push(line);
        while let Some(c) = rest.chars().next() {
            let mut length = c.len_utf8();
            let mut replacement = None;
            match (self.quotes, c) {
                (Some(_), '\\') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
                (Some(quotes), _) if rest.starts_with(quotes) => (self.quotes, length) = (None, quotes.len()),
                (Some(_), _) => {}
                (None, '#') => break,
                (None, '"' | '\'') => {
                    self.quotes = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| rest.starts_with(quotes));
                    length = self.quotes.map_or(1, str::len);
                }
                (None, '(' | '[' | '{') if self.brackets == MAX_DEPTH => return Err(too_deep().at(line)),
                (None, '(' | '[' | '{') => self.brackets += 1,
                (None, ')' | ']' | '}') => {
                    let open = self.brackets.checked_sub(1);
                    self.brackets = open.ok_or_else(|| Error::new(format!("`{c}` closes nothing")).at(line))?;
                }
                (None, ':') => self.has_colon |= self.brackets == 0,
                (None, '\t') => replacement = Some(" "),
                (None, _) => {
                    let word = first_word(rest);
                    length = length.max(word.len());
                    replacement = rename(word).map_err(|error| error.at(line))?;
                }
            }
            self.text.push_str(replacement.unwrap_or(&rest[..length]));
            rest = &rest[length..];
        }
        match self.quotes {
            None => self.text.truncate(self.text.trim_end_matches(' ').len()),
            Some("\"" | "'") if !self.text.ends_with('\\') => return Err(Error::new("a string is not closed").at(line)),
            Some(_) => {}
        }
        Ok(())
    }

    pub(super) fn is_complete(&self) -> bool {
        self.brackets == 0 && self.quotes.is_none() && !self.text.ends_with('\\')
    }

    pub(super) fn require_complete(&self) -> Result<(), Error> {
        match self.lines.first() {
            Some(&line) if !self.is_complete() => Err(Error::new("a bracket or string is not closed").at(line)),
            _ => Ok(()),
        }
    }
}

pub(super) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub(super) fn first_word(text: &str) -> &str {
    text.split(|c| !is_word(c)).next().unwrap_or_default()
}

fn rename(word: &str) -> Result<Option<&'static str>, Error> {
    match word {
        "assert" => Ok(Some(ASSERT)),
        "pass" => Err(Error::new("`pass` is reserved: an empty block needs only its `end`, and a field is [\"pass\"]")),
        _ if word.starts_with(PREFIX) => Err(Error::new(format!("names that start with {PREFIX} are reserved"))),
        _ => Ok(None),
    }
}
