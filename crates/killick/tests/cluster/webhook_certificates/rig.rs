//! One webhook that the API server calls in all four ways, with its certificate kept by any of the three forms.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;
use std::time::Duration;

use base64::prelude::*;
use killick_pki::rotation::{Authority, Phase};
use killick_webhook::{Lifetimes, Webhook};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::backend::Backend;
pub(crate) use super::outside::{external_name, grant};
use crate::harness::*;

pub(crate) const MUTATING: &str = "MutatingWebhookConfiguration $ID";
pub(crate) const VALIDATING: &str = "ValidatingWebhookConfiguration $ID";
pub(crate) const CRD: &str = "CustomResourceDefinition things.$ID.example.com";
pub(crate) const API_SERVICE: &str = "APIService v1.$ID.example.org";
pub(crate) const SERVING: &str = "Secret hook-tls";
pub(crate) const AUTHORITY: &str = "Secret hook-tls-ca";
pub(crate) const CERTIFICATE: &str = "WebhookCertificate hook";
pub(crate) const CALLS: [&str; 4] = ["mutate", "validate", "convert", "aggregate"];
/// Each target, and where its `caBundle` is.
pub(crate) const BUNDLES: [(&str, &str); 4] = [
    (MUTATING, "/webhooks/0/clientConfig/caBundle"),
    (VALIDATING, "/webhooks/0/clientConfig/caBundle"),
    (CRD, "/spec/conversion/webhook/clientConfig/caBundle"),
    (API_SERVICE, "/spec/caBundle"),
];
/// Certificate, authority, settle and drain, in seconds. With these nothing happens unless it is asked for.
pub(crate) const ON_REQUEST: [u64; 4] = [3600, 36_000, 3, 4];

/// A broken APIService or conversion webhook stalls garbage collection, so these tests keep to a plane of their own.
pub(crate) fn cluster() -> Cluster {
    static OWN: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(|_| {}));
    OWN.clone()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Operator,
    Sidecar,
    Library,
}

pub(crate) struct Rig {
    scenario: Scenario,
    pub(crate) form: Form,
    pub(crate) backend: Arc<Backend>,
    /// Whoever keeps the certificate.
    pub(crate) keeper: Api,
    seconds: [u64; 4],
}

impl Deref for Rig {
    type Target = Scenario;

    fn deref(&self) -> &Scenario {
        &self.scenario
    }
}

impl Rig {
    /// The targets have the common placeholder, and nothing runs yet.
    pub(crate) fn new(form: Form, seconds: [u64; 4]) -> Self {
        Self::on(&cluster(), form, seconds)
    }

    pub(crate) fn on(cluster: &Cluster, form: Form, seconds: [u64; 4]) -> Self {
        let scenario = if form == Form::Operator { Scenario::on(cluster, json!({})) } else { Scenario::bare(cluster) };
        let keeper = if form == Form::Operator { scenario.operator() } else { scenario.account("hook") };
        let rig = Self { scenario, form, backend: Backend::start(), keeper, seconds };
        rig.mount(SERVING);
        rig.apply(external_name("hook"));
        let mut targets = rig.targets();
        targets[2]["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"] = "Cg==".into();
        rig.apply(json!(targets));
        rig.write("manifests.yaml", rig.expand(&format!("{}\n---\n{}", targets[0], targets[1])));
        match form {
            Form::Operator => {
                let [certificate, authority, settle, drain] = seconds.map(|count| format!("{count}s"));
                rig.apply(json!({
                    "apiVersion": "killick.dev/v1alpha1",
                    "kind": "WebhookCertificate",
                    "metadata": {"name": "hook"},
                    "spec": {
                        "service": {"name": "hook"},
                        "secretName": "hook-tls",
                        "adoptExisting": true,
                        "lifetimes": {"certificate": certificate, "authority": authority, "settle": settle, "drain": drain},
                    },
                }));
            }
            Form::Sidecar => grant(&rig, &rig.keeper, run(rig.sidecar().arg("--print-rbac")).ok().objects()),
            Form::Library => grant(&rig, &rig.keeper, webhook(&rig.id, seconds).rbac("hook").unwrap()),
        }
        rig
    }

    /// Makes the backend serve this Secret's certificate, a moment from now.
    pub(crate) fn mount(&self, secret: &'static str) {
        let api = Api::clone(self);
        self.backend.follow_pem(move || {
            let secret = api.send("GET", secret, &Value::Null).ok()?;
            Some(["tls.crt", "tls.key"].map(|key| bytes(&secret, key)))
        });
    }

