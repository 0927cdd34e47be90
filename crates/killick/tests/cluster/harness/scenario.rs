//! One test's share of a cluster.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};

use super::{Api, Cluster, KILLICK, Manifests, Operator, eventually, render_chart};

/// Acts as the cluster's administrator, through [`Api`]. When dropped it deletes what was applied and, if the test
/// failed, prints the logs of its processes.
pub(crate) struct Scenario {
    admin: Api,
    release: Mutex<Option<Release>>,
    logs: Mutex<Vec<PathBuf>>,
}

#[derive(Clone)]
struct Release {
    account: Api,
    args: Vec<String>,
}

impl Scenario {
    /// On the shared cluster, with the chart's defaults.
    pub(crate) fn new() -> Self {
        Self::with(json!({}))
    }

    /// On the shared cluster, with these chart values.
    pub(crate) fn with(values: Value) -> Self {
        Self::on(&Cluster::shared(), values)
    }

    pub(crate) fn on(cluster: &Cluster, values: Value) -> Self {
        let scenario = Self::bare(cluster);
        scenario.install(values);
        scenario
    }

    /// With no release of the chart.
    pub(crate) fn bare(cluster: &Cluster) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let id = format!("t{:03}", COUNT.fetch_add(1, Ordering::Relaxed));
        let folder = cluster.folder().join(&id);
        fs::create_dir(&folder).unwrap();
        let kubeconfig = folder.join("admin.kubeconfig");
        fs::write(&kubeconfig, cluster.client().kubeconfig(&id)).unwrap();
        let admin = Api {
            id,
            user: "admin".to_owned(),
            kubeconfig,
            folder,
            client: cluster.client().clone(),
            cluster: cluster.clone(),
            applied: Arc::default(),
            audit_start: fs::metadata(cluster.audit_log()).map_or(0, |file| file.len()),
        };
        admin.namespace("$ID");
        Self { admin, release: Mutex::default(), logs: Mutex::default() }
    }

    /// Applies the scenario's release, again if need be, and returns its objects. Its instance is `$ID`, and the
    /// namespaces in `namespaces` are made. What a cluster needs only once is left to the release `killick`.
    #[track_caller]
    pub(crate) fn install(&self, values: Value) -> Vec<Value> {
        let defaults = json!({
            "instance": self.id,
            "crds": {"install": false},
            "aggregatedRoles": false,
            "policies": {"authors": false, "dropInAuthors": false, "caBundle": false},
        });
        let values: Value = serde_json::from_str(&self.expand(&values.to_string())).unwrap();
        for name in values["namespaces"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if self.get(&format!("Namespace {name}")).is_none() {
                self.namespace(name);
            }
        }
        let objects = render_chart("killick", &self.id, &[&defaults, &values]).ok().objects();
        self.apply(json!(objects));
        let deployment = objects.iter().find(|object| object["kind"] == "Deployment").unwrap();
        let args = serde_json::from_value(deployment["spec"]["template"]["spec"]["containers"][0]["args"].clone());
        *self.release.lock().unwrap() = Some(Release { account: self.account("killick"), args: args.unwrap() });
        objects
    }

    /// Starts a replica of the operator, and waits until it is ready.
    #[track_caller]
    pub(crate) fn start(&self) -> Operator {
        self.spawn(&mut self.operator_command()).ready()
    }

    /// `killick run` with the Deployment's arguments and ServiceAccount. Add to it, then [`Self::spawn`] it.
    pub(crate) fn operator_command(&self) -> Command {
        let Release { account, args } = self.release();
        let mut command = account.command(KILLICK, &[]);
        command.args(args).env("KILLICK_LISTEN", "127.0.0.1:0");
        command
    }

    /// Runs `program` as the Deployment of the release `killick` in `namespace` would, and waits until it is ready.
    #[track_caller]
    pub(crate) fn start_installed(&self, program: &str, namespace: &str) -> Operator {
        let deployment = self.object(&format!("Deployment {namespace}/killick"));
        let args = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
        let mut command = self.account(&format!("{namespace}/killick")).command(program, &["--namespace", namespace]);
        self.spawn(command.args(args.iter().filter_map(Value::as_str)).env("KILLICK_LISTEN", "127.0.0.1:0")).ready()
    }

    /// Starts any long-running command.
    pub(crate) fn spawn(&self, command: &mut Command) -> Operator {
        let mut logs = self.logs.lock().unwrap();
        let log = self.folder.join(format!("process-{}.log", logs.len()));
        logs.push(log.clone());
        Operator::spawn(command, log)
    }

    /// The operator's ServiceAccount: `s.operator().writes()`.
    pub(crate) fn operator(&self) -> Api {
        self.release().account
    }

    /// Acts as the ServiceAccount `name` or `namespace/name`, which is made if need be.
    #[track_caller]
    pub(crate) fn account(&self, name: &str) -> Api {
        let name = self.expand(name);
        let (namespace, name) = name.split_once('/').unwrap_or((&self.id, &name));
        if self.get(&format!("ServiceAccount {namespace}/{name}")).is_none() {
            self.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}}));
        }
        let client = self.client.service_account(namespace, name).unwrap();
        let kubeconfig = self.write(&format!("{namespace}.{name}.kubeconfig"), client.kubeconfig(&self.id));
        Api { user: format!("system:serviceaccount:{namespace}:{name}"), kubeconfig, client, ..self.admin.clone() }
    }

    /// Acts as a user who is no ServiceAccount, and whose requests are not logged.
    pub(crate) fn user(&self, name: &str, groups: &[String]) -> Api {
        let user = self.expand(name);
        let client = self.client.impersonating(&user, groups);
        let kubeconfig = self.write(&format!("{user}.kubeconfig"), client.kubeconfig(&self.id));
        Api { user, kubeconfig, client, ..self.admin.clone() }
    }

    /// Adds an admission policy `$ID` that denies the requests which match `constraints` and fail `validation`.
    pub(crate) fn deny(&self, constraints: impl Manifests, validation: Value) {
        let policy = json!({"matchConstraints": constraints.objects()[0], "validations": [validation]});
        let binding = json!({"policyName": "$ID", "validationActions": ["Deny"]});
        for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)] {
            self.apply(json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "$ID"}, "spec": spec}));
        }
    }

    /// Grants a list of RBAC rules in a namespace or, with "", in the cluster, and waits until they hold. Returns the
    /// reference of the binding, whose deletion takes them away.
    #[track_caller]
    pub(crate) fn grant(&self, to: &Api, namespace: &str, rules: impl Manifests) -> String {
        self.bind("User", &to.user, namespace, &rules.yaml())
    }

    #[track_caller]
    pub(crate) fn grant_group(&self, group: &str, namespace: &str, rules: impl Manifests) -> String {
        self.bind("Group", group, namespace, &rules.yaml())
    }

    #[track_caller]
    fn bind(&self, subject_kind: &str, subject: &str, namespace: &str, rules: &str) -> String {
        let (rules, namespace) = (self.expand(rules).objects(), self.expand(namespace));
        let kind = if namespace.is_empty() { "ClusterRole" } else { "Role" };
        let name = format!("{}-{}", self.id, fastrand::u32(..));
        let (api, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": name, "namespace": namespace}));
        self.apply(json!([
            {"apiVersion": api, "kind": kind, "metadata": metadata, "rules": rules},
            {
                "apiVersion": api,
                "kind": format!("{kind}Binding"),
                "metadata": metadata,
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": name},
                "subjects": [{"kind": subject_kind, "name": subject}],
            },
        ]));
        let rule = &rules[0];
        let right = json!({
            "namespace": namespace,
            "verb": rule["verbs"][0],
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "name": rule["resourceNames"][0],
        });
        eventually("RBAC to take effect", || self.allows(subject, &right));
        if namespace.is_empty() {
            format!("ClusterRoleBinding {name}")
        } else {
            format!("RoleBinding {namespace}/{name}")
        }
    }

    /// Whether RBAC allows `{verb, group, resource, namespace, name}`.
    pub(crate) fn may(&self, who: &Api, right: &Value) -> bool {
        self.allows(&who.user, right)
    }

    /// Asks for the user and the group of this name.
    fn allows(&self, name: &str, right: &Value) -> bool {
        let review = json!({"spec": {"user": name, "groups": [name], "resourceAttributes": right}});
        let reply = self.send("POST", "authorization.k8s.io/v1/SubjectAccessReview -", &review).unwrap();
        reply["status"]["allowed"] == true
    }

    fn release(&self) -> Release {
        self.release.lock().unwrap().clone().expect("the scenario has no release of the chart")
    }
}

impl Deref for Scenario {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.admin
    }
}

impl Drop for Scenario {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for path in self.logs.get_mut().unwrap_or_else(PoisonError::into_inner) {
                let log = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
                let lines: Vec<_> = log.lines().collect();
                eprintln!("--- {}\n{}", path.display(), lines[lines.len().saturating_sub(60)..].join("\n"));
            }
        }
        let applied = std::mem::take(&mut *self.admin.applied.lock().unwrap_or_else(PoisonError::into_inner));
        for path in applied.iter().rev() {
            // The test may have deleted it, or stopped the API server.
            let _ = self.admin.client.send("DELETE", path, &Value::Null);
        }
    }
}
