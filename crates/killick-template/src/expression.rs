//! Parses one expression: the text between `$(` and `)`, or between `{` and `}`.
//!
//! kubectl's JSONPath is implemented here because both JSONPath crates that were tried reject `.tls\.crt`, kubectl's
//! way to name a key that has a dot in it.

use std::cmp::Ordering;

use serde_json::Value;

use crate::{
    MAX_NESTING,
    error::{Cause, Fault},
    quoted,
    syntax::{Operator, Path, Pipe, Step},
};

pub(crate) enum Action {
    Print(Path, Vec<Pipe>),
    Range(Path),
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grammar {
    Native,
    /// No pipes, `['a.b']` is always a path, and a literal may stand anywhere in a path.
    Kubectl,
}

pub(crate) struct Parser<'a> {
    source: &'a str,
    position: usize,
    grammar: Grammar,
    /// How many filters and quoted paths enclose the position.
    depth: usize,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(source: &'a str, position: usize, grammar: Grammar) -> Self {
        Self { source, position, grammar, depth: 0 }
    }

    pub(crate) fn position(&self) -> usize {
        self.position
    }

    /// Parses up to and including `closer`.
    pub(crate) fn action(&mut self, closer: char) -> Result<Action, Fault> {
        let action = if self.keyword("end") {
            Action::End
        } else if self.keyword("range") {
            Action::Range(self.path()?)
        } else {
            Action::Print(self.path()?, self.pipes()?)
        };
        self.skip_spaces();
        match closer {
            ')' => self.expect(")", "`)`; to write $( as text, use $(\"$\")("),
            _ => self.expect("}", "`}`; to write { as text, use $(\"{\")"),
        }?;
        Ok(action)
    }

    fn pipes(&mut self) -> Result<Vec<Pipe>, Fault> {
        let mut pipes = Vec::new();
        while self.grammar == Grammar::Native && self.eat("|") {
            pipes.push(if self.keyword("default") {
                Pipe::Default(self.operand("a quoted string, a number or a path after default")?)
            } else if self.keyword("json") {
                Pipe::Json
            } else if self.keyword("base64") {
                Pipe::Base64
            } else if self.keyword("url") {
                Pipe::Url
            } else if self.keyword("trim") {
                Pipe::Trim
            } else if self.keyword("required") {
                Pipe::Required
            } else if self.keyword("join") {
                Pipe::Join(self.operand("a quoted separator after join")?)
            } else if self.keyword("bcrypt") {
                Pipe::Bcrypt
            } else if self.keyword("htpasswd") {
                Pipe::Htpasswd(self.operand("a quoted user name or a path after htpasswd")?)
            } else {
                return Err(self.expected(
                    "one of the pipes default, required, trim, join, json, base64, url, bcrypt and htpasswd",
                ));
            });
            self.skip_spaces();
        }
        Ok(pipes)
    }

    /// Parses a path that must not be empty. `what` describes it in the error.
    fn operand(&mut self, what: &'static str) -> Result<Path, Fault> {
        let path = self.path()?;
        if path.span.is_empty() { Err(self.expected(what)) } else { Ok(path) }
    }

    /// Parses path steps, and the spaces around them, up to the first character that cannot begin a step.
    fn path(&mut self) -> Result<Path, Fault> {
        self.skip_spaces();
        let start = self.position;
        let mut steps = Vec::new();
        loop {
            self.skip_spaces();
            let anywhere = self.position == start || self.grammar == Grammar::Kubectl;
            if self.eat("[?(") {
                steps.push(self.filter()?);
            } else if self.eat("[") {
                steps.extend(self.brackets()?);
            } else if self.eat("..") {
                steps.push(Step::Descend);
                if self.rest().starts_with(is_word) || (self.grammar == Grammar::Native && self.rest().starts_with('*'))
                {
                    steps.push(self.field()?);
                } else if self.rest().starts_with("..") {
                    return Err(self.expected("a name after .."));
                }
            } else if self.eat(".") {
                if self.grammar == Grammar::Kubectl || !self.rest().starts_with('[') {
                    steps.push(self.field()?);
                }
            } else if anywhere && (self.eat("@") || self.eat("$")) {
                // `@` and `$` both mean the current value, and add no step: in kubectl, `$` does not go back to the
                // root.
            } else if anywhere && let Some(literal) = self.literal()? {
                steps.push(Step::Literal(literal));
            } else {
                return Ok(Path { steps, span: start..self.position });
            }
        }
    }

    fn field(&mut self) -> Result<Step, Fault> {
        let also_ends = match (self.grammar, self.depth) {
            (Grammar::Kubectl, 0) => "",
            (Grammar::Native, 0) => ")|",
            _ => ")!<>=",
        };
        let start = self.position;
        let mut name = String::new();
        let mut escaped = false;
        for c in self.rest().chars() {
            if !escaped && (" \t\r\n.,[]$@{}".contains(c) || also_ends.contains(c)) {
                break;
            }
            self.position += c.len_utf8();
            escaped = c == '\\' && !escaped;
            name.extend((c != '\\').then_some(c));
        }
        match &self.source[start..self.position] {
            "" => Err(self.expected("a name after the dot")),
            "*" => Ok(Step::Children),
            _ => Ok(Step::Field(name)),
        }
    }