    /// In the order of [`BUNDLES`], with no `caBundle`.
    pub(crate) fn targets(&self) -> [Value; 4] {
        let annotations = json!({"killick.dev/inject-ca-from": "$ID/hook"});
        let service = |path: &str| json!({"namespace": "$ID", "name": "hook", "port": self.backend.port, "path": path});
        let configuration = |kind: &str, call: &str| {
            json!({
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": kind,
                "metadata": {"name": "$ID", "annotations": annotations},
                "webhooks": [{
                    "name": format!("{call}.example.com"),
                    "admissionReviewVersions": ["v1"],
                    "sideEffects": "None",
                    "clientConfig": {"service": service(&format!("/{call}"))},
                    "objectSelector": {"matchLabels": {"$ID": call}},
                    "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}],
                }],
            })
        };
        let version = |name: &str, storage: bool| json!({"name": name, "served": true, "storage": storage, "schema": {"openAPIV3Schema": {"type": "object"}}});
        let crd = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "things.$ID.example.com", "annotations": annotations},
            "spec": {
                "group": "$ID.example.com",
                "scope": "Cluster",
                "names": {"kind": "Thing", "plural": "things"},
                "versions": [version("v1", false), version("v2", true)],
                "conversion": {
                    "strategy": "Webhook",
                    "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"service": service("/convert")}},
                },
            },
        });
        let api_service = json!({
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": "v1.$ID.example.org", "annotations": annotations},
            "spec": {
                "group": "$ID.example.org",
                "version": "v1",
                "groupPriorityMinimum": 100,
                "versionPriority": 10,
                "service": {"namespace": "$ID", "name": "hook", "port": self.backend.port},
            },
        });
        [
            configuration("MutatingWebhookConfiguration", "mutate"),
            configuration("ValidatingWebhookConfiguration", "validate"),
            crd,
            api_service,
        ]
    }

    /// Starts a replica as a process, and does not wait for it.
    pub(crate) fn launch(&self, replica: usize) -> Operator {
        match self.form {
            Form::Operator => self.spawn(&mut self.operator_command()),
            Form::Sidecar => self.spawn(self.sidecar().args(["--cert-dir", &format!("certs-{replica}")])),
            Form::Library => self.spawn(&mut super::library_process::command(&self.keeper, self.seconds)),
        }
    }

    /// Starts the process whose certificate the backend serves.
    pub(crate) fn start_process(&self) -> Operator {
        let process = self.launch(0).ready();
        if self.form == Form::Sidecar {
            let folder = self.folder.join("certs-0");
            self.backend.follow_pem(move || {
                Some([std::fs::read(folder.join("tls.crt")).ok()?, std::fs::read(folder.join("tls.key")).ok()?])
            });
        }
        process
    }

    /// Starts any form, until the result is dropped.
    pub(crate) fn start_any(&self) -> Box<dyn std::any::Any> {
        if self.form != Form::Library {
            return Box::new(self.start_process());
        }
        let webhook = webhook(&self.id, self.seconds);
        let certificate = webhook.certificate();
        let library = InProcess::start(&self.keeper, async |client, stop| webhook.run(client, stop.cancelled()).await);
        eventually("a leaf to be loaded", || certificate.is_ready());
        self.backend.follow(certificate.server_config().cert_resolver);
        Box::new(library)
    }

    /// `kill -9`. The dead operator's Lease goes too, which spares the test the 15 s until it expires.
    pub(crate) fn crash(&self, mut process: Operator) {
        process.kill();
        for lease in self.list("Lease $ID") {
            self.delete(&format!("Lease {}", lease["metadata"]["name"].as_str().unwrap()));
        }
    }

    /// Asks for a rotation of the CA.
    pub(crate) fn rotate(&self) {
        let patch = json!({"metadata": {"annotations": {"killick.dev/rotate": fastrand::u64(..).to_string()}}});
        self.patch(if self.form == Form::Operator { CERTIFICATE } else { SERVING }, patch);
    }

    pub(crate) fn authority(&self) -> Option<Authority> {
        let secret = self.get(AUTHORITY)?;
        let data: BTreeMap<_, _> =
            secret["data"].as_object()?.keys().map(|key| (key.as_str(), bytes(&secret, key))).collect();
        Authority::from_data(|key| data.get(key).map(Vec::as_slice)).unwrap()
    }

    pub(crate) fn phase(&self) -> Option<Phase> {
        self.authority().map(|authority| authority.phase())
    }

    /// Waits until every target and `ca.crt` hold one CA, which is not `old`, and returns it.
    #[track_caller]
    pub(crate) fn wait_steady(&self, old: &str) -> String {
        eventually("a steady state", || {
            let authority = self.authority().filter(|authority| authority.phase() == Phase::Steady)?;
            let ca = Some(authority.bundle().pem()).filter(|ca| ca != old)?;
            let encoded = json!(BASE64_STANDARD.encode(&ca));
            let injected = BUNDLES.iter().all(|(target, at)| self.object(target).pointer(at) == Some(&encoded));
            (injected && text(&self.get(SERVING)?, "ca.crt") == ca).then_some(ca)
        })
    }

    /// Waits until each `caBundle` holds exactly the `ca.crt` of this Secret.
    #[track_caller]
    pub(crate) fn wait_trusts_only(&self, secret: &str) {
        for (target, at) in BUNDLES {
            self.wait_until(target, |live| live.pointer(at) == Some(&self.object(secret)["data"]["ca.crt"]));
        }
    }

    /// The reasons of the Events about the certificate, oldest first.
    pub(crate) fn reasons(&self) -> Vec<String> {
        let events = self.events(if self.form == Form::Operator { "hook" } else { "hook-tls" });
        events.iter().map(|event| event["reason"].as_str().unwrap().to_owned()).collect()
    }

    /// Sets each `caBundle`, as another tool would.
    pub(crate) fn set_bundles(&self, pem: &[u8]) {
        for (target, at) in BUNDLES {
            self.patch(target, json!([{"op": "add", "path": at, "value": BASE64_STANDARD.encode(pem)}]));
        }
    }

    /// Waits until the API server reaches the backend in all four ways.
    #[track_caller]
    pub(crate) fn wait_callable(&self) {
        for name in CALLS {
            eventually(name, || call(self, name));
        }
        // Until the API server has seen a configuration, a request passes without it.
        eventually("validation", || call(self, "validate").is_ok() && self.backend.was_called_at("/validate"));
    }

    /// Makes all four calls, over and over, from when they first work.
    pub(crate) fn traffic(&self) -> Traffic {
        self.wait_callable();
        let (api, stop) = (Api::clone(self), Arc::new(AtomicBool::new(false)));
        let stopped = stop.clone();
        let thread = std::thread::spawn(move || {
            let (mut count, mut failures) = (0, Vec::new());
            while !stopped.load(Ordering::Relaxed) {
                failures.extend(CALLS.into_iter().filter_map(|name| {
                    Some(format!("{name} at {}: {}", jiff::Timestamp::now(), call(&api, name).err()?))
                }));
                count += CALLS.len();
                std::thread::sleep(Duration::from_millis(100));
            }
            (count, failures)
        });
        Traffic { stop, thread: Some(thread) }
    }

    fn sidecar(&self) -> Command {
        let flags = "sidecar --service hook -f manifests.yaml --crd things.$ID.example.com --api-service v1.$ID.example.org \
                     --adopt-existing --listen 127.0.0.1:0";
        let mut command = self.keeper.command(KILLICK, &flags.split(' ').collect::<Vec<_>>());
        let names = ["certificate-lifetime", "authority-lifetime", "settle", "drain"];
        command.args(names.iter().zip(self.seconds).map(|(name, seconds)| format!("--{name}={seconds}s")));
        command
    }
}

