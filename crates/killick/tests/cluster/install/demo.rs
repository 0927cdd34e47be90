//! `killick demo`.

use std::net::TcpStream;
use std::path::Path;

use rustix::process::Signal;

use crate::harness::*;

/// The demo in the scenario's folder, far from the checkout, with the tools that the other tests have installed.
fn demo(s: &Scenario, args: &[&str]) -> std::process::Command {
    let mut command = s.command(KILLICK, &["demo"]);
    let tools = [Tool::Etcd, Tool::ApiServer(Version::NEWEST), Tool::Kubectl(Version::NEWEST)];
    let tools = tools.map(|tool| tool.path().unwrap().parent().unwrap().to_owned());
    command.args(args).env("KILLICK_TOOLS", std::env::join_paths(tools).unwrap());
    command
}

#[test]
fn delivers_the_systems_roots_and_leaves_nothing_after_ctrl_c() {
    let s = Scenario::bare(&Cluster::shared());
    let mut demo = s.spawn(&mut demo(&s, &["--keep"]));
    for scene in ["== ClusterBundle", "== killick status", "tail -f"] {
        eventually(scene, || {
            assert!(demo.is_running());
            demo.log().contains(scene)
        });
    }
    let shown = demo.log();
    let kubeconfig = shown.lines().find_map(|line| line.strip_prefix("export KUBECONFIG=")).unwrap();
    let kubectl = |args: &[&str]| s.kubectl(&[args, &["--kubeconfig", kubeconfig]].concat()).json();

    let file = shown.split("== ClusterBundle: ").nth(1).unwrap().split(' ').next().unwrap();
    let roots = std::fs::read_to_string(file).unwrap();
    let unique: std::collections::BTreeSet<_> =
        roots.split("-----BEGIN CERTIFICATE-----").skip(1).map(|block| block.split("-----").next()).collect();
    let row = shown.lines().find(|line| line.starts_with("ConfigMap kube-public/system-roots")).unwrap();
    assert_eq!(row.split_whitespace().nth(2).unwrap(), unique.len().to_string(), "{shown}");
    assert!(shown.contains("\nClusterTrustBundle system-roots"), "{shown}");
    assert!(shown.contains("remove   12 Secrets") && shown.contains("12 removals are held"), "{shown}");
    let copy = kubectl(&["get", "configmap", "system-roots", "--namespace=newcomer", "--output=json"]);
    for key in ["bundle.jks", "bundle.p12"] {
        s.write(key, bytes(&copy, key));
        let listing = s.tool(Tool::Keytool, &["-list", "-keystore", key, "-storepass", "changeit"]).ok();
        assert_eq!(listing.matches("trustedCertEntry").count(), unique.len(), "{key}");
    }

    let config = kubectl(&["config", "view", "--output=json"]);
    let address = config["clusters"][0]["cluster"]["server"].as_str().unwrap().trim_start_matches("https://");
    TcpStream::connect(address).unwrap();
    demo.signal(Signal::INT);
    assert_eq!(demo.wait_exit(), 0);
    eventually("the API server to end", || TcpStream::connect(address).is_err());
    eventually("its folder to go", || !Path::new(kubeconfig).parent().unwrap().exists());
}

#[test]
fn refuses_bad_roots_before_it_starts_a_cluster() {
    let s = Scenario::bare(&Cluster::shared());
    s.write("half.pem", "-----BEGIN CERTIFICATE-----\nMIIB\n");
    s.write("empty.pem", "");
    for file in ["half.pem", "empty.pem", "absent.pem"] {
        let output = run(&mut demo(&s, &["--roots", file]));
        assert!(output.code == 2 && output.stdout.is_empty() && output.stderr.contains(file), "{output:?}");
    }
}
