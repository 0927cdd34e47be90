//! Kubeconfigs and proxies that work in kubectl.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use serde_json::{Value, json};

use crate::harness::*;

/// The administrator's kubeconfig, with these values at these places.
fn kubeconfig(s: &Scenario, cluster: Value, user: Value) -> Value {
    let mut config = s.client.kubeconfig(&s.id).objects().remove(0);
    for (place, fields) in [("/clusters/0/cluster", cluster), ("/users/0/user", user)] {
        let given = config.pointer_mut(place).unwrap().as_object_mut().unwrap();
        given.extend(fields.as_object().unwrap().clone());
        given.retain(|_, value| !value.is_null());
    }
    config
}

fn token(s: &Scenario) -> String {
    kubeconfig(s, json!({}), json!({}))["users"][0]["user"]["token"].as_str().unwrap().to_owned()
}

fn status(s: &Scenario, config: impl ToString, environment: &[(&str, &str)]) -> Output {
    let path = s.write("tried.kubeconfig", config.to_string());
    run(s.command(KILLICK, &["status", "-n", "$ID"]).env("KUBECONFIG", path).envs(environment.iter().copied()))
}

/// kubectl and killick both reach the cluster.
#[track_caller]
fn assert_works(s: &Scenario, config: &Value, environment: &[(&str, &str)]) {
    status(s, config, environment).ok();
    let mut kubectl =
        s.command(Tool::Kubectl(s.cluster.version()).path().unwrap(), &["get", "--raw=/api/v1/namespaces/$ID"]);
    run(kubectl.env("KUBECONFIG", "tried.kubeconfig").envs(environment.iter().copied())).ok();
}

fn plugin(s: &Scenario, script: &str) -> Value {
    let path = s.write("plugin", format!("#!/bin/sh\necho >> runs\n{script}\n"));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": path, "interactiveMode": "Never"});
    kubeconfig(s, json!({}), json!({"token": null, "exec": exec}))
}

