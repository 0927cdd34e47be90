//! A complete controller with defaulting, validating and conversion webhooks.
//!
//! `widgets manifests NAMESPACE` prints its CRD and RBAC. With no arguments it runs, behind the Service `widgets`.

mod widgets;

use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [] => {}
        [command, namespace] if command == "manifests" => {
            let items = widgets::manifests(namespace, 443)?;
            println!("{:#}", serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items}));
            return Ok(());
        }
        _ => return Err("usage: widgets [manifests NAMESPACE]".into()),
    }
    tracing_subscriber::fmt::init();
    let client = kube::Client::try_default().await?;
    let mut terminate = signal(SignalKind::terminate())?;
    let stop = async {
        terminate.recv().await;
    };
    Ok(widgets::run(client, 443, TcpListener::bind("0.0.0.0:9443").await?, stop).await?)
}
