//! Runs a compiled template.

mod builtins;
pub(crate) mod convert;
pub(crate) mod explain;
mod fragment;
pub(crate) mod native;
pub(crate) mod output;
pub(crate) mod structs;

use std::sync::LazyLock;

use starlark::environment::{Globals, LibraryExtension, Module};
use starlark::eval::Evaluator;

use crate::compile::Program;
use crate::yaml::Tree;
use crate::{Error, Node, library};
use native::Stop;

/// Deep enough for a template that walks a value of the deepest nesting, with a helper call at each level.
const MAX_CALLS: usize = 3 * crate::MAX_DEPTH;

static GLOBALS: LazyLock<Globals> = LazyLock::new(|| Globals::extended_by(&[LibraryExtension::SetType]));

/// Gives the documents, and what was printed.
pub(crate) fn run(tree: Tree, program: &Program, values: &Node) -> Result<(Vec<Node>, Vec<String>), Error> {
    let ast = program.parse()?;
    Module::with_temp_heap(|module| {
        let evaluate = || -> Result<_, Stop> {
            output::install(&module, tree);
            builtins::install(&module, &GLOBALS);
            library::install(&module, values)?;
            let mut evaluator = Evaluator::new(&module);
            evaluator.set_max_callstack_size(MAX_CALLS).map_err(starlark::Error::new_other)?;
            evaluator.eval_module(ast, &GLOBALS)?;
            Ok((output::documents(&module)?, builtins::printed(&module)))
        };
        evaluate().map_err(|stop| match stop {
            Stop::Ours(error) => error,
            Stop::Starlark(error) => explain::explain(&error, program),
        })
    })
}
