//! Why a template gives no Secret.

use killick_api::Step;

use crate::model::problem::Problem;

/// The step that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Inputs,
    Template,
}

/// It has no `Debug`, because `detail` can quote a Secret and must not reach a log.
#[derive(Clone)]
pub(crate) struct Failure {
    pub(crate) stage: Stage,
    /// Safe for status and Events: it quotes no value of any input.
    pub(crate) problem: Problem,
    /// The unmasked message, if it differs. It can quote a Secret, so show it only to a user whose own files are the
    /// inputs.
    pub(crate) detail: Option<String>,
    /// The field at fault.
    pub(crate) path: Vec<Step>,
    /// The line within that field's text, counted from 1.
    pub(crate) line: Option<usize>,
    /// The failure may end with no change to the spec or to any watched object, so the plan is retried on a timer.
    pub(crate) transient: bool,
    pub(crate) missing_right: Option<MissingRight>,
}

/// The narrowest rule that would let a ServiceAccount read one input.
#[derive(Clone)]
pub(crate) struct MissingRight {
    pub(crate) scope: RoleScope,
    pub(crate) group: String,
    pub(crate) resource: String,
    /// `None` for a search, and for a name that is computed, since that may be a Secret's value.
    pub(crate) name: Option<String>,
    pub(crate) verbs: Vec<&'static str>,
}

/// Where a rule must be granted.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RoleScope {
    Cluster,
    /// As the spec spells it, which may be an expression.
    Namespace(String),
}

impl Stage {
    pub(crate) fn refuse(self, problems: &[killick_api::Problem]) -> Result<(), Box<Failure>> {
        Problem::check(problems).map_err(|all| self.fails(all.reason, problems[0].path.clone(), all.message))
    }

    pub(crate) fn fails(self, reason: &'static str, path: Vec<Step>, message: impl Into<String>) -> Box<Failure> {
        let problem = Problem::new(reason, message);
        Box::new(Failure {
            stage: self,
            problem,
            detail: None,
            path,
            line: None,
            transient: false,
            missing_right: None,
        })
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