    fn literal(&mut self) -> Result<Option<Value>, Fault> {
        let start = self.position;
        if self.rest().starts_with(['"', '\'']) {
            let (length, value) = quoted::read(self.rest());
            self.position += length;
            let invalid =
                Fault::at(start, Cause::Expected("a string that is closed on its line and has valid escapes"));
            return value.map(|text| Some(text.into())).ok_or(invalid);
        }
        if self.rest().starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c)) {
            self.position += 1;
            self.take_while(|c| c.is_ascii_digit() || c == '.');
            let text = &self.source[start..self.position];
            let number = text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<f64>().map(Value::from));
            return number.map(Some).map_err(|_| Fault::at(start, Cause::Expected("a number")));
        }
        Ok([("true", true), ("false", false)].into_iter().find(|(word, _)| self.keyword(word)).map(|(_, b)| b.into()))
    }

    /// After `[`: one member, or a union of several.
    fn brackets(&mut self) -> Result<Vec<Step>, Fault> {
        let mut members = Vec::new();
        loop {
            self.skip_spaces();
            members.push(match self.rest().chars().next() {
                Some(quote @ ('\'' | '"')) => self.quoted_key(quote)?,
                _ => vec![self.slice()?],
            });
            self.skip_spaces();
            if !self.eat(",") {
                self.expect("]", "`]`")?;
                return Ok(if members.len() == 1 { members.remove(0) } else { vec![Step::Union(members)] });
            }
        }
    }

    fn quoted_key(&mut self, quote: char) -> Result<Vec<Step>, Fault> {
        self.position += 1;
        let key = self.take_while(|c| c != quote && c != '\n');
        self.expect(quote.encode_utf8(&mut [0; 4]), "a closing quote")?;
        let dotted = format!(".{key}");
        let mut inner = Parser { depth: self.depth, ..Parser::new(&dotted, 0, Grammar::Kubectl) };
        // kubectl reads `['a.b']` as the path `.a.b`. Do not try that on a key with quotes in it, which could nest
        // further quoted keys and recurse.
        let as_path =
            (!key.contains(['\'', '"'])).then(|| inner.path().ok()).flatten().filter(|_| inner.rest().is_empty());
        let name = key.replace('\\', "");
        Ok(match as_path {
            Some(path) if self.grammar == Grammar::Kubectl || path.steps.len() == 1 => path.steps,
            Some(path) => vec![Step::FieldOrPath(name, path.steps)],
            None => vec![Step::Field(name)],
        })
    }

    fn slice(&mut self) -> Result<Step, Fault> {
        if self.eat("*") {
            return Ok(Step::Slice { start: None, end: None, stride: 1 });
        }
        let start = self.integer()?;
        if !self.eat(":") {
            let index = start.or((self.grammar == Grammar::Kubectl).then_some(0));
            return index.map(Step::Index).ok_or(self.expected("an index, a slice, *, a quoted name or ?( )"));
        }
        let end = self.integer()?;
        let stride = if self.eat(":") { self.integer()? } else { None };
        let stride = usize::try_from(stride.unwrap_or(1)).ok().filter(|stride| *stride > 0);
        Ok(Step::Slice { start, end, stride: stride.ok_or(self.expected("a step above 0"))? })
    }

    fn integer(&mut self) -> Result<Option<i64>, Fault> {
        let invalid = self.expected("a whole number");
        match self.take_while(|c| c.is_ascii_digit() || c == '-') {
            "" => Ok(None),
            digits => digits.parse().map(Some).map_err(|_| invalid),
        }
    }

    /// After `[?(`.
    fn filter(&mut self) -> Result<Step, Fault> {
        const OPERAND: &str = "a path such as @.name, a quoted string, a number, true or false";
        const OPERATORS: [Operator; 6] = [
            Operator { symbol: "==", holds: Ordering::is_eq, needs_order: false },
            Operator { symbol: "!=", holds: Ordering::is_ne, needs_order: false },
            Operator { symbol: "<=", holds: Ordering::is_le, needs_order: true },
            Operator { symbol: ">=", holds: Ordering::is_ge, needs_order: true },
            Operator { symbol: "<", holds: Ordering::is_lt, needs_order: true },
            Operator { symbol: ">", holds: Ordering::is_gt, needs_order: true },
        ];
        if self.depth == MAX_NESTING {
            return Err(Fault::at(self.position, Cause::TooDeep));
        }
        self.depth += 1;
        let left = self.operand(OPERAND)?.steps;
        let step = match OPERATORS.into_iter().find(|operator| self.eat(operator.symbol)) {
            Some(operator) => Step::Compare(left, operator, self.operand(OPERAND)?.steps),
            None => Step::Exists(left),
        };
        self.depth -= 1;
        self.expect(")]", "`)]`; a filter has at most one of == != < <= > >=")?;
        Ok(step)
    }

    fn rest(&self) -> &'a str {
        &self.source[self.position..]
    }

    fn take_while(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !accept(c)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    fn skip_spaces(&mut self) {
        self.take_while(|c| c == ' ');
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.position += if found { token.len() } else { 0 };
        found
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.skip_spaces();
        self.rest().strip_prefix(word).is_some_and(|after| !after.starts_with(is_word)) && self.eat(word)
    }

    fn expect(&mut self, token: &str, what: &'static str) -> Result<(), Fault> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn expected(&self, what: &'static str) -> Fault {
        Fault::at(self.position, Cause::Expected(what))
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
