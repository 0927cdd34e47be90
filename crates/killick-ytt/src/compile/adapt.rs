//! Rewrites code that starlark-go, which ytt uses, accepts and starlark-rust does not.

use std::collections::HashMap;
use std::fmt::Write;

use starlark::codemap::FileSpan;
use starlark::syntax::ast::{ArgumentP, AstExpr, AstStmt, ExprP, StmtP};
use starlark::syntax::{AstModule, Dialect};

use super::edits::{Edits, range};
use super::growth;
use super::names::{ASSERT, LOAD, MAPPING, PERCENT, RECEIVER};
use super::program::quote;

/// Methods that starlark-rust lacks, or whose argument or result types differ from ytt's.
const METHODS: [&str; 4] = ["codepoints", "codepoint_ords", "elem_ords", "update"];

/// A `load` statement.
pub(crate) struct Load {
    pub(crate) path: String,
    pub(crate) symbols: Vec<String>,
    pub(crate) span: FileSpan,
}

/// Parses `source` and applies the rewrites. None moves code to another line, so errors keep their line numbers.
pub(super) fn parse(source: &str) -> starlark::Result<(AstModule, Vec<Load>)> {
    let dialect = Dialect { enable_top_level_stmt: true, enable_keyword_only_arguments: true, ..Dialect::Standard };
    let mut module = AstModule::parse("template", source.to_owned(), &dialect)?;
    let (mut edits, mut loaded) = (Edits::default(), Vec::new());
    loads(&module, module.statement(), source, &mut edits, &mut loaded);
    module.statement().visit_expr(|expr| expression(expr, &mut edits));
    growth::rewrite(module.statement(), source, &mut edits);
    if let Some(edited) = edits.apply(source) {
        module = AstModule::parse("template", edited, &dialect)?;
    }
    module.replace_binary_operators(&HashMap::from([("%".to_owned(), PERCENT.to_owned())]));
    Ok((module, loaded))
}

/// Rewrites each `load` as an assignment, because starlark-rust's `load` takes only frozen modules and cannot bind the
/// reserved name `assert`.
fn loads(module: &AstModule, statement: &AstStmt, source: &str, edits: &mut Edits, loaded: &mut Vec<Load>) {
    let StmtP::Load(load) = &statement.node else {
        return statement.visit_stmt(|inner| loads(module, inner, source, edits, loaded));
    };
    let (mut targets, mut symbols) = (String::new(), String::new());
    for argument in &load.args {
        let local = argument.local.ident.as_str();
        if local.is_empty() || !local.chars().all(super::lexer::is_word) {
            // Left as it is, for starlark-rust to refuse.
            return;
        }
        _ = write!(targets, "{},", if local == "assert" { ASSERT } else { local });
        _ = write!(symbols, ", {}", quote(&argument.their.node));
    }
    let range = range(statement.span);
    let breaks = "\n".repeat(source[range.clone()].matches('\n').count());
    edits.replace(range, format!("({targets}) = {LOAD}({}{symbols}{breaks})", quote(&load.module.node)));
    let symbols = load.args.iter().map(|argument| argument.their.node.clone()).collect();
    loaded.push(Load { path: load.module.node.clone(), symbols, span: module.file_span(statement.span) });
}

fn expression(expr: &AstExpr, edits: &mut Edits) {
    match &expr.node {
        ExprP::Dot(object, method) if METHODS.contains(&method.node.as_str()) => edits.wrap(RECEIVER, object.span),
        // In starlark-rust `**` takes only a dict. In ytt it also takes a struct or a YAML fragment.
        ExprP::Call(_, call) => {
            for argument in &call.args {
                if let ArgumentP::KwArgs(mapping) = &argument.node {
                    edits.wrap(MAPPING, mapping.span);
                }
            }
        }
        _ => {}
    }
    expr.visit_expr(|inner| expression(inner, edits));
}
