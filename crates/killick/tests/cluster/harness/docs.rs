//! Running what the docs show.

use std::path::Path;
use std::process::Command;

use super::{Api, KILLICK, Tool, repository};

/// The one fenced block of a page that holds `part`.
#[track_caller]
pub(crate) fn docs_block(page: &str, part: &str) -> String {
    let text = std::fs::read_to_string(repository("docs").join(page)).unwrap();
    let blocks: Vec<_> = text.split("```").skip(1).step_by(2).filter(|block| block.contains(part)).collect();
    let [block] = blocks[..] else { panic!("{} blocks of {page} hold {part}", blocks.len()) };
    block.split_once('\n').unwrap().1.to_owned()
}

impl Api {
    /// A shell that has kubectl and killick, and stops at the first failure.
    pub(crate) fn shell(&self, script: &str) -> Command {
        let kubectl = Tool::Kubectl(self.cluster.version()).path().unwrap();
        let [kubectl, killick] = [&kubectl, Path::new(KILLICK)].map(|program| program.parent().unwrap().display());
        let path = format!("{kubectl}:{killick}:{}", std::env::var("PATH").unwrap());
        let mut command = self.command("bash", &["-euo", "pipefail", "-c", script]);
        command.env("PATH", path);
        command
    }
}
