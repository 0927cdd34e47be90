//! killick and the tools that it replaces, each with the same job and timed in the same way.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use killick_plane::Process;
use serde_json::{Value, json};

use super::operator::{Operator, memory};
use super::rig::{CLUSTER_SECRETS, INSTALL, Rig, cluster_secret, in_parallel, secrets, team};
use super::roots::{BUNDLES, SYSTEM_ROOTS, bundle};
use super::watch::Watch;
use super::{heading, ratio_row, row, spread_row};

/// The name of the source, the owner and the copies.
const NAME: &str = "roots";
/// For a tool to start and fill its caches. That is not timed.
const START: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[command(next_help_heading = "For `peers`")]
pub(super) struct Paths {
    /// A folder with the CRDs of the tools below
    #[arg(long, value_name = "FOLDER")]
    peer_crds: Option<PathBuf>,
    /// trust-manager's binary. It listens on every interface, so run in a network namespace
    #[arg(long, value_name = "FILE", requires = "peer_crds")]
    trust_manager: Option<PathBuf>,
    /// secretgen-controller's binary
    #[arg(long, value_name = "FILE", requires = "peer_crds")]
    secretgen_controller: Option<PathBuf>,
    /// kubernetes-replicator's binary
    #[arg(long, value_name = "FILE")]
    replicator: Option<PathBuf>,
    /// The program that runs ClusterSecret's operator, and its handlers.py
    #[arg(long, num_args = 2, value_names = ["KOPF", "HANDLERS"], requires = "peer_crds")]
    cluster_secret: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum Job {
    Roots,
    Secret,
}

#[derive(Clone, Copy)]
enum Peer {
    TrustManager,
    Secretgen,
    Replicator,
    ClusterSecret,
}

/// One value for each round.
#[derive(Default)]
struct Figures {
    first: Vec<f64>,
    update: Vec<f64>,
    memory: Vec<f64>,
    /// The resident pages of the program's own file and its libraries.
    program: Vec<f64>,
}

pub(super) fn measure(paths: &Paths, rounds: usize) -> anyhow::Result<()> {
    let mut manifests = INSTALL.to_owned();
    for entry in paths.peer_crds.iter().map(fs::read_dir).collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "yaml") {
            manifests = format!("{manifests}\n---\n{}", fs::read_to_string(file)?);
        }
    }
    heading("The system's roots to 1,000 namespaces, beside trust-manager");
    compare(Job::Roots, &[Peer::TrustManager], paths, &manifests, rounds)?;
    heading("One Secret of 1 kB to 100 namespaces, beside the tools that copy Secrets");
    compare(Job::Secret, &[Peer::Secretgen, Peer::Replicator, Peer::ClusterSecret], paths, &manifests, rounds)
}

fn compare(job: Job, peers: &[Peer], paths: &Paths, manifests: &str, rounds: usize) -> anyhow::Result<()> {
    let mut given = Vec::new();
    for peer in peers {
        match peer.program(paths) {
            Some(program) => given.push((*peer, std::path::absolute(program)?, Figures::default())),
            None => row(&format!("Not measured, since --{} is not given", peer.flag()), "", ""),
        }
    }
    if given.is_empty() {
        return Ok(());
    }
    // Each run has a control plane of its own, so that no tool meets another's copies.
    let prepare = || {
        let rig = Rig::install(manifests, false)?;
        rig.teams(0..job.teams())?;
        job.set_source(&rig, false).map(|()| rig)
    };
    let mut own = Figures::default();
    for _ in 0..rounds {
        {
            let rig = prepare()?;
            let operator = Operator::start(&rig, 0)?;
            own.take(&rig, job, &|| job.ask_killick(&rig), &|| job.set_source(&rig, true))?;
            own.read_memory(operator.id())?;
        }
        for (peer, program, figures) in &mut given {
            let rig = prepare()?;
            let process = peer.start(&rig, program, paths)?;
            figures.take(&rig, job, &|| peer.ask(&rig), &|| peer.change(&rig, job))?;
            figures.read_memory(process.id())?;
        }
    }
    own.show("killick");
    let [speed, share] = if matches!(job, Job::Roots) { ["3", "0.25"] } else { ["", ""] };
    for (peer, _, figures) in given {
        figures.show(peer.flag());
        ratio_row("  first delivery, times killick's", &figures.first, &own.first, speed);
        ratio_row("  update, times killick's", &figures.update, &own.update, speed);
        ratio_row("  killick's memory, times this", &own.memory, &figures.memory, share);
    }
    Ok(())
}

