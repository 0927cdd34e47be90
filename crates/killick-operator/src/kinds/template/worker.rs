//! Evaluates ytt in a child process. Both the parent's and the child's side of the protocol are here.
//!
//! A template is a tenant's code. The interpreter's own limits do not stop a string that keeps doubling, one long call
//! of a built-in, or a stack overflow. The kernel's resource limits do, and they kill only the child.

use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The memory that the child allows itself.
pub const MEMORY_BYTES: u64 = 256 << 20;
/// The processor time that the child allows itself.
pub const CPU_SECONDS: u64 = 2;
/// The wall-clock timeout. A template cannot sleep or do I/O, so only a child that is starved of CPU reaches it.
const PATIENCE: Duration = Duration::from_secs(20);
/// Together with `MOST_VALUES`, this bounds the parent's memory for one reply. No valid Secret comes near either limit.
const LARGEST_REPLY: usize = 8 << 20;
const MOST_VALUES: usize = 50_000;
const LONGEST_MESSAGE: usize = 2000;
const SIGXCPU: i32 = 24;
/// SIGHUP, SIGINT, SIGKILL and SIGTERM, which come from outside and say nothing about the template. The kernel sends
/// SIGKILL when the whole Pod or node is short of memory.
const STOP_SIGNALS: [i32; 4] = [1, 2, 9, 15];

/// What the child reads from standard input.
#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Asks for [`Reply::Documents`].
    Data {
        /// The template.
        template: String,
        /// `data.values`.
        values: Value,
    },
    /// Asks for [`Reply::Text`]. Maps keep the order in which they are written.
    Text {
        /// The template.
        template: String,
        /// `data.values`, as YAML.
        values: String,
    },
}

/// What the child writes to standard output.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The documents that the template yields.
    Documents(Vec<Value>),
    /// The YAML that the template yields.
    Text {
        /// The documents.
        yaml: String,
        /// What the template passed to `print`.
        printed: Vec<String>,
    },
    /// The template fails, and would fail again.
    Failed {
        /// The template's line.
        line: Option<usize>,
        /// Quotes no data value.
        cause: String,
        /// May quote data values.
        detail: String,
        /// The message of `fail` or `assert.fail`.
        raised: Option<String>,
    },
}

impl Reply {
    fn failed(cause: String) -> Self {
        Self::Failed { line: None, detail: cause.clone(), cause, raised: None }
    }

    fn too_large() -> Self {
        Self::failed(format!(
            "the output has more than 8 MiB or {MOST_VALUES} values, and Kubernetes' limit for a Secret is 1 MiB"
        ))
    }
}

/// The child's end: reads the job and writes the reply.
pub fn serve(input: &mut dyn Read, output: &mut dyn Write, evaluate: &dyn Fn(Job) -> Reply) -> io::Result<()> {
    let job = serde_json::from_str(&io::read_to_string(input)?)?;
    let mut reply = evaluate(job);
    match &mut reply {
        Reply::Documents(documents) if is_too_large(documents) => {
            reply = Reply::too_large();
        }
        Reply::Failed { cause, detail, raised, .. } => {
            for text in [Some(cause), Some(detail), raised.as_mut()].into_iter().flatten() {
                text.truncate(text.floor_char_boundary(LONGEST_MESSAGE));
            }
        }
        _ => {}
    }
    output.write_all(&serde_json::to_vec(&reply)?)?;
    output.flush()
}

fn is_too_large(documents: &[Value]) -> bool {
    let (mut left, mut values, mut bytes): (Vec<_>, _, _) = (documents.iter().collect(), 0, 0);
    while let Some(value) = left.pop() {
        values += 1;
        match value {
            Value::Array(items) => left.extend(items),
            Value::Object(entries) => left.extend(entries.values()),
            Value::String(text) => bytes += text.len(),
            _ => {}
        }
    }
    values > MOST_VALUES || bytes > LARGEST_REPLY
}

/// The parent's end: runs `ytt-worker` of this same binary, and blocks until it exits. A fault in the template is
/// [`Reply::Failed`]. An `Err` has another cause, so a retry may succeed.
pub fn run(job: &Job) -> io::Result<Reply> {
    let request = serde_json::to_vec(job)?;
    // `/proc/self/exe` still leads to this program after an upgrade has replaced its file.
    let program = if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    // A panic's message could quote a value, so standard error goes nowhere.
    command.arg("ytt-worker").env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let reply = converse(&mut child, request);
    if !reply.as_ref().is_ok_and(|reply| reply.len() <= LARGEST_REPLY) {
        let _ = child.kill();
    }
    let (status, reply) = (child.wait()?, reply?);
    match status.signal() {
        _ if reply.len() > LARGEST_REPLY => Ok(Reply::too_large()),
        // serde's message could quote the reply.
        _ if status.success() => serde_json::from_slice(&reply).map_err(|_| io::Error::other("its reply is damaged")),
        Some(SIGXCPU) => Ok(Reply::failed(format!("it ran past the limit of {CPU_SECONDS} s of processor time"))),
        Some(signal) if STOP_SIGNALS.contains(&signal) => Err(io::Error::other("it was stopped from outside")),
        None if status.code() == Some(2) => Err(io::Error::other("it could not set its limits or read its job")),
        // Running out of memory and overflowing the stack both end in an abort or a panic, so they cannot be told
        // apart.
        _ => Ok(Reply::failed(format!(
            "it ran past the limit of {} MiB of memory, or is nested too deeply",
            MEMORY_BYTES >> 20
        ))),
    }
}

fn converse(child: &mut Child, request: Vec<u8>) -> io::Result<Vec<u8>> {
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        // If the child has died, its exit status says why.
        let _ = input.write_all(&request);
        drop((input, request));
        let mut reply = Vec::new();
        let read = output.take(LARGEST_REPLY as u64 + 1).read_to_end(&mut reply);
        let _ = sender.send(read.map(|_| reply));
    })?;
    receiver.recv_timeout(PATIENCE).map_err(|_| io::Error::other(format!("it did not end in {PATIENCE:?}")))?
}
