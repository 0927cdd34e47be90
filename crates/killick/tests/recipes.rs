//! Each recipe of `docs/trusting.md` and `docs/injection.md`, with a real handshake: `cargo test --workspace --test recipes`.
//!
//! It needs go, python3 with requests, node, java, curl and git on the PATH, lua for the health check of `docs/operations.md`,
//! and ssh-keygen, openssl and htpasswd for what `docs/generated.md` makes.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "cluster/harness/mod.rs"]
mod harness;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::harness::*;

const GO: &str = r#"package main
import ("log"; "net/http"; "os")
func main() { if _, err := http.Get(os.Args[1]); err != nil { log.Fatal(err) } }"#;
const JAVA: &str = "class Get { public static void main(String[] args) throws Exception {
    java.net.URI.create(args[0]).toURL().openStream().close(); } }";

/// A row of the page's table, and a command that fetches `$URL`.
const CLIENTS: [(&str, &str); 7] = [
    ("Go", "go run get.go $URL"),
    ("Python", "python3 -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1])' $URL"),
    ("Python's `requests`", "python3 -c 'import sys, requests; requests.get(sys.argv[1])' $URL"),
    ("Node.js", "node -e 'fetch(process.argv[1])' $URL"),
    ("Java", "java Get.java $URL"),
    ("curl", "curl --silent --show-error $URL"),
    ("git", "git ls-remote $URL"),
];

/// Serves on loopback under a new root, and returns the URL and that root.
fn serve() -> (String, String) {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "private root");
    (params.is_ca, params.key_usages) = (IsCa::Ca(BasicConstraints::Unconstrained), vec![KeyUsagePurpose::KeyCertSign]);
    let root = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::new(["127.0.0.1".to_owned()]).unwrap());
    params.use_authority_key_identifier_extension = true;
    let leaf = params.signed_by(&key, &root).unwrap();
    let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    let config = Arc::new(builder.with_single_cert(vec![leaf.der().clone()], key).unwrap());

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/", listener.local_addr().unwrap());
    let answer = move |socket| {
        let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket));
        (&mut stream).lines().map_while(Result::ok).find(String::is_empty).ok_or(io::ErrorKind::UnexpectedEof)?;
        stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
    };
    std::thread::spawn(move || listener.incoming().for_each(|socket| drop(socket.and_then(&answer))));
    (url, root.pem())
}

/// With the page's bundles delivered from this root.
fn scenario(root: &str, values: Value) -> (Scenario, Operator) {
    let s = Scenario::on(&Cluster::with_crds(|options| options.mutating_policies = true), values);
    let operator = s.start();
    s.namespace("pki");
    s.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "roots", "namespace": "pki"}, "data": {"ca.crt": root}}));
    s.apply(docs_block("trusting.md", "key: ca.jks"));
    s.apply(docs_block("trusting.md", "format: capath"));
    s.write("get.go", GO);
    s.write("Get.java", JAVA);
    (s, operator)
}

/// The Pod as the API server admits it.
fn admit(s: &Scenario, namespace: &str, mut pod: Value) -> Value {
    s.account(&format!("{namespace}/default"));
    pod["spec"]["automountServiceAccountToken"] = json!(false);
    s.send("POST", &format!("Pod {namespace}/app?dryRun=All&fieldValidation=Strict"), &pod).unwrap()
}

/// Does what the kubelet would do with the Pod's one volume, in the scenario's folder. Returns the Pod's variables.
fn mount(s: &Scenario, pod: &Value) -> BTreeMap<String, String> {
    let (name, container) =
        (pod["spec"]["volumes"][0]["configMap"]["name"].as_str().unwrap(), &pod["spec"]["containers"][0]);
    let (copy, folder) = (s.wait_exists(&format!("ConfigMap {name}")), s.folder.join(name));
    std::fs::create_dir(&folder).unwrap();
    for key in ["data", "binaryData"].iter().filter_map(|field| copy[field].as_object()).flat_map(|it| it.keys()) {
        std::fs::write(folder.join(key), bytes(&copy, key)).unwrap();
    }
    let mount = container["volumeMounts"][0]["mountPath"].as_str().unwrap();
    let variable = |it: &Value| {
        ["name", "value"].map(|field| it[field].as_str().unwrap().replace(mount, folder.to_str().unwrap())).into()
    };
    container["env"].as_array().unwrap().iter().map(variable).collect()
}

