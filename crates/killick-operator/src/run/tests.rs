//! Panics and a plan that holds the thread, on a real control plane. No input is known that makes the binary do either,
//! so this has a controller of its own.

use std::time::Duration;

use clap::Parser;
use futures::future::BoxFuture;
use killick_api::kinds::OwnerKind;
use killick_plane::{Options, Plane};
use kube::config::Kubeconfig;
use serde_json::{Value, json};

use super::{RunError, run_entries};
use crate::deliver::{Order, Report};
use crate::engine::controller::{Controller, Entry, Plan};
use crate::engine::replica::Replica;
use crate::inputs::Inputs;
use crate::model::owner_object::OwnerObject;
use crate::model::problem::Problem;
use crate::settings::Settings;

const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/default/leases/killick";
const OWNERS: &str = "/apis/killick.dev/v1alpha1/clustersecrets";

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    settings: Settings,
}

struct Brittle;

impl Controller for Brittle {
    fn outline(&self, _: &OwnerObject) -> Result<Order, Problem> {
        Err(Problem::new("Unknown", ""))
    }

    fn plan<'a>(&'a mut self, object: &'a OwnerObject, _: &'a dyn Inputs) -> BoxFuture<'a, Plan> {
        assert_ne!(object.header.name, "breaks-its-plan");
        Box::pin(async { Plan::default() })
    }

    fn status(&self, object: &OwnerObject, _: Option<&Problem>, _: &Report) -> Value {
        json!({"observedGeneration": object.owner.generation})
    }
}

fn entries(_: &Replica) -> Vec<Entry> {
    vec![Entry {
        kind: OwnerKind::ClusterSecret,
        watches: &[],
        controller: Box::new(|| Box::new(Brittle)),
        on_version: Some(|_, object, _| assert_ne!(object.header.name, "breaks-the-watch")),
    }]
}

#[tokio::test]
async fn the_lease_outlasts_a_plan_that_panics_or_holds_the_thread_but_not_a_panic_in_a_shared_task() {
    let crds = killick_api::crds().iter().map(|crd| json!(crd)).collect();
    let plane = Plane::start(Options { crds, ..Options::default() }).unwrap();
    let client = plane.client();
    let kubeconfig = Kubeconfig::read_from(plane.kubeconfig()).unwrap();
    let config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap();
    let settings = Flags::parse_from(["", "--listen=127.0.0.1:0"]).settings;
    let running = run_entries(config, settings, std::future::pending(), &entries);

    let create = |name: &str| {
        let spec = json!({"source": {"namespace": "a", "name": "a"}, "target": {"namespaces": {"names": ["a"]}}});
        client.send("POST", OWNERS, &json!({"apiVersion": "killick.dev/v1alpha1", "kind": "ClusterSecret", "metadata": {"name": name}, "spec": spec})).unwrap();
    };
    let status_of_new = async |name: &str| {
        create(name);
        loop {
            tokio::time::sleep(Duration::from_millis(50)).await;
            let status = client.get(&format!("{OWNERS}/{name}")).unwrap()["status"].take();
            if status["observedGeneration"] == 1 {
                return status;
            }
        }
    };
    let using = async {
        let ready = status_of_new("breaks-its-plan").await["conditions"][0].take();
        assert_eq!((&ready["status"], &ready["reason"]), (&json!("False"), &json!("InternalError")));
        assert_eq!(status_of_new("fine").await["conditions"], Value::Null);
        // This is the thread on which plans run, and it does not yield.
        let renewed = || client.get(LEASE).unwrap()["spec"]["renewTime"].to_string();
        let times = (0..600).map(|_| (renewed(), std::thread::sleep(Duration::from_millis(100))).0);
        let mut seen = std::collections::HashSet::new();
        assert_eq!(times.filter(|time| seen.insert(time.clone())).take(3).count(), 3, "the Lease is not renewed");
        create("breaks-the-watch");
    };
    let (ended, ()) =
        tokio::time::timeout(Duration::from_secs(120), async { tokio::join!(running, using) }).await.unwrap();
    assert!(matches!(ended, Err(RunError::Panicked)));
    let lease = client.get(LEASE).unwrap();
    assert_eq!(lease["spec"]["holderIdentity"], Value::Null);
}
