//! Evaluates one file of [ytt](https://carvel.dev/ytt/), natively on Starlark.
//!
//! ytt attaches comments to YAML nodes and runs one Starlark program that builds those nodes.
//!
//! ```
//! use killick_ytt::{Values, evaluate};
//!
//! let template = r#"
//! #@ load("@ytt:data", "data")
//! next: #@ data.values.port + 1
//! "#;
//! let output = evaluate(template, &Values::from_yaml("port: 80")?)?;
//! assert_eq!(output.to_yaml(), "next: 81\n");
//! # Ok::<(), killick_ytt::Error>(())
//! ```
//!
//! Nothing here bounds time or memory, and deep recursion can overflow the stack. Evaluate a template that you do not
//! trust in a process of its own.

#![allow(unexpected_cfgs, reason = "in what starlark's macros expand to")]

mod compile;
mod error;
mod library;
mod node;
mod runtime;
mod secret;
mod yaml;

pub use error::Error;
use node::Node;

/// The largest template, in bytes.
const MAX_TEMPLATE: usize = 256 << 10;
/// The deepest nesting of YAML, brackets, blocks and values.
const MAX_DEPTH: usize = 100;

/// What a template sees as `data.values`. It has no `Debug`, since it may hold secrets.
pub struct Values(Node);

impl Default for Values {
    fn default() -> Self {
        Self(Node::Map(node::Map::new()))
    }
}

impl Values {
    /// Takes the values from JSON.
    pub fn from_json(values: &serde_json::Value) -> Self {
        Self(Node::from_json(values))
    }

    /// Reads the values from plain YAML. Maps of later documents are merged into those of earlier ones.
    pub fn from_yaml(text: &str) -> Result<Self, Error> {
        let mut values = Self::default();
        for document in yaml::decode(text)?.into_iter().filter(|document| *document != Node::Null) {
            if !matches!(document, Node::Map(_)) {
                return Err(Error::new("data values must be a map"));
            }
            values.0.merge(document);
        }
        Ok(values)
    }

    /// Gives each value that is a `v1` Secret its `stringData`, as the operator does for a template's inputs.
    pub fn with_string_data(mut self) -> Self {
        if let Node::Map(values) = &mut self.0 {
            values.values_mut().for_each(secret::complete);
        }
        self
    }
}

/// The documents that a template yields. Empty ones are left out, as ytt does.
pub struct Output {
    documents: Vec<Node>,
    printed: Vec<String>,
    respellings: secret::Respellings,
}

impl Output {
    /// The documents as ytt prints them.
    pub fn to_yaml(&self) -> String {
        yaml::encode(&self.documents)
    }

    /// The documents as JSON. Keys that are numbers or booleans become strings.
    pub fn to_json(&self) -> Result<Vec<serde_json::Value>, Error> {
        self.documents.iter().map(Node::to_json).collect()
    }

    /// The same for documents that are Secrets. It refuses a plain scalar, such as `0123`, that would become other text.
    pub fn to_secrets(&self) -> Result<Vec<serde_json::Value>, Error> {
        self.documents.iter().try_for_each(|document| self.respellings.refuse_in(document))?;
        self.to_json()
    }

    /// What the template passed to `print`, one item a call.
    pub fn printed(&self) -> &[String] {
        &self.printed
    }
}

/// Evaluates `template` with `values` as `data.values`.
pub fn evaluate(template: &str, values: &Values) -> Result<Output, Error> {
    let (tree, program) = read(template)?;
    let respellings = secret::Respellings::of(&tree);
    let (mut documents, printed) = runtime::run(tree, &program, &values.0)?;
    documents.retain(|document| !document.is_empty());
    Ok(Output { documents, printed, respellings })
}

/// Finds what keeps `template` from running with any values, and runs none of it.
pub fn check(template: &str) -> Result<(), Error> {
    let (tree, program) = read(template)?;
    runtime::check(tree, &program)
}

/// The same for a template that builds a Secret. See [`Output::to_secrets`].
pub fn check_secret(template: &str) -> Result<(), Error> {
    let (tree, program) = read(template)?;
    let respellings = secret::Respellings::of(&tree);
    runtime::check(tree, &program)?;
    respellings.refuse_in_place()
}

fn read(template: &str) -> Result<(yaml::Tree, compile::Program), Error> {
    if template.len() > MAX_TEMPLATE {
        return Err(Error::new(format!("the template has {} bytes, above the limit of 256 KiB", template.len())));
    }
    let (tree, comments) = yaml::Tree::parse(template)?;
    let program = compile::compile(&tree, &comments)?;
    Ok((tree, program))
}