#[test]
fn each_client_trusts_a_private_root_by_its_recipe_and_not_without() {
    let (url, root) = serve();
    let (s, _operator) = scenario(&root, json!({}));
    let variables = mount(&s, &admit(&s, "$ID", docs_block("trusting.md", "kind: Pod").objects().remove(0)));
    let page = std::fs::read_to_string(repository("docs/trusting.md")).unwrap();
    for (client, command) in CLIENTS {
        let row = page.lines().find_map(|line| line.strip_prefix(&format!("| {client} | `"))).unwrap();
        let name = row.split('`').next().unwrap();
        let refused = run(s.shell(command).env("URL", &url));
        assert!(refused.code != 0 && refused.stderr.to_lowercase().contains("cert"), "{client}: {refused:?}");
        run(s.shell(command).env("URL", &url).env(name, &variables[name])).ok();
    }
}

#[test]
fn each_client_trusts_what_is_injected_and_go_and_python_a_folder() {
    let (url, root) = serve();
    let mut values = docs_block("injection.md", "inject:").objects().remove(0);
    let folder = json!({"configMap": "trust-folder", "env": ["SSL_CERT_DIR"], "namespaceSelector": {"matchLabels": {"trust": "folder"}}});
    values["inject"]["trust"].as_array_mut().unwrap().push(folder);
    let (s, _operator) = scenario(&root, values);
    let container = json!({"name": "app", "image": "app", "env": [{"name": "JAVA_TOOL_OPTIONS", "value": "-Xss2m"}]});
    let pod = json!({"metadata": {"name": "app"}, "spec": {"containers": [container]}});
    for (label, clients) in [("company", &CLIENTS[..]), ("folder", &CLIENTS[..2])] {
        s.namespace_with(label, json!({"labels": {"trust": label}}));
        let injected = eventually("the policy", || {
            Some(admit(&s, label, pod.clone())).filter(|it| it["spec"]["volumes"].is_array())
        });
        let variables = mount(&s, &injected);
        for (_, command) in clients {
            run(s.shell(command).env("URL", &url).envs(&variables)).ok();
        }
    }
}

#[test]
fn the_health_check_for_argo_cd_tells_progress_from_failure() {
    let settings = docs_block("operations.md", "health.lua").objects().remove(0);
    let check =
        settings["resource.customizations"].as_str().unwrap().objects()[0]["killick.dev/*"]["health.lua"].take();
    for (observed, status, reason, expected) in [
        (-1, "True", "Synced", "Progressing"),
        (1, "False", "Delivering", "Progressing"),
        (1, "False", "Suspended", "Suspended"),
        (1, "False", "TargetConflict", "Degraded"),
        (1, "True", "Synced", "Healthy"),
    ] {
        let conditions = format!("{{{{type = 'Ready', status = '{status}', reason = '{reason}'}}}}");
        let object = format!(
            "obj = {{metadata = {{generation = 1}}, status = {{observedGeneration = {observed}, conditions = {conditions}}}}}"
        );
        let program = format!("{object} print((function() {} end)().status)", check.as_str().unwrap());
        assert_eq!(run(std::process::Command::new("lua").args(["-e", &program])).ok().trim(), expected);
    }
}

/// Writes each key of the Secret to the file `NAME.KEY`, which only its owner may read.
fn save(s: &Scenario, name: &str) {
    let secret = s.wait_exists(&format!("Secret {name}"));
    for key in secret["data"].as_object().unwrap().keys() {
        s.write(&format!("{name}.{key}"), text(&secret, key));
    }
    run(&mut s.shell(&format!("chmod 600 {name}.*"))).ok();
}

const MUTUAL_TLS: &str = "import socket, ssl, threading
def context(purpose, name):
    it = ssl.create_default_context(purpose, cafile=f'{name}.ca.crt')
    it.verify_mode = ssl.CERT_REQUIRED
    it.verify_flags |= ssl.VERIFY_X509_STRICT
    it.load_cert_chain(f'{name}.tls.crt', f'{name}.tls.key')
    return it
