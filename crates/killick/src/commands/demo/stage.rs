//! The cluster and the operator that the scenes play on.

use std::cell::RefCell;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anstyle::Style;
use anyhow::{Context, ensure};
use killick_plane::{Client, Options, Plane, Process, Tool, Version};
use serde_json::Value;

use crate::output::{self, Row, Tone, object_name};

const PATIENCE: Duration = Duration::from_secs(180);

pub(super) struct Stage {
    // Fields drop in this order, so the operator ends before its cluster does.
    operator: RefCell<Process>,
    plane: Plane,
    version: Version,
}

impl Stage {
    /// Installs `deploy/install.yaml` and runs the operator as its Deployment would: same arguments, same account.
    pub(super) fn start(version: Version) -> anyhow::Result<Self> {
        output::print(&format!("Starting etcd and Kubernetes {version} on 127.0.0.1\n"))?;
        let (crds, release): (Vec<_>, Vec<_>) =
            parse(include_str!("install.yaml"))?.into_iter().partition(|o| o["kind"] == "CustomResourceDefinition");
        let plane = Plane::start(Options { version, crds, ..Options::default() })?;

        output::print("Installing killick with its RBAC and admission policies, and starting the operator\n")?;
        for object in &release {
            plane.client().apply(object)?;
        }
        let deployment = release.iter().find(|object| object["kind"] == "Deployment").context("no Deployment")?;
        let args = items(&deployment["spec"]["template"]["spec"]["containers"][0]["args"]).iter().map(text);
        let kubeconfig = plane.folder().join("operator.kubeconfig");
        fs::write(&kubeconfig, plane.client().service_account("killick", "killick")?.kubeconfig("killick"))?;
        let log = File::create(operator_log(&plane))?;
        let mut command = killick(kubeconfig)?;
        command.args(args).env("KILLICK_LISTEN", "127.0.0.1:0").stdout(log.try_clone()?).stderr(log);
        Ok(Self { operator: RefCell::new(Process::spawn(&mut command)?), plane, version })
    }

    /// An administrator's client.
    pub(super) fn client(&self) -> &Client {
        self.plane.client()
    }

    /// Applies manifests, and returns them as stored.
    pub(super) fn apply(&self, yaml: &str) -> anyhow::Result<Vec<Value>> {
        parse(yaml)?.iter().map(|object| Ok(self.client().apply(object)?)).collect()
    }

    /// Waits until a killick object is Ready at its current generation, and returns it.
    pub(super) fn wait_ready(&self, object: &Value) -> anyhow::Result<Value> {
        let path = self.client().path_of(object)?;
        let mut conditions = Value::Null;
        let ready = self.wait(&format!("{} to be Ready", object_name(object)), &mut || {
            let object = self.client().get(&path)?;
            conditions = object["status"]["conditions"].clone();
            let is_ready = items(&conditions).iter().any(|c| c["type"] == "Ready" && c["status"] == "True");
            Ok((is_ready && object["status"]["observedGeneration"] == object["metadata"]["generation"])
                .then_some(object))
        });
        ready.with_context(|| format!("{} has the conditions {conditions}", object_name(object)))
    }

    /// Polls until `check` finds something.
    pub(super) fn wait<T>(
        &self,
        what: &str,
        check: &mut dyn FnMut() -> anyhow::Result<Option<T>>,
    ) -> anyhow::Result<T> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(found) = check()? {
                return Ok(found);
            }
            let ended = self.operator.borrow_mut().ended();
            ensure!(ended.is_none(), "the operator ended:\n{}", self.log());
            ensure!(Instant::now() < deadline, "gave up waiting for {what}. The operator's log:\n{}", self.log());
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Runs another killick command as the administrator, on this terminal.
    pub(super) fn killick(&self, args: &[&str]) -> anyhow::Result<()> {
        self.killick_ending_in(0, args)
    }

    /// Writes a file that goes with the cluster, and returns its path.
    pub(super) fn file(&self, name: &str, content: &str) -> anyhow::Result<String> {
        let path = self.plane.folder().join(name);
        fs::write(&path, content)?;
        Ok(path.display().to_string())
    }

    /// Like [`Self::killick`], for a command that is meant to end with this exit status.
    pub(super) fn killick_ending_in(&self, code: i32, args: &[&str]) -> anyhow::Result<()> {
        let terminal = std::env::vars_os().filter(|(name, _)| name == "TERM" || name == "NO_COLOR");
        let status = killick(self.plane.kubeconfig())?.envs(terminal).args(args).status()?;
        ensure!(status.code() == Some(code), "`killick {}` ended with {status}", args.join(" "));
        Ok(())
    }

    /// Keeps the cluster up until Ctrl-C or SIGTERM. It installs its own signal handlers, because a shell script starts
    /// a background job with SIGINT ignored.
    #[tokio::main(flavor = "current_thread")]
    pub(super) async fn keep(&self) -> anyhow::Result<()> {
        let kubectl = Tool::Kubectl(self.version).path()?;
        let mut stop = std::pin::pin!(crate::signals::stop()?);
        self.heading("The cluster stays up until Ctrl-C. In another terminal");
        self.say(&format!("export KUBECONFIG={}", self.plane.kubeconfig().display()));
        self.say(&format!("{} get killick --all-namespaces", kubectl.display()));
        self.say(&format!("tail -f {}", operator_log(&self.plane).display()));
        while tokio::time::timeout(Duration::from_millis(500), &mut stop).await.is_err() {
            let ended = self.operator.borrow_mut().ended();
            ensure!(ended.is_none(), "the operator ended:\n{}", self.log());
        }
        Ok(())
    }

    // These three ignore errors on standard output. The demo's last print reports a broken one.

    pub(super) fn heading(&self, text: &str) {
        let bold = Style::new().bold();
        let _ = output::print_styled(&format!("\n{bold}== {}{bold:#}\n", output::plain(text)));
    }

    pub(super) fn say(&self, text: &str) {
        let _ = output::print(&format!("{}\n", output::plain(text)));
    }

    pub(super) fn table(&self, header: &[&str], rows: Vec<Vec<String>>) {
        let rows: Vec<_> = rows.into_iter().map(|cells| Row { cells, tone: Tone::Good, details: Vec::new() }).collect();
        let _ = output::print_table(header, "", &rows);
    }

    fn log(&self) -> String {
        fs::read_to_string(operator_log(&self.plane)).unwrap_or_default()
    }
}

/// This program, with none of the caller's settings, so that it can reach no cluster but the demo's.
fn killick(kubeconfig: PathBuf) -> anyhow::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.env_clear().env("KUBECONFIG", kubeconfig);
    Ok(command)
}

fn operator_log(plane: &Plane) -> PathBuf {
    plane.folder().join("operator.log")
}

fn parse(yaml: &str) -> anyhow::Result<Vec<Value>> {
    Ok(serde_saphyr::from_multiple::<Value>(yaml)?.into_iter().filter(|object| !object.is_null()).collect())
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
