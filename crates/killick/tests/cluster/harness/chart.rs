//! The Helm chart.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{Output, Tool, run};

/// A path in the repository, such as `examples/cluster-bundle.yaml`.
pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(path)
}

/// `helm template`. Later values win.
pub(crate) fn render_chart(release: &str, namespace: &str, values: &[&Value]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(Tool::Helm.path().unwrap());
    command.env_clear().env("HOME", folder.path());
    command.args(["template", release, "--namespace", namespace]).arg(repository("deploy/chart"));
    command.arg("--api-versions=admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy");
    for (index, values) in values.iter().enumerate() {
        let file = folder.path().join(index.to_string());
        std::fs::write(&file, values.to_string()).unwrap();
        command.arg("--values").arg(file);
    }
    run(&mut command)
}
