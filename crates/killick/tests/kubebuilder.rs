//! A webhook in Go, on controller-runtime, moves from cert-manager to killick: `cargo test --workspace --test kubebuilder`.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "cluster/harness/mod.rs"]
mod harness;
#[path = "cluster/webhook_certificates/outside.rs"]
mod outside;

use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, thread};

use base64::prelude::*;
use serde_json::{Value, json};

use self::harness::*;
use self::outside::{external_name, grant, https, other_tools_certificate};

const PROJECT: &str = "crates/killick/tests/kubebuilder";
const SERVICE: &str = "guestbook-webhook-service";
const SECRET: &str = "Secret webhook-server-cert";
const BUNDLES: [(&str, &str); 2] = [
    ("CustomResourceDefinition guestbooks.webapp.example.com", "/spec/conversion/webhook/clientConfig/caBundle"),
    ("ValidatingWebhookConfiguration guestbook-validating-webhook-configuration", "/webhooks/0/clientConfig/caBundle"),
];

static MANAGER: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manager");
    run(Command::new("go").current_dir(repository(PROJECT)).args(["build", "-o"]).arg(&path).arg("./cmd")).ok();
    path
});

/// The project as cert-manager has left it. Returns its port, and what `killick migrate` makes of its manifests.
fn install(s: &Scenario) -> (u16, Vec<Value>) {
    LazyLock::force(&MANAGER);
    // Below the ports that the system hands out, so that it stays free until the manager takes it.
    let mut ports = std::iter::repeat_with(|| fastrand::u16(20_000..30_000));
    let port = ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
    let manifests = fs::read_to_string(repository(PROJECT).join("dist/install.yaml")).unwrap();
    let manifests = s.expand(&manifests.replace("$PORT", &port.to_string()));
    s.write("install.yaml", &manifests);
    s.apply(external_name(SERVICE));
    s.apply(Value::from_iter(manifests.objects().into_iter().filter(|it| it["apiVersion"] != "cert-manager.io/v1")));
    let [ca, certificate, key] = other_tools_certificate(s, SERVICE);
    let data = json!({"ca.crt": ca, "tls.crt": certificate, "tls.key": key});
    s.apply(json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": {"name": "webhook-server-cert"}, "stringData": data}));
    for (target, at) in BUNDLES {
        s.patch(target, json!([{"op": "add", "path": at, "value": BASE64_STANDARD.encode(&ca)}]));
    }
    (port, s.killick(&["migrate", "-f", "install.yaml"]).ok().objects())
}

fn start_manager(s: &Scenario, port: u16) -> Operator {
    let flags = ["--webhook-cert-path=certs", &format!("--webhook-port={port}")];
    let manager = s.spawn(&mut s.account("manager").command(&*MANAGER, &flags));
    eventually("both webhooks", || call(s));
    manager
}

/// Both requests need a conversion, and the second shows that the validator was asked.
fn call(api: &Api) -> Result<(), String> {
    let create = |length: u8| {
        let book = json!({"apiVersion": "webapp.example.com/v2", "kind": "Guestbook", "metadata": {"name": "a"}, "spec": {"length": length}});
        api.client.send("POST", &api.expand("/apis/webapp.example.com/v2/namespaces/$ID/guestbooks?dryRun=All"), &book)
    };
    match (create(3), create(0)) {
        (Ok(book), Err(refusal)) if book["spec"]["length"] == 3 && refusal.to_string().contains("needs pages") => {
            Ok(())
        }
        other => Err(format!("{other:?}")),
    }
}

/// Runs `work`, and calls `beside` and the webhooks until it ends.
fn under_traffic(s: &Scenario, mut beside: impl FnMut(), work: impl FnOnce() + Send) {
    let (mut count, mut failures) = (0, Vec::new());
    thread::scope(|scope| {
        let working = scope.spawn(work);
        while !working.is_finished() {
            failures.extend(call(s).err());
            count += 2;
            beside();
            thread::sleep(Duration::from_millis(50));
        }
    });
    println!("{} of {count} requests failed", failures.len());
    assert!(count > 0 && failures.is_empty(), "{failures:#?}");
}

/// After each, the manager serves a leaf that only the new CA verifies.
fn rotate_twice(s: &Scenario, name: &str, port: u16) {
    for _ in 0..2 {
        let old = bytes(&s.object(SECRET), "ca.crt");
        s.killick(&["rotate", name, "--timeout=2m"]).ok();
        let new = s.object(SECRET);
        let verifies = |ca: &[u8]| https(port, &s.expand(&format!("{SERVICE}.$ID.svc")), ca, "GET /", "").is_some();
        assert!(verifies(&bytes(&new, "ca.crt")) && !verifies(&old));
        for (target, at) in BUNDLES {
            assert_eq!(s.object(target).pointer(at), Some(&new["data"]["ca.crt"]));
        }
    }
}

/// Brings the Secret to the folder as the kubelet does.
fn mount(s: &Scenario) {
    let (folder, secret) = (s.folder.join("certs"), s.object(SECRET));
    let (old, new) = (
        fs::read_link(folder.join("..data")),
        format!("..{}", secret["metadata"]["resourceVersion"].as_str().unwrap()),
    );
    if folder.join(&new).exists() {
        return;
    }
    fs::create_dir_all(folder.join(&new)).unwrap();
    for key in ["tls.crt", "tls.key"] {
        fs::write(folder.join(&new).join(key), bytes(&secret, key)).unwrap();
        if old.is_err() {
            symlink(Path::new("..data").join(key), folder.join(key)).unwrap();
        }
    }
    symlink(new, folder.join("..link")).unwrap();
    fs::rename(folder.join("..link"), folder.join("..data")).unwrap();
    old.into_iter().for_each(|old| fs::remove_dir_all(folder.join(old)).unwrap());
}

#[test]
fn with_the_operator() {
    let s = Scenario::on(&Cluster::start(|_| {}), json!({}));
    let (port, mut migrated) = install(&s);
    mount(&s);
    let _running = (start_manager(&s, port), s.start());
    let certificate = migrated.iter_mut().find(|it| it["kind"] == "WebhookCertificate").unwrap();
    certificate["spec"]["lifetimes"] = json!({"settle": "3s", "drain": "4s"});
    under_traffic(
        &s,
        || mount(&s),
        || {
            s.apply(json!(migrated));
            s.wait_until("WebhookCertificate guestbook-serving-cert", |it| it["status"]["phase"] == "Steady");
            rotate_twice(&s, "guestbook-serving-cert", port);
        },
    );
}

#[test]
fn with_the_sidecar() {
    let s = Scenario::bare(&Cluster::start(|_| {}));
    let (port, mut migrated) = install(&s);
    migrated.retain(|it| it["kind"] != "WebhookCertificate");
    s.apply(json!(migrated));
    let account = s.account("guestbook-webhook-service");
    let flags = "sidecar --service guestbook-webhook-service --secret webhook-server-cert --adopt-existing -f install.yaml \
                 --crd guestbooks.webapp.example.com --cert-dir certs --listen 127.0.0.1:0 --settle 3s --drain 4s";
    let sidecar = || account.command(KILLICK, &flags.split(' ').collect::<Vec<_>>());
    grant(&s, &account, run(sidecar().arg("--print-rbac")).ok().objects());
    let _running = (s.spawn(&mut sidecar()).ready(), start_manager(&s, port));
    under_traffic(
        &s,
        || (),
        || {
            s.wait_until(SECRET, |it| {
                it["metadata"]["annotations"]["killick.dev/status-json"].to_string().contains("Steady")
            });
            rotate_twice(&s, "webhook-server-cert", port);
        },
    );
}
