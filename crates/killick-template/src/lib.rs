//! The JSONPath dialect of kubectl, and its expansion in text.
//!
//! ```
//! use killick_template::{Dialect, Template};
//!
//! let inputs = serde_json::json!({"db": {"password": "p@ss", "ports": [5432]}});
//! let template = Template::parse("postgres://app:$(.db.password | url)@db:$(.db.ports[0])", Dialect::Native)?;
//! assert_eq!(template.render(&inputs)?, "postgres://app:p%40ss@db:5432");
//! # Ok::<(), killick_template::Error>(())
//! ```
//!
//! Templates are tenants' code: parsing and rendering are bounded, and an [`Error`] never holds a value of an input.

mod error;
mod expression;
mod print;
mod quoted;
mod render;
mod scan;
mod select;
mod slips;
mod syntax;
mod translate;

pub use error::Error;
use error::{Cause, Fault};
use serde_json::Value;
use syntax::Node;

const MAX_SOURCE: usize = 256 << 10;
const MAX_NESTING: usize = 100;
/// Above a Secret's 1 MiB, because a value under `data` is rendered as base64.
const MAX_OUTPUT: usize = 2 << 20;
const MAX_STEPS: usize = 1_000_000;
const MAX_NAME_STEPS: usize = 10_000;

/// The rules by which a template is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// `$(.path)` and `{.path}` are expressions, with pipes, and all else is text. No match is an error.
    #[default]
    Native,
    /// secretgen-controller's: `$( )` stands for `{ }`, and the whole value is a kubectl template, quirks included. A
    /// value that does not parse as one, such as a JSON body, is split into text and expressions as in `Native`.
    Secretgen,
}

/// Makes the hashes of the pipes `bcrypt` and `htpasswd`, given the user of the latter and the password. The error says why
/// it will not.
pub type Hasher<'a> = &'a mut dyn FnMut(Option<&str>, &str) -> Result<String, &'static str>;

fn no_hashes(_: Option<&str>, _: &str) -> Result<String, &'static str> {
    Err("bcrypt and htpasswd are not available here")
}

/// Text with expressions, parsed once.
#[derive(Clone, Debug)]
pub struct Template {
    source: Box<str>,
    dialect: Dialect,
    nodes: Vec<Node>,
}

impl Template {
    /// Parses a template in the given dialect.
    pub fn parse(source: &str, dialect: Dialect) -> Result<Self, Error> {
        let nodes = match dialect {
            _ if source.len() > MAX_SOURCE => Err(Fault::at(0, Cause::SourceTooLong)),
            Dialect::Native => scan::native(source),
            Dialect::Secretgen => scan::kubectl(source).or_else(|_| scan::native(source)),
        };
        Ok(Self { nodes: nodes.map_err(|fault| Error::new(source, fault))?, source: source.into(), dialect })
    }

    /// Parses a template that must be kubectl's. [`Dialect::Secretgen`] would take a malformed one for text.
    pub fn of_kubectl(source: &str) -> Result<Self, Error> {
        scan::kubectl(source).map_err(|fault| Error::new(source, fault))?;
        Self::parse(source, Dialect::Secretgen)
    }

    /// The names of the inputs that it refers to, in order, each once. A path that starts with `.*` or `..` names no
    /// input.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        let mut seen = std::collections::HashSet::new();
        syntax::named_inputs(&self.nodes).into_iter().map(|(name, _)| name).filter(move |name| seen.insert(*name))
    }

    /// Translates it to text in [`Dialect::Native`] that renders the same. A path that may match nothing gets
    /// `| default ""`, which also covers a missing field, null and an empty list or map. Any other null is an error.
    pub fn to_native(&self) -> Result<String, Error> {
        match self.dialect {
            Dialect::Native => Ok(self.source.to_string()),
            Dialect::Secretgen => translate::to_native(&self.nodes).map_err(|fault| Error::new(&self.source, fault)),
        }
    }

    /// The text that looks like an expression over one of these inputs, but is none: `$(login.user)`, `${.login.user}` and
    /// `{{ .login.user }}`.
    pub fn near_misses(&self, is_input: &dyn Fn(&str) -> bool) -> Vec<Error> {
        let misses = slips::near_misses(&self.source, &self.nodes, is_input).into_iter();
        misses.map(|miss| Error::new(&self.source, miss.fault())).collect()
    }

    /// The first expression that gives the base64 of one of these inputs where plain text belongs, as in a URL.
    pub fn stray_base64(&self, is_secret: &dyn Fn(&str) -> bool) -> Option<Error> {
        slips::stray_base64(&self.nodes, is_secret).map(|fault| Error::new(&self.source, fault))
    }

    /// A near miss whose path finds a value was surely meant as an expression.
    fn refuse_near_misses(&self, inputs: &Value) -> Result<(), Fault> {
        if self.dialect != Dialect::Native {
            return Ok(());
        }
        let finds_a_value = |miss: &slips::NearMiss| {
            let found = select::Selector::new(Dialect::Native, MAX_NAME_STEPS).select(&miss.steps, &[inputs]);
            found.is_ok_and(|found| !found.is_empty())
        };
        let is_input = |name: &str| inputs.get(name).is_some();
        let miss = slips::near_misses(&self.source, &self.nodes, &is_input).into_iter().find(finds_a_value);
        miss.map_or(Ok(()), |miss| Err(miss.fault()))
    }

    /// Expands it. `inputs` is an object from each input's name to its content, or to null if it is absent.
    pub fn render(&self, inputs: &Value) -> Result<String, Error> {
        self.render_hashing(inputs, &mut no_hashes)
    }

    /// Like [`Self::render`], for a template that may hash passwords.
    pub fn render_hashing(&self, inputs: &Value, hasher: Hasher<'_>) -> Result<String, Error> {
        self.refuse_near_misses(inputs)
            .and_then(|()| render::render(&self.nodes, inputs, self.dialect, MAX_STEPS, hasher))
            .map_err(|fault| Error::new(&self.source, fault))
    }

    /// Like [`Self::render`], with so few steps that it needs no thread of its own.
    pub fn render_name(&self, inputs: &Value) -> Result<String, Error> {
        render::render(&self.nodes, inputs, self.dialect, MAX_NAME_STEPS, &mut no_hashes).map_err(|mut fault| {
            if matches!(fault.cause, Cause::TooManySteps) {
                fault.cause = Cause::TooManyStepsForAName;
            }
            Error::new(&self.source, fault)
        })
    }
}
