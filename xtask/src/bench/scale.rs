//! One Secret to more and more namespaces.

use std::path::Path;

use serde_json::json;

use super::operator::Operator;
use super::plot::{self, Point};
use super::rig::Rig;
use super::{heading, row};

pub(super) fn measure(plot: Option<&Path>) -> anyhow::Result<()> {
    heading("One Secret of 1 kB to more and more namespaces, each count on a new control plane");
    let mut points = Vec::new();
    for teams in [1000, 2500, 5000, 10_000] {
        let rig = Rig::start(false)?;
        rig.teams(0..teams)?;
        let data = &rig.set_source("copy")?["data"];
        let floor = |name: &str| rig.floor(rig.admin(), teams, data, &json!({"name": name}));
        let before = floor("before")?;
        let operator = Operator::start(&rig, 0)?;
        let seconds = rig.deliver_secret("copy", teams)?;
        let memory = operator.peak_memory()?;
        drop(operator);
        let floor = f64::midpoint(before, floor("after")?);
        let memory = memory.max(Operator::start(&rig, 1)?.peak_memory()?);
        row(
            &format!("{teams}: {seconds:.2} s, times the floor of {floor:.2} s"),
            &format!("{:.2}", seconds / floor),
            "1.3",
        );
        row(&format!("{teams}: peak memory, restart included"), &format!("{memory:.1} MiB"), "64 MiB");
        points.push(Point { namespaces: teams as f64, seconds, floor, memory });
    }
    Ok(plot.map_or(Ok(()), |path| std::fs::write(path, plot::svg(&points)))?)
}
