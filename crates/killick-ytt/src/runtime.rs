//! Runs a compiled template.

mod builtins;
pub(crate) mod convert;
pub(crate) mod explain;
mod fragment;
pub(crate) mod native;
pub(crate) mod output;
mod rope;
pub(crate) mod structs;

use std::sync::LazyLock;

use starlark::ErrorKind;
use starlark::environment::{Globals, LibraryExtension, Module};
use starlark::eval::Evaluator;
use starlark::syntax::AstModule;
use starlark::syntax::ast::AstExpr;

use crate::compile::Program;
use crate::yaml::Tree;
use crate::{Error, Node, library};
use native::Stop;

/// Deep enough for a template that walks a value of the deepest nesting, with a helper call at each level.
const MAX_CALLS: usize = 3 * crate::MAX_DEPTH;

/// Resolving names takes far more stack than parsing does, for each term of a chain such as `1+1+1`.
const DEEPEST_CHECKED: usize = 2000;

static GLOBALS: LazyLock<Globals> = LazyLock::new(|| Globals::extended_by(&[LibraryExtension::SetType]));

/// Gives the documents, and what was printed.
pub(crate) fn run(tree: Tree, program: &Program, values: &Node) -> Result<(Vec<Node>, Vec<String>), Error> {
    evaluate(tree, program.parse()?.0, values).map_err(|stop| match stop {
        Stop::Ours(error) => error,
        Stop::Starlark(error) => explain::explain(&error, program),
    })
}

/// Finds the syntax errors, the modules that cannot be loaded and the names that are not defined. It runs no statement.
pub(crate) fn check(tree: Tree, program: &Program) -> Result<(), Error> {
    let program = program.halted();
    let (ast, loads) = program.parse()?;
    for load in loads {
        library::resolve(&load.path, &load.symbols).map_err(|error| error.at(program.line_of(&load.span)))?;
    }
    let mut deepest = 0;
    ast.statement().visit_expr(|expr| deepest = deepest.max(depth(expr)));
    if deepest > DEEPEST_CHECKED {
        return Ok(());
    }
    match evaluate(tree, ast, &Node::Null) {
        Err(Stop::Starlark(error)) if matches!(error.kind(), ErrorKind::Scope(_)) => {
            Err(explain::explain(&error, &program))
        }
        _ => Ok(()),
    }
}

fn depth(expr: &AstExpr) -> usize {
    let mut below = 0;
    expr.visit_expr(|inner| below = below.max(depth(inner)));
    below + 1
}

fn evaluate(tree: Tree, ast: AstModule, values: &Node) -> Result<(Vec<Node>, Vec<String>), Stop> {
    Module::with_temp_heap(|module| {
        output::install(&module, tree);
        builtins::install(&module, &GLOBALS);
        rope::install(&module);
        library::install(&module, values)?;
        let mut evaluator = Evaluator::new(&module);
        evaluator.set_max_callstack_size(MAX_CALLS).map_err(starlark::Error::new_other)?;
        evaluator.eval_module(ast, &GLOBALS)?;
        Ok((output::documents(&module)?, builtins::printed(&module)))
    })
}
