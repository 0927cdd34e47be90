//! Panics, on a real control plane. No input is known that makes the binary panic, so this has a controller of its own.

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
        on_version: Some(|_, object| assert_ne!(object.header.name, "breaks-the-watch")),
    }]
}

#[tokio::test]
async fn a_panic_in_one_plan_shows_in_its_status_and_one_in_a_shared_task_gives_up_the_lease() {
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
        create("breaks-the-watch");
    };
    let (ended, ()) =
        tokio::time::timeout(Duration::from_secs(120), async { tokio::join!(running, using) }).await.unwrap();
    assert!(matches!(ended, Err(RunError::Panicked)));
    let lease = client.get("/apis/coordination.k8s.io/v1/namespaces/default/leases/killick").unwrap();
    assert_eq!(lease["spec"]["holderIdentity"], Value::Null);
}
