//! Rewrites code that starlark-go, which ytt uses, accepts and starlark-rust does not.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use starlark::codemap::Span;
use starlark::syntax::ast::{ArgumentP, AstExpr, AstStmt, ExprP, StmtP};
use starlark::syntax::{AstModule, Dialect};

use super::names::{ASSERT, LOAD, MAPPING, PERCENT, RECEIVER};
use super::program::quote;

/// Methods that starlark-rust lacks, or whose argument or result types differ from ytt's.
const METHODS: [&str; 4] = ["codepoints", "codepoint_ords", "elem_ords", "update"];

type Edits = Vec<(Range<usize>, String)>;

/// Parses `source` and applies the rewrites. None moves code to another line, so errors keep their line numbers.
pub(super) fn parse(source: &str) -> starlark::Result<AstModule> {
    let dialect = Dialect { enable_top_level_stmt: true, enable_keyword_only_arguments: true, ..Dialect::Standard };
    let mut module = AstModule::parse("template", source.to_owned(), &dialect)?;
    let mut edits = Edits::new();
    loads(module.statement(), source, &mut edits);
    module.statement().visit_expr(|expr| expression(expr, &mut edits));
    if !edits.is_empty() {
        edits.sort_by_key(|(range, _)| range.start);
        let (mut edited, mut done) = (String::new(), 0);
        for (range, replacement) in edits {
            edited.extend([&source[done..range.start], &replacement]);
            done = range.end;
        }
        module = AstModule::parse("template", edited + &source[done..], &dialect)?;
    }
    module.replace_binary_operators(&HashMap::from([("%".to_owned(), PERCENT.to_owned())]));
    Ok(module)
}

fn range(span: Span) -> Range<usize> {
    span.begin().get() as usize..span.end().get() as usize
}

/// Rewrites each `load` as an assignment, because starlark-rust's `load` takes only frozen modules and cannot bind the
/// reserved name `assert`.
fn loads(statement: &AstStmt, source: &str, edits: &mut Edits) {
    let StmtP::Load(load) = &statement.node else {
        return statement.visit_stmt(|inner| loads(inner, source, edits));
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
    edits.push((range, format!("({targets}) = {LOAD}({}{symbols}{breaks})", quote(&load.module.node))));
}

fn expression(expr: &AstExpr, edits: &mut Edits) {
    let mut wrap = |function: &str, Range { start, end }: Range<usize>| {
        edits.extend([(start..start, format!("{function}(")), (end..end, ")".to_owned())]);
    };
    match &expr.node {
        ExprP::Dot(object, method) if METHODS.contains(&method.node.as_str()) => wrap(RECEIVER, range(object.span)),
        // In starlark-rust `**` takes only a dict. In ytt it also takes a struct or a YAML fragment.
        ExprP::Call(_, call) => {
            for argument in &call.args {
                if let ArgumentP::KwArgs(mapping) = &argument.node {
                    wrap(MAPPING, range(mapping.span));
                }
            }
        }
        _ => {}
    }
    expr.visit_expr(|inner| expression(inner, edits));
}
