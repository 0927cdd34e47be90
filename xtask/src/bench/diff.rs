//! `killick diff` over 10,000 namespaces, beside kubectl.

use std::process::Command;

use killick_plane::{Tool, Version};
use serde_json::json;

use super::operator::{Operator, timed};
use super::rig::{Rig, object};
use super::{heading, median, ratio_row, row};

const TEAMS: usize = 10_000;
const ROUNDS: usize = 5;

pub(super) fn measure() -> anyhow::Result<()> {
    heading("killick diff, for one Secret of 1 kB in 10,000 namespaces");
    let rig = Rig::start(false)?;
    rig.teams(0..TEAMS)?;
    let mut source = rig.set_source("copy")?;
    let _operator = Operator::start(&rig, 0)?;
    rig.deliver_secret("copy", TEAMS)?;
    source["data"]["added"] = json!("YQ==");
    let spec =
        json!({"source": {"namespace": "default", "name": "copy"}, "target": {"namespaces": {"names": ["taem-*"]}}});

    let (kubectl, killick) =
        (Tool::Kubectl(Version::NEWEST).path()?, std::env::current_exe()?.with_file_name("killick"));
    let run = |program, args: &[&str], code| {
        let mut command = Command::new(program);
        command.args(args).env_clear().env("KUBECONFIG", rig.plane.kubeconfig()).env("HOME", rig.plane.folder());
        timed(command.current_dir(rig.plane.folder()), code)
    };
    for (what, manifest) in
        [("an edit to the source", source), ("a typo in the names", object("ClusterSecret", "copy", &spec))]
    {
        std::fs::write(rig.plane.folder().join("edit.json"), manifest.to_string())?;
        let (mut floors, mut diffs, mut peak) = (Vec::new(), Vec::new(), 0.0_f64);
        for _ in 0..ROUNDS {
            let namespaces = run(&kubectl, &["get", "namespaces"], 0)?.0;
            floors.push(namespaces + run(&kubectl, &["get", "secrets", "-A", "-l", "killick.dev/managed"], 0)?.0);
            let (seconds, memory) = run(&killick, &["diff", "-f", "edit.json", "-o", "json"], 1)?;
            diffs.push(seconds);
            peak = peak.max(memory);
        }
        row(&format!("{what}: median of kubectl's two lists"), &format!("{:.2} s", median(floors.clone())), "");
        ratio_row(&format!("{what}: diff, times that"), &diffs, &floors, "2");
        row(&format!("{what}: peak memory"), &format!("{peak:.1} MiB"), "100 MiB");
    }
    Ok(())
}
