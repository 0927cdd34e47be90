//! A one-node cluster. It has no Pod network, Service proxy or scheduler, so Pods need `hostNetwork` and `nodeName`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::harness::*;
use crate::images::{ARCHIVES, TOOLS};

pub(crate) const NAME: &str = "node";
/// Reserved for documentation, and here on a link that leads nowhere.
const ADDRESS: &str = "192.0.2.1";
const CGROUPS: [&str; 8] = ["cpu", "cpuacct", "cpuset", "memory", "devices", "freezer", "blkio", "pids"];

pub(crate) struct Node {
    daemons: Vec<Operator>,
    pub(crate) s: Scenario,
}

impl Node {
    pub(crate) fn start(folder: &Path) -> Self {
        // Outside of private namespaces, what follows would change the machine itself.
        assert_eq!(std::process::id(), 1, "`inside` is not for running by hand");
        make_network();
        make_mounts(folder);
        println!("starting the control plane, containerd and the kubelet");
        let controllers = ["deployment", "replicaset", "serviceaccount", "root-ca-cert-publisher"];
        let s = Scenario::bare(&Cluster::empty(|options| {
            options.controllers.extend(controllers.map(String::from));
            options.mutating_policies = true;
        }));

        let containerd = format!(
            "version = 2\nroot = {:?}\n[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = {TOOLS:?}\n\
             restrict_oom_score_adj = true\ndisable_apparmor = true\n",
            folder.join("containerd")
        );
        s.write("containerd.toml", containerd);
        let mut daemons = vec![s.spawn(&mut s.command("containerd", &["--config=containerd.toml"]))];
        daemons[0].wait_log("containerd successfully booted");
        for archive in ARCHIVES {
            run(Command::new("ctr").args(["--namespace=k8s.io", "images", "import"]).arg(folder.join(archive))).ok();
        }

        let kubelet = json!({
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "address": "127.0.0.1",
            "cgroupsPerQOS": false,
            "enforceNodeAllocatable": [],
            "failSwapOn": false,
            "makeIPTablesUtilChains": false,
            "localStorageCapacityIsolation": false,
            "evictionHard": {"memory.available": "1Mi"},
            "imageGCHighThresholdPercent": 100,
            "featureGates": {"ClusterTrustBundle": true, "ClusterTrustBundleProjection": true, "KubeletInUserNamespace": true},
        });
        s.write("kubelet.json", kubelet.to_string());
        let flags = ["--config=kubelet.json", "--hostname-override", NAME, "--node-ip", ADDRESS, "--kubeconfig"];
        daemons.push(s.spawn(s.command(Tool::Kubelet(Version::NEWEST).path().unwrap(), &flags).arg(&s.kubeconfig)));
        s.wait_exists(&format!("Node {NAME}"));
        Self { daemons, s }
    }

    /// What the containers of the Pods named `namespace_name*` have printed.
    pub(crate) fn logs(&self, prefix: &str) -> String {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let pods = entries(Path::new("/var/log/pods"))
            .filter(|pod| pod.file_name().unwrap().to_string_lossy().starts_with(prefix));
        let files = pods.flat_map(|pod| entries(&pod)).flat_map(|container| entries(&container));
        files.filter_map(|file| fs::read_to_string(file).ok()).collect()
    }
}

impl Drop for Node {
    /// The kernel ends the containers with this process, but their cgroups would stay.
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the Pods' logs\n{}", self.logs(""));
        }
        self.daemons.pop();
        let ctr = |args: &[&str]| run(Command::new("ctr").args(["--namespace=k8s.io", "tasks"]).args(args));
        for task in ctr(&["list", "--quiet"]).stdout.lines() {
            ctr(&["delete", "--force", task]);
        }
        run(Command::new("find").args(["/sys/fs/cgroup", "-depth", "-type", "d", "-path", "*/k8s.io*", "-delete"]));
    }
}

/// The kubelet wants a default route and an address that is not loopback.
fn make_network() {
    let address = format!("addr add {ADDRESS}/24 dev out");
    let steps =
        ["link set lo up", "link add out type veth peer name end", &address, "link set out up", "link set end up"];
    for step in steps.into_iter().chain(["route add default dev out"]) {
        run(Command::new("ip").args(step.split(' '))).ok();
    }
    // With no Service proxy, the webhook itself listens on its Service's port. The setting is this namespace's own.
    fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0").unwrap();
}

fn make_mounts(folder: &Path) {
    let mount = |args: &[&str]| run(Command::new("mount").args(args)).ok();
    for path in ["/run", "/var/log", "/var/lib", "/sys/fs/cgroup"] {
        mount(&["-t", "tmpfs", "tmpfs", path]);
    }
    for controller in CGROUPS {
        let path = format!("/sys/fs/cgroup/{controller}");
        fs::create_dir(&path).unwrap();
        mount(&["-t", "cgroup", "-o", controller, "cgroup", &path]);
    }
    // The kubelet sets these kernel values. It gets stand-ins, so that the machine's stay as they are.
    for (name, value) in [
        ("vm/overcommit_memory", "1"),
        ("vm/panic_on_oom", "0"),
        ("kernel/panic", "10"),
        ("kernel/panic_on_oops", "1"),
        ("kernel/keys/root_maxkeys", "1000000"),
        ("kernel/keys/root_maxbytes", "25000000"),
    ] {
        let (stand_in, real) = (folder.join(name.replace('/', ".")), format!("/proc/sys/{name}"));
        fs::write(&stand_in, value).unwrap();
        if Path::new(&real).exists() {
            mount(&["--bind", stand_in.to_str().unwrap(), &real]);
        }
    }
    mount(&["--make-rshared", "/"]);
}
