//! killick in real Pods, on a kubelet and containerd that run in private namespaces: `cargo xtask node`.
//!
//! It needs root, cgroup v1, and buildah, containerd, runc, busybox and iproute2. This program runs three times: outside,
//! where it builds the images; inside, as the node's first process; and in a Pod, as a webhook or a client.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "../cluster/harness/mod.rs"]
mod harness;
mod images;
mod machine;
mod pods;
mod rotation;
mod webhook;

use std::path::Path;
use std::process::{Command, ExitCode};

use harness::{Tool, Version};
use killick_plane::Process;

fn main() -> ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some("inside") => pods::check(&machine::Node::start(Path::new(&std::env::args().nth(2).unwrap()))),
        Some("client") => rotation::call_for_ever(),
        Some("webhook") => webhook::serve(),
        _ => return outside(),
    }
    ExitCode::SUCCESS
}

fn outside() -> ExitCode {
    let on_path = |program: &&str| {
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
            .any(|folder| folder.join(program).is_file())
    };
    let programs = ["buildah", "busybox", "containerd", "ctr", "ip", "runc", "unshare"];
    let mut missing: Vec<_> = programs.into_iter().filter(|program| !on_path(program)).collect();
    missing.extend((!rustix::process::geteuid().is_root()).then_some("root"));
    missing.extend((!Path::new("/sys/fs/cgroup/memory").is_dir()).then_some("cgroup v1"));
    if !missing.is_empty() {
        eprintln!("error: the real-kubelet test needs {}", missing.join(", "));
        return ExitCode::from(2);
    }

    // Inside, there is no network to install from.
    let version = Version::NEWEST;
    for tool in [Tool::Etcd, Tool::ApiServer(version), Tool::Kubelet(version), Tool::Kubectl(version), Tool::Helm] {
        tool.path().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    images::build(folder.path());
    let mut command = Command::new("unshare");
    command.args(["--mount", "--net", "--pid", "--cgroup", "--uts", "--fork", "--kill-child", "--mount-proc"]);
    command.arg(std::env::current_exe().unwrap()).arg("inside").arg(folder.path()).env("TMPDIR", folder.path());
    if Process::spawn(&mut command).unwrap().wait().unwrap().success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
