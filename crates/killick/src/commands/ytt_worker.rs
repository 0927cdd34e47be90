//! `killick ytt-worker`: the child process that evaluates one ytt template under the kernel's limits.

use std::io;

use killick_operator::kinds::template::worker::{self, CPU_SECONDS, Job, MEMORY_BYTES, Reply};
use killick_ytt::{Error, Values};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::outcome::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<Outcome> {
    // Allow no core dump, which would hold the input Secrets.
    limit(Resource::Core, 0, 0)?;
    // The soft limit is below the hard one so that the child dies of SIGXCPU, which tells the parent that CPU time ran
    // out and not memory.
    limit(Resource::Cpu, CPU_SECONDS, CPU_SECONDS + 1)?;
    if cfg!(target_os = "linux") {
        limit(Resource::Data, MEMORY_BYTES, MEMORY_BYTES)?;
        // If the container runs out of memory first, the OOM killer should pick this process and not the operator.
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    }
    worker::serve(&mut io::stdin().lock(), &mut io::stdout().lock(), &|job| evaluate(job).unwrap_or_else(failed))?;
    Ok(Outcome::Fine)
}

/// Never raises a limit that is already lower, which would be refused.
fn limit(resource: Resource, soft: u64, hard: u64) -> io::Result<()> {
    let ceiling = getrlimit(resource).maximum.unwrap_or(u64::MAX);
    Ok(setrlimit(resource, Rlimit { current: Some(soft.min(ceiling)), maximum: Some(hard.min(ceiling)) })?)
}

fn evaluate(job: Job) -> Result<Reply, Error> {
    match job {
        Job::Data { template, values } => {
            Ok(Reply::Documents(killick_ytt::evaluate(&template, &Values::from_json(&values))?.to_secrets()?))
        }
        Job::Text { template, values } => {
            let values = match Values::from_yaml(&values) {
                Ok(values) => values.with_string_data(),
                Err(error) => {
                    let cause = format!("data values: {error}");
                    return Ok(Reply::Failed { line: None, detail: cause.clone(), cause, raised: None });
                }
            };
            let output = killick_ytt::evaluate(&template, &values)?;
            Ok(Reply::Text { yaml: output.to_yaml(), printed: output.printed().to_vec() })
        }
    }
}

fn failed(error: Error) -> Reply {
    let (cause, detail) = (error.cause().to_owned(), error.detail().to_owned());
    Reply::Failed { line: error.line(), cause, detail, raised: error.raised().map(str::to_owned) }
}