type Act<'a> = &'a dyn Fn() -> anyhow::Result<()>;

impl Figures {
    /// Each time runs until a watch on metadata has shown a write to the copy in every namespace.
    fn take(&mut self, rig: &Rig, job: Job, ask: Act<'_>, change: Act<'_>) -> anyhow::Result<()> {
        let (collection, query) = (format!("/api/v1/{}", job.plural()), format!("fieldSelector=metadata.name={NAME}"));
        for (act, times) in [(ask, &mut self.first), (change, &mut self.update)] {
            std::thread::sleep(Duration::from_secs(2));
            let copies = Watch::open(rig.admin(), rig.admin().metadata_only(), &collection, &query)?;
            let (start, mut seen) = (Instant::now(), HashSet::new());
            act()?;
            let namespaces = copies.filter_map(|copy| Some(copy["metadata"]["namespace"].as_str()?.to_owned()));
            let is_done =
                namespaces.filter(|it| it.starts_with("team-")).any(|it| seen.insert(it) && seen.len() == job.teams());
            ensure!(is_done, "only {} copies were written", seen.len());
            times.push(start.elapsed().as_secs_f64());
            job.check(rig)?;
        }
        Ok(())
    }

    fn read_memory(&mut self, process: u32) -> anyhow::Result<()> {
        self.memory.push(memory(&process.to_string(), "VmHWM:")?);
        self.program.push(memory(&process.to_string(), "RssFile:")?);
        Ok(())
    }

    fn show(&self, tool: &str) {
        spread_row(&format!("{tool}: first delivery"), &self.first, "s");
        spread_row("  update", &self.update, "s");
        spread_row("  peak memory", &self.memory, "MiB");
        spread_row("  the program's files, at the end", &self.program, "MiB");
    }
}

impl Job {
    fn teams(self) -> usize {
        match self {
            Self::Roots => 1000,
            Self::Secret => 100,
        }
    }

    fn plural(self) -> &'static str {
        match self {
            Self::Roots => "configmaps",
            Self::Secret => "secrets",
        }
    }

    /// Changed roots lack the first one.
    fn set_source(self, rig: &Rig, is_changed: bool) -> anyhow::Result<()> {
        let Self::Roots = self else { return rig.set_source(NAME).map(drop) };
        let pem = fs::read_to_string(SYSTEM_ROOTS).with_context(|| format!("cannot read {SYSTEM_ROOTS}"))?;
        let pem: String = pem.split_inclusive("-----END CERTIFICATE-----\n").skip(is_changed.into()).collect();
        let source =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "source"}, "data": {"ca.pem": pem}});
        Ok(rig.admin().apply(&source).map(drop)?)
    }

    /// Fails unless every tenth copy has what the source has.
    fn check(self, rig: &Rig) -> anyhow::Result<()> {
        let gist = |namespace: &str, name: &str| {
            let data =
                rig.admin().get(&format!("/api/v1/namespaces/{namespace}/{}/{name}", self.plural()))?["data"].take();
            // A tool may sort the roots.
            let lines = data["ca.pem"].as_str().or(data["value"].as_str()).unwrap_or_default().lines();
            anyhow::Ok(lines.map(str::to_owned).collect::<HashSet<_>>())
        };
        let source = gist("default", if let Self::Roots = self { "source" } else { NAME })?;
        for namespace in (0..self.teams()).step_by(10).map(team) {
            ensure!(gist(&namespace, NAME)? == source, "the copy in {namespace} differs from its source");
        }
        Ok(())
    }

    fn ask_killick(self, rig: &Rig) -> anyhow::Result<()> {
        match self {
            Self::Roots => rig.create(BUNDLES, &bundle()).map(drop),
            Self::Secret => rig.create(CLUSTER_SECRETS, &cluster_secret(NAME)).map(drop),
        }
    }
}

