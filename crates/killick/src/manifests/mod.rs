//! `-f`: Kubernetes objects from files, folders and standard input, with the line of every field.

mod folder;
mod kind;
mod scalar;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use killick_api::Step;
use serde_json::Value;

use self::tree::{MAX_BYTES, Node, SLASHES};

/// Far more than an object can have that fits in etcd. Each takes up to 700 bytes as a `Value`.
const MAX_OBJECT_VALUES: usize = 400_000;

const NO_BREAK_SPACE: &str = "this line has a no-break space; replace it with a plain one";

pub(crate) type Found = Result<Manifest, Fault>;

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct Files {
    /// A YAML or JSON file, a folder of them, or - for standard input; may be repeated
    #[arg(short = 'f', long = "filename", required = true, num_args = 1.., value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
}

/// One object. It has a string `apiVersion` and `kind`, and is no List.
#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    pub(crate) object: Value,
    pub(crate) file: Arc<str>,
    node: Arc<Node>,
}

/// What is wrong with the content of a file. It never quotes a value, which may be secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) struct Fault {
    pub(crate) file: Arc<str>,
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
}

impl Files {
    /// Every object, in order. The first [`Fault`] is an error.
    pub(crate) fn read(&self) -> anyhow::Result<Vec<Manifest>> {
        read(&self.paths)
    }
}

impl Manifest {
    /// `file:line` of the object's start.
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.file, self.line_of(&[], None))
    }

    /// The line of a field, or of its nearest parent if it is absent. `line_of_text` is a line within the field's text,
    /// counted from 1. It is used only for a `|` block, whose lines are those of the file.
    pub(crate) fn line_of(&self, path: &[Step], line_of_text: Option<usize>) -> usize {
        self.node.line_of(path, line_of_text)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

/// Every object, in order. The first [`Fault`] is an error.
pub(crate) fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<Manifest>> {
    Ok(scan(paths)?.into_iter().collect::<Result<_, _>>()?)
}

/// Every object and every fault, in order.
pub(crate) fn scan(paths: &[PathBuf]) -> anyhow::Result<Vec<Found>> {
    let mut all = Vec::new();
    visit(paths, &mut |found| all.push(found))?;
    Ok(all)
}

/// Hands every object and every fault to `each`, and keeps no more than one document in memory. A path that cannot be read is
/// an error. So is finding nothing at all, since empty input usually means that the command before the pipe failed.
pub(crate) fn visit(paths: &[PathBuf], each: &mut dyn FnMut(Found)) -> anyhow::Result<()> {
    let mut is_empty = true;
    let mut each = |found| {
        is_empty = false;
        each(found);
    };
    for given in paths {
        let is_folder = given != "-" && given.is_dir();
        for path in if is_folder { folder::files(given)? } else { vec![given.clone()] } {
            let file = name_of(&path);
            let mut take = |node: Arc<Node>| {
                if !is_folder || folder::is_manifest(&node) {
                    collect(&file, node, None, &mut each);
                }
            };
            let fault = decode(&file, &read_bytes(&path)?).map_or_else(Some, |text| {
                let matters = || !is_folder || folder::must_parse(path.strip_prefix(given).unwrap_or(&path), &text);
                documents(&file, &text, &mut take).err().filter(|_| matters())
            });
            if let Some(fault) = fault {
                each(Err(fault));
            }
        }
    }
    if is_empty {
        bail!("found no objects in {}", paths.iter().map(|path| name_of(path)).collect::<Vec<_>>().join(", "));
    }
    Ok(())
}

/// The text of a file, or of standard input for `-`.
pub(crate) fn read_text(path: &Path) -> anyhow::Result<String> {
    Ok(decode(&name_of(path), &read_bytes(path)?)?)
}

/// The bytes of a file, or of standard input for `-`.
pub(crate) fn read_bytes(path: &Path) -> anyhow::Result<Vec<u8>> {
    let context = || format!("cannot read {}", name_of(path));
    let reader: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path).with_context(context)?) };
    let mut bytes = Vec::new();
    if reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).with_context(context)? > MAX_BYTES {
        bail!("{} is larger than the limit of 64 MiB", name_of(path));
    }
    Ok(bytes)
}

