//! An earlier release, as the folder that is named after its commit keeps it.
//!
//! | File | Holds |
//! |---|---|
//! | `chart.tgz`, `values.yaml` | Its chart, and the values that it was installed with |
//! | `objects.yaml`, `edits.yaml` | What its users applied, and what they changed once all was Ready |
//! | `defaults.pem`, `sidecar.yaml` | The files that the operator and the sidecar read |
//! | `state.json` | The cluster as it left it. `tests/record_release.rs` writes this |

use std::path::PathBuf;

use killick_plane::Options;
use serde_json::Value;

use crate::harness::*;

/// The main release, and one for the instance `blue`.
pub(crate) const NAMESPACES: [&str; 2] = ["killick", "blue"];
const SECOND_RELEASE: &str = "--set=instance=blue,crds.install=false,aggregatedRoles=false,policies.authors=false";
const SIDECAR: &str = "sidecar -n hooks --service sidecar --manage lifecycle -f sidecar.yaml \
                       --certificate-lifetime 876000h --authority-lifetime 876000h";

pub(crate) fn file(name: &str) -> PathBuf {
    repository("crates/killick/tests/cluster/upgrade/f486d01").join(name)
}

/// A new cluster with the old chart installed, and nothing running.
pub(crate) fn install(change: impl FnOnce(&mut Options)) -> Scenario {
    let s = Scenario::bare(&Cluster::empty(change));
    for name in ["chart.tgz", "values.yaml", "defaults.pem", "sidecar.yaml"] {
        s.write(name, std::fs::read(file(name)).unwrap());
    }
    s.apply(include_str!("../crds/drop-ins.yaml"));
    let install = |namespace, values| {
        s.tool(Tool::Helm, &["install", "killick", "chart.tgz", "--create-namespace", "-n", namespace, values]).ok();
    };
    install(NAMESPACES[0], "--values=values.yaml");
    install(NAMESPACES[1], SECOND_RELEASE);
    s.kubectl(&["wait", "crd", "--all", "--for=condition=Established"]).ok();
    s
}

/// Starts both operators and the sidecar.
pub(crate) fn start(s: &Scenario, program: &str) -> Vec<Operator> {
    let (account, args) = (s.account("hooks/sidecar"), SIDECAR.split(' ').collect::<Vec<_>>());
    let rbac = run(account.command(program, &args).arg("--print-rbac")).ok();
    s.apply(rbac.objects().into_iter().collect::<Value>());
    let sidecar = s.spawn(account.command(program, &args).args(["--cert-dir=certs", "--listen=127.0.0.1:0"])).ready();
    NAMESPACES.map(|namespace| s.start_installed(program, namespace)).into_iter().chain([sidecar]).collect()
}
