//! Control planes. Each start costs many CPU seconds, so share one unless the test disturbs it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use killick_plane::{Client, Options, Plane};
use serde_json::{Value, json};

use super::{KILLICK, Manifests, Output, Tool, Version, eventually, render_chart, repository, run};

#[derive(Clone)]
pub(crate) struct Cluster(Arc<Parts>);

struct Parts {
    plane: Mutex<Plane>,
    client: Client,
    version: Version,
    folder: PathBuf,
    audit_log: PathBuf,
}

impl Cluster {
    /// The newest Kubernetes, with ClusterTrustBundle, shared by all tests.
    pub(crate) fn shared() -> Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(|_| {}));
        SHARED.clone()
    }

    /// The oldest Kubernetes, with ClusterTrustBundle, shared by all tests.
    pub(crate) fn oldest() -> Self {
        static OLDEST: LazyLock<Cluster> =
            LazyLock::new(|| Cluster::start(|options| options.version = Version::OLDEST));
        OLDEST.clone()
    }

    /// A control plane of the test's own, with killick's CRDs and those in `tests/cluster/crds/`. The release `killick`
    /// is installed, with every drop-in, for what a cluster has once: the policies on authors and on `caBundle`, and the
    /// aggregated roles. Nothing runs its Deployment.
    pub(crate) fn start(change: impl FnOnce(&mut Options)) -> Self {
        let cluster = Self::with_crds(change);
        let compat = json!({"trustManager": true, "secretgen": true, "clusterSecret": true});
        let release = render_chart("killick", "killick", &[&json!({"crds": {"install": false}, "compat": compat})]);
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "killick"}});
        for object in [namespace].iter().chain(&release.ok().objects()) {
            cluster.client().apply(object).unwrap();
        }
        cluster.wait_for_policies();
        cluster
    }

    /// The newest Kubernetes with no policy on authors, shared by all tests.
    pub(crate) fn unguarded() -> Self {
        static UNGUARDED: LazyLock<Cluster> = LazyLock::new(|| Cluster::with_crds(|_| {}));
        UNGUARDED.clone()
    }

    /// A control plane of the test's own, with the CRDs alone.
    pub(crate) fn with_crds(change: impl FnOnce(&mut Options)) -> Self {
        Self::empty(|options| {
            options.crds = crds();
            change(options);
        })
    }

    /// A control plane of the test's own, with nothing installed.
    pub(crate) fn empty(change: impl FnOnce(&mut Options)) -> Self {
        let mut options = Options { audit: true, ..Options::default() };
        options.controllers.push("resourcequota".to_owned());
        change(&mut options);
        let version = options.version;
        let plane = Plane::start(options).unwrap_or_else(|error| panic!("{:#}", anyhow::Error::from(error)));
        let (client, folder, audit_log) = (plane.client().clone(), plane.folder().to_owned(), plane.audit_log());
        Self(Arc::new(Parts { plane: Mutex::new(plane), client, version, folder, audit_log }))
    }

    /// For `stop_api_server` and `restart_api_server`, on a plane of the test's own.
    pub(crate) fn plane(&self) -> MutexGuard<'_, Plane> {
        self.0.plane.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Discards etcd's history, on a plane of the test's own.
    pub(crate) fn compact(&self) {
        let revision = self.etcdctl(&["get", "absent", "--write-out=json"]).json()["header"]["revision"].to_string();
        self.etcdctl(&["compaction", &revision]).ok();
    }

    /// Writes recorded objects straight to etcd, since the API server would give each a new UID, and rewrite its
    /// `managedFields`.
    pub(crate) fn load(&self, state: &mut [Value]) {
        for object in state {
            object["metadata"].as_object_mut().unwrap().remove("resourceVersion");
            let [api_version, kind] = ["apiVersion", "kind"].map(|field| object[field].as_str().unwrap());
            // The keys of custom resources have their group.
            let group =
                api_version.rsplit_once('/').map(|(group, _)| group).filter(|group| !group.ends_with(".k8s.io"));
            let plural = format!("{}s", kind.to_lowercase());
            let place = ["namespace", "name"].map(|field| object["metadata"][field].as_str());
            let key: Vec<_> = [Some("/registry"), group, Some(&plural)].into_iter().chain(place).flatten().collect();
            self.etcdctl(&["put", &key.join("/"), &object.to_string()]).ok();
        }
    }

    pub(crate) fn etcdctl(&self, args: &[&str]) -> Output {
        let endpoints = format!("--endpoints={}", self.plane().etcd_url());
        run(Command::new(Tool::Etcdctl.path().unwrap()).env_clear().arg(endpoints).args(args))
    }

    /// Waits until the admission policies applied so far are in force, which takes up to a second. The API server loads
    /// them in order, so it is enough that one more, applied last, takes effect.
    pub(crate) fn wait_for_policies(&self) {
        let name = format!("last-{}", fastrand::u64(..));
        let last = format!(
            "
            apiVersion: admissionregistration.k8s.io/v1
            kind: ValidatingAdmissionPolicy
            metadata: {{name: {name}}}
            spec:
              matchConstraints:
                resourceRules:
                  - {{apiGroups: [''], apiVersions: [v1], resources: [configmaps], operations: [CREATE], resourceNames: [{name}]}}
              validations: [{{expression: 'false'}}]
            ---
            apiVersion: admissionregistration.k8s.io/v1
            kind: ValidatingAdmissionPolicyBinding
            metadata: {{name: {name}}}
            spec: {{policyName: {name}, validationActions: [Deny]}}
            "
        );
        let client = self.client();
        let paths: Vec<_> =
            last.objects().iter().map(|object| client.path_of(&client.apply(object).unwrap()).unwrap()).collect();
        let probe = json!({"metadata": {"name": name}});
        eventually("the policies to be in force", || {
            let refusal = client.send("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", &probe).err();
            refusal.is_some_and(|refusal| refusal.to_string().contains("ValidatingAdmissionPolicy"))
        });
        for path in paths {
            client.send("DELETE", &path, &Value::Null).unwrap();
        }
    }

    /// The administrator's client.
    pub(crate) fn client(&self) -> &Client {
        &self.0.client
    }

    pub(crate) fn version(&self) -> Version {
        self.0.version
    }

    pub(super) fn folder(&self) -> &PathBuf {
        &self.0.folder
    }

    pub(super) fn audit_log(&self) -> &PathBuf {
        &self.0.audit_log
    }
}

fn crds() -> Vec<Value> {
    let mut crds = run(Command::new(KILLICK).arg("crds")).ok().objects();
    for file in std::fs::read_dir(repository("crates/killick/tests/cluster/crds")).into_iter().flatten() {
        crds.extend(std::fs::read_to_string(file.unwrap().path()).unwrap().objects());
    }
    crds
}
