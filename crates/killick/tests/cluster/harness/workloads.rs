//! Workloads under Kubernetes' own controllers. No kubelet runs, so a thread says which Pods are ready.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{Api, Cluster, Scenario, eventually, text};

/// A Pod never becomes ready if its `envFrom` has a Secret whose key `token` starts so, or if this is its image.
pub(crate) const BAD: &str = "bad";

impl Cluster {
    /// The newest Kubernetes with those controllers, one Node and a CRD for Argo Rollouts, shared by all tests.
    pub(crate) fn running() -> Self {
        static RUNNING: LazyLock<Cluster> = LazyLock::new(|| {
            let cluster = Cluster::start(|options| {
                let controllers = ["deployment", "replicaset", "statefulset", "daemonset", "serviceaccount"];
                options.controllers.extend(controllers.map(String::from));
                options.crds.push(rollouts());
                options.mutating_policies = true;
            });
            cluster.client().apply(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}})).unwrap();
            cluster.client().send("PATCH", "/api/v1/nodes/node", &json!({"spec": {"taints": null}})).unwrap();
            let api = Api::clone(&Scenario::bare(&cluster));
            std::thread::spawn(move || start_pods(&api));
            cluster
        });
        RUNNING.clone()
    }
}

fn rollouts() -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "rollouts.argoproj.io"},
        "spec": {
            "group": "argoproj.io", "scope": "Namespaced", "names": {"plural": "rollouts", "kind": "Rollout"},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}}],
        },
    })
}

/// Each Pod's `status.message` is the token that it started with.
fn start_pods(api: &Api) {
    while let Ok(events) = api.client.watch("/api/v1/pods?watch=true&fieldSelector=status.phase=Pending") {
        for pod in events.filter(|event| event["type"] == "ADDED").map(|mut event| event["object"].take()) {
            let [namespace, name] = ["namespace", "name"].map(|field| pod["metadata"][field].as_str().unwrap());
            let container = &pod["spec"]["containers"][0];
            let secret = container["envFrom"][0]["secretRef"]["name"].as_str();
            let token = secret.and_then(|it| api.get(&format!("Secret {namespace}/{it}"))).map(|it| text(&it, "token"));
            let is_bad = container["image"] == BAD || token.as_ref().is_some_and(|it| it.starts_with(BAD));
            let ready = json!({"type": "Ready", "status": if is_bad { "False" } else { "True" }, "lastTransitionTime": "2020-01-01T00:00:00Z"});
            let status = json!({"status": {"phase": "Running", "message": token, "conditions": [ready]}});
            // It may have gone again.
            let _ = api.send("PATCH", &format!("Pod {namespace}/{name}/status"), &status);
        }
    }
}

impl Api {
    /// The manifest of a workload, given as `Kind name` or `Kind namespace/name`, whose Pods have the Secret `source` in their
    /// environment.
    pub(crate) fn workload(&self, reference: &str, annotations: Value) -> Value {
        let (kind, place) = reference.split_once(' ').unwrap();
        let (namespace, name) = place.split_once('/').unwrap_or((&self.id, place));
        let labels = json!({"app": format!("{kind}.{name}")});
        let container = json!({"name": "app", "image": "app", "envFrom": [{"secretRef": {"name": "source"}}]});
        json!({
            "apiVersion": if kind == "Rollout" { "argoproj.io/v1alpha1" } else { "apps/v1" }, "kind": kind,
            "metadata": {"namespace": namespace, "name": name, "annotations": annotations, "labels": {"killick.dev/instance": self.id}},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}}},
        })
    }

    /// Waits until killick has written the workload's record.
    #[track_caller]
    pub(crate) fn wait_record(&self, reference: &str) -> Value {
        self.wait_until(reference, |it| it["metadata"]["annotations"]["killick.dev/restart-record"].is_string())
    }

    /// Waits until all its Pods are ready, and of its current template.
    #[track_caller]
    pub(crate) fn wait_rolled_out(&self, reference: &str) -> Value {
        self.wait_until(reference, |it| {
            let (status, wanted) = (&it["status"], it["spec"]["replicas"].as_i64().unwrap_or(1));
            let counts = match it["kind"] == "DaemonSet" {
                true => ["currentNumberScheduled", "updatedNumberScheduled", "numberAvailable"],
                false => ["replicas", "updatedReplicas", "availableReplicas"],
            };
            status["observedGeneration"] == it["metadata"]["generation"]
                && counts.iter().all(|count| status[count].as_i64().unwrap_or_default() == wanted)
        })
    }

    /// How many templates its controller has seen after the first.
    #[track_caller]
    pub(crate) fn rollouts(&self, reference: &str) -> usize {
        let workload =
            self.wait_until(reference, |it| it["status"]["observedGeneration"] == it["metadata"]["generation"]);
        let revisions = if workload["kind"] == "Deployment" { "ReplicaSet" } else { "ControllerRevision" };
        self.of_workload(revisions, &workload).len() - 1
    }

    /// Waits until every Pod of the workload has started with this token.
    #[track_caller]
    pub(crate) fn wait_pods(&self, reference: &str, token: &str) {
        eventually(&format!("{reference} to have {token}"), || {
            let pods = self.of_workload("Pod", &self.object(reference));
            !pods.is_empty() && pods.iter().all(|pod| pod["status"]["message"] == token)
        });
        self.wait_rolled_out(reference);
    }

    fn of_workload(&self, kind: &str, workload: &Value) -> Vec<Value> {
        let [namespace, app] =
            [&workload["metadata"]["namespace"], &workload["spec"]["selector"]["matchLabels"]["app"]];
        self.list(&format!("{kind} {}?labelSelector=app={}", namespace.as_str().unwrap(), app.as_str().unwrap()))
    }
}