/// A proxy that tunnels every request to the API server, whatever host it names. It reports the head of each.
fn tunnel(s: &Scenario) -> (String, Receiver<String>) {
    let (listener, (sender, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let (address, upstream) = (listener.local_addr().unwrap(), s.client.server().replace("https://", ""));
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            sender.send(lines.collect::<Vec<_>>().join("\n")).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let server = TcpStream::connect(&upstream).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (address.to_string(), heads)
}

#[test]
fn a_proxy_is_used_where_kubectl_uses_it() {
    let s = Scenario::bare(&Cluster::shared());
    let (address, heads) = tunnel(&s);
    let url = format!("http://me:p%40ss@{address}");
    // No client takes this for a loopback address, and the kernel does.
    let server = s.client.server().replace("127.0.0.1", "0.0.0.0");
    let remote = kubeconfig(&s, json!({"server": server, "tls-server-name": "localhost"}), json!({}));
    let (local, own) = (kubeconfig(&s, json!({}), json!({})), kubeconfig(&s, json!({"proxy-url": url}), json!({})));
    for (config, environment, is_used) in [
        (&remote, &[("HTTPS_PROXY", &*url)][..], true),
        (&remote, &[("https_proxy", &*address), ("no_proxy", "corp.example,")], true),
        (&remote, &[("HTTPS_PROXY", &*url), ("NO_PROXY", "corp.example, 0.0.0.0/8,")], false),
        (&local, &[("HTTPS_PROXY", &*url)], false),
        (&own, &[("NO_PROXY", "*")], true),
    ] {
        status(&s, config, environment).ok();
        let seen: Vec<_> = heads.try_iter().collect();
        assert_eq!(!seen.is_empty(), is_used, "{environment:?}");
        assert!(
            seen.iter().all(|head| head.contains("bWU6cEBzcw==") == (environment[0].0 != "https_proxy")),
            "{seen:?}"
        );
        assert_works(&s, config, environment);
        assert_eq!(heads.try_iter().count() > seen.len(), is_used, "kubectl with {environment:?}");
    }
    let refused = status(&s, remote, &[("HTTPS_PROXY", &format!("ftp://me:MARKER@{address}"))]);
    assert!(
        refused.code == 2 && refused.stderr.contains("socks5") && !refused.stderr.contains("MARKER"),
        "{refused:?}"
    );
}

#[test]
fn requests_say_that_they_are_killicks() {
    let s = Scenario::new();
    let (_operator, user) = (s.start(), s.account("user"));
    user.killick(&["status"]);
    for account in [s.operator(), user] {
        let requests = eventually("the audit log", || Some(account.requests()).filter(|it| !it.is_empty()));
        assert!(requests.iter().all(|it| it.agent == concat!("killick/", env!("CARGO_PKG_VERSION"))), "{requests:?}");
    }
}

#[test]
fn what_kubectl_takes_for_absent_is_absent() {
    let s = Scenario::bare(&Cluster::shared());
    s.write("token", token(&s) + "\n");
    let user = json!({"token": "", "tokenFile": "token", "client-certificate": "", "client-key-data": "", "as": ""});
    let mut config = kubeconfig(&s, json!({"tls-server-name": "", "proxy-url": "", "certificate-authority": ""}), user);
    config["contexts"][0]["context"]["namespace"] = "".into();
    s.write("first", "{apiVersion: v1, kind: Config, current-context: ''}");
    assert_works(&s, &config, &[("KUBECONFIG", "absent:first::tried.kubeconfig")]);
    assert!(
        run(s.command(KILLICK, &["why", "secret/a"]).env("KUBECONFIG", "tried.kubeconfig"))
            .stdout
            .contains("default/a")
    );
}

#[test]
fn a_bad_kubeconfig_is_an_error_that_quotes_no_credential() {
    let s = Scenario::bare(&Cluster::shared());
    let in_pod = [("KUBERNETES_SERVICE_HOST", "127.0.0.1"), ("KUBERNETES_SERVICE_PORT", "1")];
    let assert_refused = |config: String, cause: &str| {
        let output = status(&s, config, &in_pod);
        assert!(output.code == 2 && output.stderr.contains(cause) && output.stderr.lines().count() == 1, "{output:?}");
        assert!(!output.stderr.contains("MARKER"), "{output:?}");
    };
    assert_refused(
        "users:\n- name: a\n  user:\n    token: MARKER\n     as: [".into(),
        "tried.kubeconfig:5: this is not YAML",
    );
    assert_refused("current-context: other".into(), "cannot use the kubeconfig");
    assert_refused(kubeconfig(&s, json!({}), json!({"token": "MARKER\nMARKER"})).to_string(), "line break");
    assert_refused(plugin(&s, "echo MARKER; exit 1").to_string(), "failed with exit status: 1");
    assert_refused(plugin(&s, "echo 'status: [MARKER'").to_string(), "printed no ExecCredential");
    assert_refused(plugin(&s, r#"printf %s '{"status": {"token": "MARKER\n"}}'"#).to_string(), "line break");
    let expired = r#"{"status": {"token": "MARKER", "expirationTimestamp": "2000-01-01T00:00:00Z"}}"#;
    assert_refused(plugin(&s, &format!("echo '{expired}'; mkdir once")).to_string(), "failed with exit status: 1");
}

#[test]
fn a_credential_plugin_runs_once() {
    let s = Scenario::bare(&Cluster::shared());
    for expiry in [json!(null), json!("2999-01-01T00:00:00Z")] {
        let credential =
            json!({"kind": "ExecCredential", "status": {"token": token(&s), "expirationTimestamp": expiry}});
        let runs = s.write("runs", "");
        status(&s, plugin(&s, &format!("echo '{credential}'")), &[]).ok();
        assert_eq!(std::fs::read(runs).unwrap().len(), 1);
    }
}

#[test]
fn status_fails_if_it_could_read_nothing() {
    let s = Scenario::bare(&Cluster::shared());
    let tenant = s.account("tenant");
    let output = tenant.killick(&["status"]);
    assert!(output.code == 2 && !output.stderr.contains("No killick objects"), "{output:?}");
    s.grant(&tenant, "$ID", "[{apiGroups: [killick.dev], resources: [syncedsecrets], verbs: [list]}]");
    tenant.killick(&["status"]).ok();
}

#[test]
fn a_client_certificate_may_be_of_version_1() {
    // Made by `openssl x509 -req` with no extension. Its key is of no use outside this test's own cluster.
    let file = |name: &str| repository("crates/killick/tests/fixtures/version-1-client").join(name);
    let flag = format!("--client-ca-file={}", file("ca.crt").display());
    let s = Scenario::bare(&Cluster::with_crds(|options| options.api_server_flags.push(flag)));
    let user = json!({"token": null, "client-certificate": file("client.crt"), "client-key": file("client.key")});
    assert_works(&s, &kubeconfig(&s, json!({}), user), &[]);
}
