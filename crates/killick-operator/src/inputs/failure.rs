//! Why a template gives no Secret.

use killick_api::Step;

use crate::model::problem::Problem;

/// The step that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Inputs,
    Template,
}

/// It has no `Debug`, because of `detail`.
#[derive(Clone)]
pub(crate) struct Failure {
    pub(crate) stage: Stage,
    /// Holds no value of any input.
    pub(crate) problem: Problem,
    /// The message with nothing left out, where that is another. Only for someone who has the inputs in their own files.
    pub(crate) detail: Option<String>,
    /// The field at fault.
    pub(crate) path: Vec<Step>,
    /// The line within that field's text, counted from 1.
    pub(crate) line: Option<usize>,
    /// It may pass with no change to the spec or to anything that is watched.
    pub(crate) transient: bool,
}

impl Stage {
    pub(crate) fn refuse(self, problems: &[killick_api::Problem]) -> Result<(), Box<Failure>> {
        Problem::check(problems).map_err(|all| self.fails(all.reason, problems[0].path.clone(), all.message))
    }

    pub(crate) fn fails(self, reason: &'static str, path: Vec<Step>, message: impl Into<String>) -> Box<Failure> {
        let problem = Problem::new(reason, message);
        Box::new(Failure { stage: self, problem, detail: None, path, line: None, transient: false })
    }
}

impl Failure {
    pub(crate) fn transient(mut self: Box<Self>) -> Box<Self> {
        self.transient = true;
        self
    }
}

pub(crate) fn path(fields: &[&str]) -> Vec<Step> {
    ["spec"].iter().chain(fields).map(|field| Step::from(*field)).collect()
}

pub(crate) fn input_path(index: usize, fields: &[&str]) -> Vec<Step> {
    let mut steps = path(&[&["inputResources"], fields].concat());
    steps.insert(2, index.into());
    steps
}
