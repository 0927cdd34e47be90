//! Starting and stopping the servers.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::client::text;
use crate::credentials::Credentials;
use crate::error::tail;
use crate::process::Folder;
use crate::{Client, Error, Process, Tool, Version};

/// Generous, since a loaded machine starts servers many times slower than an idle one.
const PATIENCE: Duration = Duration::from_secs(240);

/// What to start.
#[derive(Clone, Debug)]
pub struct Options {
    /// The release of Kubernetes.
    pub version: Version,
    /// Whether ClusterTrustBundle is served. Default: true.
    pub trust_bundles: bool,
    /// Whether MutatingAdmissionPolicy is served, which takes Kubernetes 1.34. Default: false.
    pub mutating_policies: bool,
    /// CustomResourceDefinitions to install before the garbage collector starts, which notices later ones only after
    /// up to 30 s.
    pub crds: Vec<Value>,
    /// The controllers to run. Default: garbage collection, namespace deletion and role aggregation.
    pub controllers: Vec<String>,
    /// Whether the requests of ServiceAccounts are logged to [`Plane::audit_log`].
    pub audit: bool,
    /// More flags for the API server.
    pub api_server_flags: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            version: Version::default(),
            trust_bundles: true,
            mutating_policies: false,
            crds: Vec::new(),
            controllers: ["garbagecollector", "namespace", "clusterrole-aggregation"].map(String::from).into(),
            audit: false,
            api_server_flags: Vec::new(),
        }
    }
}

/// A running control plane. Dropping it stops the servers and removes their files.
///
/// etcd accepts unauthenticated connections from this machine, so keep nothing of value in it.
pub struct Plane {
    // Fields drop in this order: the servers end before their folder goes.
    manager: Option<Server>,
    api_server: Option<Server>,
    etcd: Server,
    folder: Folder,
    options: Options,
    client: Client,
    api_port: u16,
    etcd_url: String,
}

impl Plane {
    /// Starts the servers on free loopback ports, and returns once the API server is ready.
    pub fn start(options: Options) -> Result<Self, Error> {
        let mut plane = retry_taken_port(|| Self::start_servers(options.clone()))?;
        plane.install_crds()?;
        let flags = [
            "--kubeconfig=kubeconfig",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
            "--root-ca-file=ca.crt",
            &format!("--controllers={}", options.controllers.join(",")),
        ];
        plane.manager = Some(Server::start(Tool::ControllerManager(options.version), plane.folder(), &flags)?);
        Ok(plane)
    }

