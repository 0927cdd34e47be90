//! Running programs to their end.

use std::ffi::OsStr;
use std::process::Command;

use serde_json::Value;

use super::{Api, Tool};

/// The binary under test.
pub(crate) const KILLICK: &str = env!("CARGO_BIN_EXE_killick");

#[derive(Debug)]
pub(crate) struct Output {
    /// -1 after a signal.
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Output {
    /// The standard output of a program that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert!(self.code == 0, "exit status {}\n{}\n{}", self.code, self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[track_caller]
pub(crate) fn run(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

impl Api {
    /// A command that runs in the scenario's folder with this user's kubeconfig, and none of the caller's settings.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args.iter().map(|arg| self.expand(arg))).current_dir(&self.folder).env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "TMPDIR"));
        command.env("KUBECONFIG", &self.kubeconfig).env("HOME", &self.folder);
        command
    }

    #[track_caller]
    pub(crate) fn killick(&self, args: &[&str]) -> Output {
        run(&mut self.command(KILLICK, args))
    }

    #[track_caller]
    pub(crate) fn kubectl(&self, args: &[&str]) -> Output {
        self.tool(Tool::Kubectl(self.cluster.version()), args)
    }

    #[track_caller]
    pub(crate) fn tool(&self, tool: Tool, args: &[&str]) -> Output {
        run(&mut self.command(tool.path().unwrap(), args))
    }

    /// Writes a file in the scenario's folder, where commands find it by its name.
    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> std::path::PathBuf {
        let path = self.folder.join(name);
        std::fs::write(&path, content).unwrap();
        path
    }
}