impl Peer {
    fn flag(self) -> &'static str {
        match self {
            Self::TrustManager => "trust-manager",
            Self::Secretgen => "secretgen-controller",
            Self::Replicator => "replicator",
            Self::ClusterSecret => "cluster-secret",
        }
    }

    fn program(self, paths: &Paths) -> Option<&PathBuf> {
        match self {
            Self::TrustManager => paths.trust_manager.as_ref(),
            Self::Secretgen => paths.secretgen_controller.as_ref(),
            Self::Replicator => paths.replicator.as_ref(),
            Self::ClusterSecret => paths.cluster_secret.first(),
        }
    }

    /// As cluster administrator, and otherwise with its defaults.
    fn start(self, rig: &Rig, program: &Path, paths: &Paths) -> anyhow::Result<Process> {
        let (folder, mut command) = (rig.plane.folder().join("peer"), Command::new(program));
        fs::create_dir(&folder)?;
        match self {
            Self::TrustManager => {
                let issued = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
                fs::write(folder.join("tls.crt"), issued.cert.pem())?;
                fs::write(folder.join("tls.key"), issued.signing_key.serialize_pem())?;
                command.args(["--leader-elect=false", "--trust-namespace=default", "--webhook-certificate-dir=."])
            }
            Self::Secretgen => command.arg("--metrics-bind-address=0"),
            Self::Replicator => {
                command.args(["-status-addr", "127.0.0.1:0", "-kubeconfig"]).arg(rig.plane.kubeconfig())
            }
            Self::ClusterSecret => command
                .args(["run", "--standalone", "--all-namespaces"])
                .arg(std::path::absolute(&paths.cluster_secret[1])?),
        };
        let log = File::create(folder.join("log"))?;
        command.env_clear().env("KUBECONFIG", rig.plane.kubeconfig()).current_dir(&folder);
        let process = Process::spawn(command.stdout(log.try_clone()?).stderr(log))?;
        std::thread::sleep(START);
        let output = || fs::read_to_string(folder.join("log")).unwrap_or_default();
        memory(&process.id().to_string(), "VmHWM:").with_context(output).map(|_| process)
    }

    fn ask(self, rig: &Rig) -> anyhow::Result<()> {
        let source = format!("{}/{NAME}", secrets("default"));
        let apply = |api_version: &str, kind: &str, namespace: Option<&str>, mut object: Value| {
            (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
            object["metadata"] = json!({"name": NAME, "namespace": namespace});
            Ok(rig.admin().apply(&object).map(drop)?)
        };
        match self {
            Self::TrustManager => {
                let others = ["default", "killick", "kube-node-lease", "kube-public", "kube-system"];
                let teams = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": others});
                let target =
                    json!({"configMap": {"key": "ca.pem"}, "namespaceSelector": {"matchExpressions": [teams]}});
                let spec = json!({"sources": [{"configMap": {"name": "source", "key": "ca.pem"}}], "target": target});
                apply("trust.cert-manager.io/v1alpha1", "Bundle", None, json!({"spec": spec}))
            }
            Self::Secretgen => {
                let api_version = "secretgen.carvel.dev/v1alpha1";
                apply(api_version, "SecretExport", Some("default"), json!({"spec": {"toNamespace": "*"}}))?;
                let import = |number: usize| {
                    apply(
                        api_version,
                        "SecretImport",
                        Some(&team(number)),
                        json!({"spec": {"fromNamespace": "default"}}),
                    )
                };
                in_parallel(0..Job::Secret.teams(), &import).map(drop)
            }
            Self::Replicator => {
                let patch = json!({"metadata": {"annotations": {"replicator.v1.mittwald.de/replicate-to": "team-.*"}}});
                Ok(rig.admin().send("PATCH", &source, &patch).map(drop)?)
            }
            Self::ClusterSecret => {
                let fields = json!({"matchNamespace": ["team-.*"], "data": rig.admin().get(&source)?["data"]});
                apply("clustersecret.io/v1", "ClusterSecret", None, fields)
            }
        }
    }

    fn change(self, rig: &Rig, job: Job) -> anyhow::Result<()> {
        job.set_source(rig, true)?;
        // It holds the data itself.
        if let Self::ClusterSecret = self { self.ask(rig) } else { Ok(()) }
    }
}
