//! Turns ytt's blocks, which are closed by `end`, into Starlark's indented blocks.

use starlark::codemap::FileSpan;
use starlark::syntax::AstModule;

use super::lexer::{Statement, first_word, is_word};
use super::names::{ASSERT, BEGIN, FINISH, OUT, PREFIX, RANGE};
use super::{BLOCK_KEYWORDS, adapt};
use crate::node::too_deep;
use crate::{Error, MAX_DEPTH};

/// Starlark source, and the template's line for each of its lines.
pub(crate) struct Program {
    source: String,
    lines: Vec<usize>,
}

impl Program {
    /// The same program, which fails before its first statement. Running it only resolves its names.
    pub(crate) fn halted(&self) -> Self {
        Self { source: format!("None()\n{}", self.source), lines: [&[1], &self.lines[..]].concat() }
    }

    pub(crate) fn parse(&self) -> Result<(AstModule, Vec<adapt::Load>), Error> {
        adapt::parse(&self.source).map_err(|error| {
            let line = error.span().map_or(1, |span| self.line_of(span));
            Error::new(error.without_diagnostic().to_string().replace(ASSERT, "assert")).at(line)
        })
    }

    pub(crate) fn line_of(&self, span: &FileSpan) -> usize {
        self.lines.get(span.resolve_span().begin.line).or(self.lines.last()).copied().unwrap_or(1)
    }
}

/// Whether a generated call builds YAML or text. The first such call in a `def` decides which of them it returns.
#[derive(Clone, Copy)]
pub(super) enum Emits {
    Yaml,
    Text,
}

struct Block {
    keyword: &'static str,
    line: usize,
    /// The index of the block's first statement, a `pass`. In a `def`, it is replaced by the assignment to `OUT` once
    /// the block ends and `emits` is known.
    first: usize,
    emits: Option<Emits>,
}

#[derive(Default)]
pub(super) struct Writer {
    statements: Vec<String>,
    lines: Vec<usize>,
    blocks: Vec<Block>,
    pending: Statement,
    /// The last statement was an `if` or `elif` with its body on the same line.
    after_short_if: bool,
}

impl Writer {
    /// Adds one line of the author's code.
    pub(super) fn code(&mut self, line: usize, code: &str) -> Result<(), Error> {
        self.pending.push_line(line, code)?;
        if !self.pending.is_complete() {
            return Ok(());
        }
        let statement = std::mem::take(&mut self.pending);
        let line = statement.lines[0];
        self.statement(statement, line).map_err(|error| error.at(line))
    }

    /// Adds the call `function(OUT, arguments)`.
    pub(super) fn call(&mut self, line: usize, emits: Emits, function: &str, arguments: &str) -> Result<(), Error> {
        self.write_call(&[line], emits, &format!("{function}({OUT}, {arguments})"))
    }

    /// Adds the call `function(OUT, code)`, where `code` is the author's.
    pub(super) fn expression(&mut self, line: usize, emits: Emits, function: &str, code: &str) -> Result<(), Error> {
        let mut expression = Statement::default();
        (line..).zip(code.split('\n')).try_for_each(|(line, code)| expression.push_line(line, code))?;
        expression.require_complete()?;
        if expression.text.trim().is_empty() {
            return Err(Error::new("a value is missing").at(line));
        }
        self.write_call(&expression.lines, emits, &format!("{function}({OUT}, ({}))", expression.text))
    }

    pub(super) fn finish(self) -> Result<Program, Error> {
        self.pending.require_complete()?;
        match self.blocks.last() {
            Some(block) => Err(Error::new(format!("this `{}` has no `end`", block.keyword)).at(block.line)),
            None => Ok(Program { source: self.statements.join("\n") + "\n", lines: self.lines }),
        }
    }

    fn write_call(&mut self, lines: &[usize], emits: Emits, call: &str) -> Result<(), Error> {
        self.pending.require_complete()?;
        if let Some(function) = self.blocks.iter_mut().rfind(|block| block.keyword == "def") {
            function.emits.get_or_insert(emits);
        }
        self.after_short_if = false;
        self.write(lines, call);
        Ok(())
    }

    fn write(&mut self, lines: &[usize], text: &str) {
        self.statements.push(" ".repeat(self.blocks.len()) + text);
        self.lines.extend(lines);
    }

    fn statement(&mut self, statement: Statement, line: usize) -> Result<(), Error> {
        let Statement { mut text, lines, has_colon, .. } = statement;
        if text.is_empty() {
            return Ok(());
        }
        let keyword = BLOCK_KEYWORDS.into_iter().find(|keyword| *keyword == first_word(&text));
        let opens = text.ends_with(':');
        let after_short_if =
            std::mem::replace(&mut self.after_short_if, !opens && matches!(keyword, Some("if" | "elif")));
        match keyword {
            None if text == "end" => return self.end(line),
            Some(keyword) if !has_colon => {
                return Err(Error::new(format!("this `{keyword}` needs a colon at its end")));
            }
            Some(keyword @ ("elif" | "else")) if opens || !after_short_if => {
                let closed = self.blocks.pop_if(|block| matches!(block.keyword, "if" | "elif"));
                closed.ok_or_else(|| Error::new(format!("this `{keyword}` follows no open `if`")))?;
            }
            _ => {}
        }
        let in_function = keyword != Some("def") && self.blocks.iter().any(|block| block.keyword == "def");
        if in_function && text.strip_suffix("return").is_some_and(|before| !before.ends_with(is_word)) {
            text += &format!(" {FINISH}({OUT})");
        }
        match keyword.filter(|_| opens) {
            // starlark-rust has no `while`, so use a `for` over the largest range, which is endless in practice.
            Some("while") => {
                self.write(&[line], &format!("for {PREFIX}turn in {RANGE}(2147483647):"));
                self.begin("while", line)?;
                self.write(&lines, &format!("if not ({}): break", &text["while".len()..text.len() - 1]));
            }
            Some(keyword) => {
                self.write(&lines, &text);
                self.begin(keyword, line)?;
            }
            None => self.write(&lines, &text),
        }
        Ok(())
    }

    fn begin(&mut self, keyword: &'static str, line: usize) -> Result<(), Error> {
        self.blocks.push(Block { keyword, line, first: self.statements.len(), emits: None });
        self.write(&[line], "pass");
        if self.blocks.len() > MAX_DEPTH { Err(too_deep()) } else { Ok(()) }
    }

    fn end(&mut self, line: usize) -> Result<(), Error> {
        let block = self.blocks.last().ok_or_else(|| Error::new("this `end` closes no block"))?;
        if block.keyword == "def" {
            let out = match block.emits {
                Some(Emits::Yaml) => format!("{BEGIN}(False)"),
                Some(Emits::Text) => format!("{BEGIN}(True)"),
                None => "None".into(),
            };
            self.statements[block.first] = format!("{}{OUT} = {out}", " ".repeat(self.blocks.len()));
            self.write(&[line], &format!("return {FINISH}({OUT})"));
        }
        self.blocks.pop();
        Ok(())
    }
}

/// `text` as a Starlark literal on one line.
pub(super) fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => literal.extend(['\\', c]),
            _ if c.is_ascii_control() => literal += &format!("\\x{:02x}", u32::from(c)),
            _ => literal.push(c),
        }
    }
    literal + "\""
}