/// The library's description of the rig in the namespace `id`.
pub(crate) fn webhook(id: &str, seconds: [u64; 4]) -> Webhook {
    let [certificate, authority, settle, drain] = seconds.map(Duration::from_secs);
    let named = json!({"metadata": {"name": id}});
    Webhook::new(id, "hook")
        .adopt_existing()
        .lifetimes(Lifetimes::new(certificate, authority, settle, drain).unwrap())
        .mutating_configuration(&serde_json::from_value(named.clone()).unwrap())
        .validating_configuration(&serde_json::from_value(named).unwrap())
        .crd(&format!("things.{id}.example.com"))
        .api_service(&format!("v1.{id}.example.org"))
}

/// One request that makes the API server call the backend in one of the four ways.
pub(crate) fn call(api: &Api, name: &str) -> Result<(), String> {
    let reply = match name {
        "aggregate" => api.client.get(&api.expand("/apis/$ID.example.org/v1")),
        "convert" => {
            let thing =
                json!({"apiVersion": api.expand("$ID.example.com/v1"), "kind": "Thing", "metadata": {"name": "probe"}});
            api.client.send("POST", &api.expand("/apis/$ID.example.com/v1/things?dryRun=All"), &thing)
        }
        _ => api.send(
            "POST",
            "ConfigMap probe?dryRun=All",
            &json!({"metadata": {"name": "probe", "labels": {"$ID": name}}}),
        ),
    };
    match reply.map_err(|error| error.to_string())? {
        reply if name == "mutate" && reply["data"]["mutated"] != "yes" => Err("the webhook was not called".into()),
        _ => Ok(()),
    }
}

pub(crate) struct Traffic {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<(usize, Vec<String>)>>,
}

impl Traffic {
    #[track_caller]
    pub(crate) fn assert_none_failed(mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let (count, failures) = self.thread.take().unwrap().join().unwrap();
        println!("{} of {count} requests failed", failures.len());
        assert!(count > 0 && failures.is_empty(), "{failures:#?}");
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// The library on a thread of this process. Dropping it tells it to stop.
pub(crate) struct InProcess {
    stop: CancellationToken,
    thread: JoinHandle<()>,
}

impl InProcess {
    pub(crate) fn start(
        account: &Api,
        main: impl AsyncFnOnce(kube::Client, CancellationToken) -> Result<(), killick_webhook::Error> + Send + 'static,
    ) -> Self {
        let (kubeconfig, stop) =
            (kube::config::Kubeconfig::read_from(&account.kubeconfig).unwrap(), CancellationToken::new());
        let stopped = stop.clone();
        let thread = std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap();
                config.proxy_url = None;
                main(config.try_into().unwrap(), stopped).await.unwrap();
            });
        });
        Self { stop, thread }
    }

    pub(crate) fn stop(&self) {
        self.stop.cancel();
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }
}

impl Drop for InProcess {
    fn drop(&mut self) {
        self.stop();
    }
}
