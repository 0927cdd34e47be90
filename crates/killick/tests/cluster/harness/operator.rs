//! A long-running process: the operator or a sidecar.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use killick_plane::Process;
use rustix::process::{Pid, Signal, kill_process};

use super::eventually;

/// Dropping it is `kill -9`.
#[must_use = "the process is killed when this is dropped"]
pub(crate) struct Operator {
    process: Process,
    log: PathBuf,
}

impl Operator {
    pub(super) fn spawn(command: &mut Command, log: PathBuf) -> Self {
        let file = File::create(&log).unwrap();
        Self { process: Process::spawn(command.stdout(file.try_clone().unwrap()).stderr(file)).unwrap(), log }
    }

    /// Waits until `/readyz` answers 200.
    #[track_caller]
    pub(crate) fn ready(mut self) -> Self {
        eventually("/readyz", || {
            assert!(self.is_running(), "the process ended");
            self.address().is_some() && self.http("/readyz").0 == 200
        });
        self
    }

    /// Its standard output and error so far.
    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    #[track_caller]
    pub(crate) fn wait_log(&self, text: &str) {
        eventually(&format!("`{text}` in the log"), || self.log().contains(text));
    }

    /// The status and body of a GET at the address of its `listening` line.
    #[track_caller]
    pub(crate) fn http(&self, path: &str) -> (u16, String) {
        let address = eventually("the `listening` line", || self.address());
        let request = ureq::get(format!("http://{address}{path}")).config().proxy(None).http_status_as_error(false);
        let response = request.timeout_global(Some(std::time::Duration::from_secs(60))).build().call().unwrap();
        (response.status().as_u16(), response.into_body().read_to_string().unwrap())
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.id()
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.process.ended().is_none()
    }

    /// Waits for it to end by itself, and returns its exit status: -1 after a signal.
    #[track_caller]
    pub(crate) fn wait_exit(&mut self) -> i32 {
        eventually("the process to end", || self.process.ended()).code().unwrap_or(-1)
    }

    /// SIGTERM, after which it must exit with 0.
    #[track_caller]
    pub(crate) fn stop(&mut self) {
        self.signal(Signal::TERM);
        assert_eq!(self.wait_exit(), 0, "the exit status after SIGTERM");
    }

    #[track_caller]
    pub(crate) fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.wait_exit();
    }

    #[track_caller]
    pub(crate) fn pause(&mut self) {
        self.signal(Signal::STOP);
    }

    #[track_caller]
    pub(crate) fn resume(&mut self) {
        self.signal(Signal::CONT);
    }

    #[track_caller]
    pub(crate) fn signal(&mut self, signal: Signal) {
        // Once it has been waited for, its ID may be another's.
        assert!(self.is_running(), "the process had already ended");
        kill_process(Pid::from_raw(self.pid().cast_signed()).unwrap(), signal).unwrap();
    }

    pub(crate) fn address(&self) -> Option<String> {
        let log = self.log();
        let mut lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n') && line.contains("listening"));
        let (_, rest) = lines.find_map(|line| line.split_once("127.0.0.1:"))?;
        Some(format!("127.0.0.1:{}", rest.split(|c: char| !c.is_ascii_digit()).next()?))
    }
}