a, b = socket.socketpair()
server = context(ssl.Purpose.CLIENT_AUTH, 'server')
threading.Thread(target=lambda: server.wrap_socket(a, server_side=True).send(b'hello')).start()
print(context(ssl.Purpose.SERVER_AUTH, 'client').wrap_socket(b, server_hostname='api.example').recv(5).decode())";

#[test]
fn other_programs_accept_generated_keys_and_certificates_of_every_algorithm() {
    let s = Scenario::new();
    let _operator = s.start();
    s.write("mutual.py", MUTUAL_TLS);
    let shell = |command: &str| run(&mut s.shell(command)).ok();
    let generate = |name: &str, spec: Value| {
        s.apply(json!({"apiVersion": "killick.dev/v1alpha1", "kind": "GeneratedSecret", "metadata": {"name": name}, "spec": spec}));
    };
    for (algorithm, bits) in
        [("Ed25519", None), ("ECDSA", Some(256)), ("ECDSA", Some(384)), ("ECDSA", Some(521)), ("RSA", Some(2048))]
            .into_iter()
            .chain([("RSA", Some(3072)), ("RSA", Some(4096))])
    {
        let name = format!("{}-{}", algorithm.to_lowercase(), bits.unwrap_or(256));
        let of = |mut recipe: Value| {
            (recipe["algorithm"], recipe["bits"]) = (json!(algorithm), json!(bits));
            killick_api::without_nulls(recipe)
        };
        let values = json!([
            {"key": "ssh", "sshKey": of(json!({"publicKey": "ssh-line"}))},
            {"key": "pem", "privateKey": of(json!({"publicKey": "pem-public"}))},
        ]);
        let spec = json!({"values": values, "certificate": of(json!({"isCA": true}))});
        generate(&name, spec);
        for usage in ["server", "client"] {
            let leaf = of(json!({"usages": [usage], "dnsNames": ["api.example"], "issuer": {"secret": name}}));
            let target = json!({"name": format!("{name}-{usage}")});
            generate(usage, json!({"certificate": leaf, "target": target}));
            save(&s, &format!("{name}-{usage}"));
            shell(&format!("for key in ca.crt tls.crt tls.key; do mv {name}-{usage}.$key {usage}.$key; done"));
        }
        save(&s, &name);
        assert_eq!(shell("python3 mutual.py"), "hello\n", "{name}");

        let line = shell(&format!("cat {name}.ssh-line"));
        assert_eq!(shell(&format!("ssh-keygen -y -f {name}.ssh")).trim(), line.trim());
        let described = shell(&format!("ssh-keygen -l -f {name}.ssh-line"));
        assert!(described.starts_with(&format!("{} ", bits.unwrap_or(256))), "{described}");
        assert!(described.contains(&algorithm.to_uppercase()), "{described}");
        shell(&format!(
            "ssh-keygen -Y sign -n test -f {name}.ssh < mutual.py > signature && echo me $(cat {name}.ssh-line) > signers && \
             ssh-keygen -Y verify -n test -I me -f signers -s signature < mutual.py"
        ));
        shell(&format!("openssl pkey -in {name}.pem -check -noout"));
        assert_eq!(shell(&format!("openssl pkey -in {name}.pem -pubout")), shell(&format!("cat {name}.pem-public")));
    }
}

#[test]
fn htpasswd_accepts_the_generated_password_and_no_other() {
    let s = Scenario::new();
    let _operator = s.start();
    let example = std::fs::read_to_string(repository("examples/generated-secret.yaml")).unwrap();
    s.apply(example.replace("namespace: default", "namespace: $ID"));
    ["shop-login", "shop-access"].iter().for_each(|name| save(&s, name));
    run(&mut s.shell("htpasswd -vi shop-access.auth shop < shop-login.password")).ok();
    assert_eq!(run(&mut s.shell("echo other | htpasswd -vi shop-access.auth shop")).code, 3);
}
