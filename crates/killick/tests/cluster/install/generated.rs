//! The generated files are current. `cargo xtask generate` runs this test with `REWRITE` set.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

const INSTALL_HEAD: &str = "\
# Generated from deploy/chart by `cargo xtask generate`.
# `kubectl delete -f` on this whole file deletes the CRDs, and with them every copy: see docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: killick
  labels:
    pod-security.kubernetes.io/enforce: restricted
";

#[test]
fn the_files_are_current() {
    check("deploy/chart/generated/crds.yaml", &run(Command::new(KILLICK).arg("crds")).ok());
    let release = render_chart("killick", "killick", &[&json!({})]).ok();
    check("deploy/install.yaml", &format!("{INSTALL_HEAD}{release}"));
}

fn check(file: &str, wanted: &str) {
    if std::env::var_os("REWRITE").is_some() {
        fs::write(repository(file), wanted).unwrap();
    }
    // Versions of Helm differ in white space and order.
    let objects = |yaml: &str| {
        let mut objects = yaml.objects();
        objects.sort_by_cached_key(|object: &Value| format!("{}{}", object["kind"], object["metadata"]["name"]));
        objects
    };
    let found = fs::read_to_string(repository(file)).unwrap();
    assert!(objects(&found) == objects(wanted), "{file} is stale: run `cargo xtask generate`");
}