    /// A client with an administrator's rights.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// An administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join("kubeconfig")
    }

    /// The private folder with the servers' data and logs. Other files may be put there, and go with it.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The audit log, one JSON event a line, if [`Options::audit`] is set.
    pub fn audit_log(&self) -> PathBuf {
        self.folder().join("audit.log")
    }

    /// etcd's client URL.
    pub fn etcd_url(&self) -> &str {
        &self.etcd_url
    }

    /// Kills the API server. Its data stays.
    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    /// Starts the API server again on the same port, killing it first if it runs. `change` can alter
    /// [`Options::trust_bundles`], [`Options::version`] and its flags.
    pub fn restart_api_server(&mut self, change: impl FnOnce(&mut Options)) -> Result<(), Error> {
        change(&mut self.options);
        self.stop_api_server();
        // A client that keeps reconnecting can be given this port as its source port, and so hold it for a moment.
        retry_taken_port(|| self.start_api_server())
    }

    /// Restarts etcd and the API server on the data in the folder of this name within [`Self::folder`], such as
    /// `etcdctl snapshot restore` makes.
    pub fn switch_data(&mut self, data: &str) -> Result<(), Error> {
        self.stop_api_server();
        retry_taken_port(|| {
            let [_, ports @ ..] = free_ports().map_err(Error::io("find free ports on 127.0.0.1"))?;
            (self.etcd, self.etcd_url) = start_etcd(self.folder(), data, ports)?;
            self.start_api_server()
        })
    }

    fn start_servers(options: Options) -> Result<Self, Error> {
        // Install before choosing ports: a download is slow, and another process could take the ports meanwhile.
        Tool::ApiServer(options.version).path()?;
        Tool::Etcd.path()?;
        let folder = Folder::create()?;
        let writing = || Error::io(format!("write to {}", folder.path().display()));
        let Credentials { authority, token } = Credentials::create(folder.path()).map_err(writing())?;
        let [api_port, etcd_port, peer_port] = free_ports().map_err(Error::io("find free ports on 127.0.0.1"))?;
        let client = Client::new(api_port, &authority, &token);
        fs::write(folder.path().join("kubeconfig"), client.kubeconfig("default")).map_err(writing())?;
        let audit = json!({
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived"],
            "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}, {"level": "None"}],
        });
        fs::write(folder.path().join("audit.json"), audit.to_string()).map_err(writing())?;

        let (etcd, etcd_url) = start_etcd(folder.path(), "etcd", [etcd_port, peer_port])?;
        let mut plane = Self { manager: None, api_server: None, etcd, folder, options, client, api_port, etcd_url };
        plane.start_api_server()?;
        Ok(plane)
    }

    fn start_api_server(&mut self) -> Result<(), Error> {
        let (etcd, port) = (format!("--etcd-servers={}", self.etcd_url), format!("--secure-port={}", self.api_port));
        let mut flags = vec![
            etcd.as_str(),
            port.as_str(),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=serving.crt",
            "--tls-private-key-file=serving.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--service-account-key-file=accounts.pub",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
        ];
        if self.options.audit {
            flags.extend(["--audit-policy-file=audit.json", "--audit-log-path=audit.log", "--audit-log-maxsize=4000"]);
        }
        if self.options.mutating_policies {
            flags.push("--feature-gates=MutatingAdmissionPolicy=true");
            flags.push("--runtime-config=admissionregistration.k8s.io/v1beta1=true");
        }
        let gates = self.options.version.trust_bundle_flags(self.options.trust_bundles);
        flags.extend(gates.iter().chain(&self.options.api_server_flags).map(String::as_str));
        self.api_server = Some(Server::start(Tool::ApiServer(self.options.version), self.folder(), &flags)?);
        self.wait_for("kube-apiserver", &|client| {
            client.get("/readyz").is_ok() && client.get("/api/v1/namespaces/default").is_ok()
        })
    }

    fn install_crds(&mut self) -> Result<(), Error> {
        let crds = std::mem::take(&mut self.options.crds);
        for crd in &crds {
            self.client.apply(crd)?;
        }
        for spec in crds.iter().map(|crd| &crd["spec"]) {
            let api_version = format!("{}/{}", text(&spec["group"]), text(&spec["versions"][0]["name"]));
            let kind = text(&spec["names"]["kind"]);
            self.wait_for(&format!("the API of {kind}"), &|client| client.resource(&api_version, kind).is_ok())?;
        }
        Ok(())
    }

    fn wait_for(&mut self, what: &str, ready: &dyn Fn(&Client) -> bool) -> Result<(), Error> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            // Probe first, then check that the servers still run. If etcd exited because another plane's etcd took its
            // port, the API server may have become ready on that other etcd.
            let is_ready = ready(&self.client);
            self.etcd.check()?;
            self.api_server.as_mut().map_or(Ok(()), Server::check)?;
            if is_ready {
                return Ok(());
            }
            if Instant::now() > deadline {
                return Err(self.api_server.as_ref().unwrap_or(&self.etcd).failure(what));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

struct Server {
    name: &'static str,
    log: PathBuf,
    process: Process,
}

impl Server {
    fn start(tool: Tool, folder: &Path, flags: &[&str]) -> Result<Self, Error> {
        let name = tool.program();
        let log = folder.join(format!("{name}.log"));
        let open = || File::create(&log).and_then(|file| Ok((file.try_clone()?, file)));
        let (stdout, stderr) = open().map_err(Error::io(format!("write {}", log.display())))?;
        let mut command = Command::new(tool.path()?);
        // The caller's proxy, KUBECONFIG and ETCD_* settings are not meant for these servers.
        command.args(flags).current_dir(folder).env_clear().env("GOGC", "200").stdout(stdout).stderr(stderr);
        if tool == Tool::Etcd && std::env::consts::ARCH == "aarch64" {
            // Without this, etcd 3.4 refuses to start there.
            command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
        }
        Ok(Self { name, log, process: Process::spawn(&mut command)? })
    }

    fn check(&mut self) -> Result<(), Error> {
        self.process.ended().map_or(Ok(()), |_| Err(self.failure(self.name)))
    }

    fn failure(&self, what: &str) -> Error {
        Error::Start { what: what.to_owned(), log: tail(&fs::read(&self.log).unwrap_or_default()) }
    }
}

/// Returns its client URL too. `data` is a folder within `folder`.
fn start_etcd(folder: &Path, data: &str, [etcd_port, peer_port]: [u16; 2]) -> Result<(Server, String), Error> {
    let etcd_url = format!("http://127.0.0.1:{etcd_port}");
    let flags = [
        &format!("--data-dir={data}"),
        "--unsafe-no-fsync",
        "--quota-backend-bytes=8000000000",
        &format!("--listen-client-urls={etcd_url}"),
        &format!("--advertise-client-urls={etcd_url}"),
        &format!("--listen-peer-urls=http://127.0.0.1:{peer_port}"),
        // Short, for a fast start: even a single etcd member waits one election timeout before it leads.
        "--heartbeat-interval=50",
        "--election-timeout=250",
    ];
    Ok((Server::start(Tool::Etcd, folder, &flags)?, etcd_url))
}

fn free_ports() -> std::io::Result<[u16; 3]> {
    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    let held = [bind()?, bind()?, bind()?];
    Ok([held[0].local_addr()?.port(), held[1].local_addr()?.port(), held[2].local_addr()?.port()])
}

/// Another process can take a port between `free_ports` and the server's own bind.
fn retry_taken_port<T>(mut start: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
    for _ in 0..9 {
        match start() {
            Err(Error::Start { log, .. }) if log.contains("address already in use") => {}
            result => return result,
        }
    }
    start()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_waits_out_a_taken_port_and_takes_new_flags() {
        let mut plane = Plane::start(Options { trust_bundles: false, ..Options::default() }).unwrap();
        let bundles = "/apis/certificates.k8s.io/v1beta1/clustertrustbundles";
        assert_eq!(plane.client().get(bundles).unwrap_err().code(), Some(404));
        plane.client().apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "kept"}})).unwrap();

        plane.stop_api_server();
        let squatter = TcpListener::bind((Ipv4Addr::LOCALHOST, plane.api_port)).unwrap();
        let log = plane.folder().join("kube-apiserver.log");
        let holder = std::thread::spawn(move || {
            squatter.set_nonblocking(true).unwrap();
            while !fs::read_to_string(&log).unwrap().contains("address already in use") {
                drop(squatter.accept());
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        plane.restart_api_server(|options| options.trust_bundles = true).unwrap();
        holder.join().unwrap();
        plane.client().get(bundles).unwrap();
        plane.client().get("/api/v1/namespaces/default/configmaps/kept").unwrap();

        let (folder, port) = (plane.folder().to_owned(), plane.api_port);
        drop(plane);
        assert!(!folder.exists());
        assert!(std::net::TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err());
    }
}
