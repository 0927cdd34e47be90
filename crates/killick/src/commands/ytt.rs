//! `killick ytt`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use killick_operator::kinds::template::worker::{self, Job, Reply};

use crate::manifests::read_text;
use crate::outcome::Outcome;
use crate::output::{eprint_line, print};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The template, or - for standard input
    #[arg(short = 'f', long, alias = "file", value_name = "FILE")]
    filename: PathBuf,
    /// Plain YAML or JSON that the template sees as data.values, or - for standard input
    #[arg(long, value_name = "FILE")]
    data_values_file: Option<PathBuf>,
}

pub(crate) fn run(Args { filename, data_values_file }: Args) -> anyhow::Result<Outcome> {
    let from_stdin = filename.as_os_str() == "-";
    ensure!(!from_stdin || data_values_file.as_ref() != Some(&filename), "only one of the files can be standard input");
    let values = data_values_file.as_deref().map(read_text).transpose()?.unwrap_or_default();
    let job = Job::Text { template: read_text(&filename)?, values };
    match worker::run(&job).context("the process that evaluates the template failed")? {
        Reply::Text { yaml, printed } => {
            printed.iter().for_each(|line| eprint_line(line));
            print(&yaml)?;
            Ok(Outcome::Fine)
        }
        Reply::Failed { line, detail, .. } => {
            let file = if from_stdin { "standard input".into() } else { filename.to_string_lossy() };
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            eprint_line(&format!("{file}{line}: {detail}"));
            Ok(Outcome::Findings)
        }
        Reply::Documents(_) => anyhow::bail!("the process that evaluates the template gave the wrong reply"),
    }
}
