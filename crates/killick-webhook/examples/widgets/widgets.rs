//! The kind Widget in two versions, its webhooks and its controller.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use killick_webhook::{Entry, Level, Request, Verdict, Webhook};
use kube::api::{Api, Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::{Client, CustomResourceExt, ResourceExt};
use serde_json::{Value, json};
use tokio::net::TcpListener;

/// The name of the Service and of the ServiceAccount.
const NAME: &str = "widgets";

mod v1 {
    #[derive(kube::CustomResource, Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    #[kube(group = "example.com", version = "v1", kind = "Widget", namespaced, status = "super::v2::WidgetStatus")]
    pub(super) struct WidgetSpec {
        /// `WIDTHxHEIGHT`.
        pub(super) size: String,
        pub(super) colour: Option<String>,
    }
}

mod v2 {
    #[derive(kube::CustomResource, Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    #[kube(group = "example.com", version = "v2", kind = "Widget", namespaced, status = "WidgetStatus")]
    pub(super) struct WidgetSpec {
        pub(super) width: u16,
        pub(super) height: u16,
        pub(super) colour: Option<String>,
    }

    #[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    pub(super) struct WidgetStatus {
        pub(super) area: i64,
    }
}

use v2::Widget;

fn webhook(namespace: &str, port: u16) -> Webhook {
    Webhook::new(namespace, NAME)
        .port(port)
        .manage(Level::Lifecycle)
        .defaulting(Entry::new("default.widgets.example.com"), default)
        .validating(Entry::new("check.widgets.example.com"), validate)
        .conversion(to_v2, to_v1)
}

async fn default(request: Request<Widget>) -> Result<Widget, String> {
    let mut widget = request.object;
    widget.spec.colour.get_or_insert_with(|| "grey".into());
    Ok(widget)
}

async fn validate(Request { object, old, .. }: Request<Widget>) -> Verdict {
    if old.is_some_and(|old| old.spec.colour != object.spec.colour) {
        Verdict::deny("a Widget keeps its colour")
    } else if object.spec.width == 0 {
        Verdict::allow().warn("a Widget with no width is hard to see")
    } else {
        Verdict::allow()
    }
}

fn to_v2(v1::Widget { metadata, spec, status }: v1::Widget) -> Result<Widget, String> {
    let size = spec.size.split_once('x').and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    let (width, height) = size.ok_or("size must be WIDTHxHEIGHT")?;
    Ok(Widget { metadata, spec: v2::WidgetSpec { width, height, colour: spec.colour }, status })
}

fn to_v1(Widget { metadata, spec, status }: Widget) -> Result<v1::Widget, String> {
    let size = format!("{}x{}", spec.width, spec.height);
    Ok(v1::Widget { metadata, spec: v1::WidgetSpec { size, colour: spec.colour }, status })
}

async fn reconcile(widget: Arc<Widget>, client: Arc<Client>) -> kube::Result<Action> {
    let area = i64::from(widget.spec.width) * i64::from(widget.spec.height);
    if widget.status.as_ref().is_none_or(|status| status.area != area) {
        let api = Api::<Widget>::namespaced(Client::clone(&client), &widget.namespace().unwrap_or_default());
        let patch = Patch::Merge(json!({"status": {"area": area}}));
        api.patch_status(&widget.name_any(), &PatchParams::default(), &patch).await?;
    }
    Ok(Action::await_change())
}

/// Serves the webhooks and runs the controller until `stop`. `port` is the Service's.
pub(crate) async fn run(
    client: Client,
    port: u16,
    listener: TcpListener,
    stop: impl Future<Output = ()>,
) -> Result<(), killick_webhook::Error> {
    let retry = |_, _: &_, _| Action::requeue(Duration::from_secs(5));
    let controller = Controller::new(Api::<Widget>::all(client.clone()), Default::default());
    let controller = controller.run(reconcile, retry, Arc::new(client.clone())).for_each(async |_| {});
    let webhook = webhook(client.default_namespace(), port);
    tokio::select! {
        result = webhook.serve(client, listener, stop) => result,
        () = controller => Ok(()),
    }
}

/// The CRD and all rights. There is no Secret, `caBundle` or webhook configuration to install.
pub(crate) fn manifests(namespace: &str, port: u16) -> Result<Vec<Value>, Box<dyn std::error::Error>> {
    let mut crd = json!(kube::core::crd::merge_crds(vec![v1::Widget::crd(), Widget::crd()], "v2")?);
    let service = json!({"namespace": namespace, "name": NAME, "port": port, "path": "/convert"});
    crd["spec"]["conversion"] = json!({
        "strategy": "Webhook",
        "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"service": service}},
    });
    let rbac = "rbac.authorization.k8s.io";
    let mut manifests = vec![
        crd,
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": namespace, "name": NAME}}),
        json!({
            "apiVersion": format!("{rbac}/v1"),
            "kind": "ClusterRole",
            "metadata": {"name": NAME},
            "rules": [
                {"apiGroups": ["example.com"], "resources": ["widgets"], "verbs": ["list", "watch"]},
                {"apiGroups": ["example.com"], "resources": ["widgets/status"], "verbs": ["patch"]},
            ],
        }),
        json!({
            "apiVersion": format!("{rbac}/v1"),
            "kind": "ClusterRoleBinding",
            "metadata": {"name": NAME},
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": NAME},
            "subjects": [{"kind": "ServiceAccount", "namespace": namespace, "name": NAME}],
        }),
    ];
    manifests.extend(webhook(namespace, port).rbac(NAME)?);
    Ok(manifests)
}
