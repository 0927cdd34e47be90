//! The operator's process, and what can be seen of it from outside.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, ensure};
use killick_plane::Process;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::rig::{Rig, wait};

pub(super) const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/killick/leases/killick";
const LEADS: &str = "\nkillick_leader 1";

/// A running operator. Dropping it kills the process with SIGKILL.
pub(super) struct Operator {
    process: Process,
    pub(super) address: String,
    audit_log: PathBuf,
    audit_read: u64,
}

#[derive(Default)]
pub(super) struct Requests {
    /// Every request except those for leader election.
    pub(super) all: usize,
    pub(super) writes: usize,
}

impl Operator {
    /// Starts an operator, and returns once it leads, is ready, and reports the status of at least `objects` objects.
    pub(super) fn start(rig: &Rig, objects: usize) -> anyhow::Result<Self> {
        // Release the Lease of the previous operator, which was killed, so that this one need not wait for it to expire.
        let _ = rig.admin().send("PATCH", LEASE, &serde_json::json!({"spec": {"holderIdentity": null}}));
        let operator = Self::stand_by(rig)?;
        wait("the operator to catch up", &mut || {
            let metrics = operator.get("/metrics")?;
            let leads = metrics.contains(LEADS) && metrics.matches("killick_object_ready{").count() >= objects;
            Ok((leads && operator.get("/readyz")?.contains(" 200 OK")).then_some(()))
        })?;
        Ok(operator)
    }

    /// Returns once this many objects are Ready.
    pub(super) fn checked(self, objects: usize) -> anyhow::Result<Self> {
        let is_ready = |line: &&str| line.starts_with("killick_object_ready{") && line.ends_with(" 1");
        wait("all to be Ready", &mut || {
            Ok((self.get("/metrics")?.lines().filter(is_ready).count() >= objects).then_some(()))
        })?;
        Ok(self)
    }

    /// Starts an operator, and returns once it listens, whether or not it leads.
    pub(super) fn stand_by(rig: &Rig) -> anyhow::Result<Self> {
        let (kubeconfig, log) = (
            rig.plane.folder().join("operator.kubeconfig"),
            rig.plane.folder().join(format!("operator-{}.log", fastrand::u32(..))),
        );
        fs::write(&kubeconfig, rig.admin().service_account("killick", "killick")?.kubeconfig("killick"))?;
        let audit_log = rig.plane.audit_log();
        let audit_read = fs::metadata(&audit_log).map_or(0, |file| file.len());
        let mut command = Command::new(std::env::current_exe()?.with_file_name("killick"));
        command.args(&rig.args).env_clear().env("KUBECONFIG", kubeconfig).env("KILLICK_LISTEN", "127.0.0.1:0");
        let process = Process::spawn(command.stderr(File::create(&log)?))?;
        let address = wait("the operator to listen", &mut || {
            let log = fs::read_to_string(&log)?;
            let port = log
                .split_once("listening")
                .and_then(|(_, rest)| rest.split_once("127.0.0.1:")?.1.split_once(['\n', '"']));
            Ok(port.map(|(port, _)| format!("127.0.0.1:{port}")))
        })?;
        Ok(Self { process, address, audit_log, audit_read })
    }

    /// Starts a standby, and sends this leader the signal. Returns the standby, and the seconds that it took to lead.
    pub(super) fn hand_over(self, rig: &Rig, signal: Signal) -> anyhow::Result<(Self, f64)> {
        let next = Self::stand_by(rig)?;
        wait("the standby", &mut || Ok(next.get("/readyz")?.contains(" 200 OK").then_some(())))?;
        let start = Instant::now();
        kill_process(Pid::from_raw(self.process.id().cast_signed()).context("no process")?, signal)?;
        wait("the standby to lead", &mut || Ok(next.get("/metrics")?.contains(LEADS).then_some(())))?;
        Ok((next, start.elapsed().as_secs_f64()))
    }

    /// The requests in the audit log since the start, or the last call.
    pub(super) fn requests(&mut self) -> anyhow::Result<Requests> {
        // A request is logged a moment after its effect shows.
        std::thread::sleep(std::time::Duration::from_millis(500));
        let mut log = File::open(&self.audit_log)?;
        log.seek(SeekFrom::Start(self.audit_read))?;
        let mut requests = Requests::default();
        for line in BufReader::new(log).lines() {
            let line = line?;
            let Ok(event) = serde_json::from_str::<Value>(&line) else { break };
            self.audit_read += line.len() as u64 + 1;
            let verb = event["verb"].as_str().unwrap_or_default();
            if event["user"]["username"] == "system:serviceaccount:killick:killick"
                && event["objectRef"]["resource"] != "leases"
                && (verb == "watch") == (event["stage"] == "ResponseStarted")
            {
                requests.all += 1;
                let stores = !matches!(verb, "get" | "list" | "watch") && event["objectRef"]["subresource"] != "token";
                requests.writes += usize::from(stores);
            }
        }
        Ok(requests)
    }

    pub(super) fn id(&self) -> u32 {
        self.process.id()
    }

    /// Its peak resident memory in MiB, including the executable's own pages.
    pub(super) fn peak_memory(&self) -> anyhow::Result<f64> {
        memory(&self.process.id().to_string(), "VmHWM:")
    }

    /// Its current resident memory, plus the anonymous memory of its ytt worker processes, in MiB.
    pub(super) fn memory_with_children(&self) -> anyhow::Result<f64> {
        let id = self.process.id();
        let mut total = memory(&id.to_string(), "VmRSS:")?;
        for thread in fs::read_dir(format!("/proc/{id}/task"))? {
            let children = fs::read_to_string(thread?.path().join("children")).unwrap_or_default();
            // Count only children that run the ytt worker. Before `exec`, a child shows the operator's own memory,
            // which would be counted twice.
            let is_worker =
                |child: &&str| fs::read_to_string(format!("/proc/{child}/cmdline")).is_ok_and(|it| it.contains("ytt"));
            total += children
                .split_whitespace()
                .filter(is_worker)
                .filter_map(|child| memory(child, "RssAnon:").ok())
                .sum::<f64>();
        }
        Ok(total)
    }

    pub(super) fn cpu_seconds(&self) -> anyhow::Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process.id()))?;
        let fields = stat.rsplit_once(')').context("no name in stat")?.1.split_whitespace();
        // User and system time, its own and its children's, in Linux's hundredths of a second.
        Ok(fields.skip(11).take(4).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
    }

    pub(super) fn descriptors(&self) -> anyhow::Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.process.id()))?.count())
    }

    pub(super) fn get(&self, path: &str) -> anyhow::Result<String> {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address)?, String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n")?;
        stream.read_to_string(&mut reply)?;
        Ok(reply)
    }
}

pub(super) fn memory(process: &str, field: &str) -> anyhow::Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)).context("the process has ended")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

/// The seconds that a command takes, and its peak memory as last seen before it ended.
pub(super) fn timed(command: &mut Command, code: i32) -> anyhow::Result<(f64, f64)> {
    let (start, mut child, mut peak) = (Instant::now(), command.stdout(Stdio::null()).spawn()?, 0.0);
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.code() == Some(code), "{command:?} ended with {status}");
            return Ok((start.elapsed().as_secs_f64(), peak));
        }
        peak = memory(&child.id().to_string(), "VmHWM:").unwrap_or(peak);
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}