fn name_of(path: &Path) -> Arc<str> {
    if path == "-" { "<stdin>".into() } else { path.to_string_lossy().into() }
}

fn decode(file: &Arc<str>, bytes: &[u8]) -> Result<String, Fault> {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    if !damaged && !text.contains('\0') {
        return Ok(text.into_owned());
    }
    let line = text.lines().position(|line| line.contains([char::REPLACEMENT_CHARACTER, '\0'])).map(|index| index + 1);
    Err(Fault { file: file.clone(), line, message: "this is not UTF-8 text; save the file as UTF-8".into() })
}

fn documents(file: &Arc<str>, text: &str, each: &mut dyn FnMut(Arc<Node>)) -> Result<(), Fault> {
    tree::parse(text, each).map_err(|(line, message)| {
        let (line, message) = pasted(text, line).filter(|_| message.starts_with("bad YAML")).unwrap_or((line, message));
        Fault { file: file.clone(), line: Some(line), message }
    })
}

/// Looks for what a paste often leaves behind: a Markdown fence, a `//` comment, a no-break space or an expression
/// with no quotes. The parser fails on that line or the next, with a message that does not name the cause.
fn pasted(text: &str, error_line: usize) -> Option<(usize, String)> {
    text.lines().zip(1..=error_line).skip(error_line.saturating_sub(2)).find_map(|(line, number)| {
        let cause = match line.trim_start_matches(' ') {
            line if line.starts_with("```") => "this is a Markdown fence; remove it",
            line if line.starts_with("//") => SLASHES,
            line if line.contains('\u{a0}') => NO_BREAK_SPACE,
            line if number == error_line
                && [": {.", ": {range", ": { .", "- {."].iter().any(|it| line.contains(it)) =>
            {
                return Some((number, format!("bad YAML: this value {}", killick_api::UNQUOTED_BRACE)));
            }
            _ => return None,
        };
        Some((number, format!("bad YAML: {cause}")))
    })
}

/// `list` is the List that holds this node. The items of a typed one, such as a SecretList, name no kind themselves.
fn collect(file: &Arc<str>, node: Arc<Node>, list: Option<&Node>, found: &mut dyn FnMut(Found)) {
    let fault =
        |message: &str| Err(Fault { file: file.clone(), line: Some(node.line_of(&[], None)), message: message.into() });
    // Like kubectl, recognise a List by its `items` field and not by its kind.
    if let Some(items) = node.get("items") {
        match items.items() {
            Some(items) => items.iter().for_each(|item| collect(file, item.clone(), Some(&node), found)),
            None => found(fault("the items of a List must be a list")),
        }
        return;
    }
    if node.values > MAX_OBJECT_VALUES {
        return found(fault("this object has more than the limit of 400,000 values"));
    }
    if node.as_text().is_some_and(|text| text.contains(":\u{a0}")) {
        return found(fault(NO_BREAK_SPACE));
    }
    let Value::Object(mut object) = node.to_value() else {
        return found(fault("this is no Kubernetes object: expected a map with apiVersion and kind"));
    };
    if let Some(list) = list
        && let Some(kind) = list.text("kind").and_then(|kind| kind.strip_suffix("List")).filter(|kind| !kind.is_empty())
    {
        object.entry("kind").or_insert(kind.into());
        object.entry("apiVersion").or_insert(list.text("apiVersion").into());
    }
    let text = |field: &str| object.get(field).and_then(Value::as_str).unwrap_or_default();
    let missing = ["apiVersion", "kind"].into_iter().find(|field| text(field).is_empty());
    found(
        match missing
            .map(|field| format!("this object has no {field}"))
            .or_else(|| kind::fault(text("apiVersion"), text("kind")))
        {
            Some(message) => fault(&message),
            None => Ok(Manifest { object: Value::Object(object), file: file.clone(), node: node.clone() }),
        },
    );
}
