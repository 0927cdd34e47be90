//! The library in a process of its own, so that it can be killed. That process is this test program, started again for one
//! test, which calls [`take_over_if_asked`] first.

use std::process::Command;
use std::sync::Arc;

use killick_operator::telemetry::probes::{self, Probed};
use killick_webhook::{Certificate, Metrics};
use tokio::net::TcpListener;

use super::rig::webhook;
use crate::harness::*;

const HOST_TEST: &str = "webhook_pods::library::five_replicas_make_one_ca_and_stop_writing";
const LIFETIMES: &str = "KILLICK_TEST_LIFETIMES";

pub(crate) fn command(account: &Api, seconds: [u64; 4]) -> Command {
    let mut command = account.command(std::env::current_exe().unwrap(), &["--exact", HOST_TEST, "--nocapture"]);
    command.env(LIFETIMES, serde_json::to_string(&seconds).unwrap());
    command
}

/// Where a replica serves with its certificate.
pub(crate) fn tls_port(replica: &Operator) -> u16 {
    replica.log().split_once("TLS on port ").unwrap().1.lines().next().unwrap().parse().unwrap()
}

struct Replica(Certificate, Metrics);

impl Probed for Replica {
    fn readiness(&self) -> Result<(), String> {
        self.0.is_ready().then_some(()).ok_or_else(String::new)
    }

    fn metrics(&self) -> Option<String> {
        Some(self.1.text())
    }
}

/// In a process that [`command`] has started, it runs the library and never returns.
#[tokio::main(flavor = "current_thread")]
pub(crate) async fn take_over_if_asked() {
    let Ok(seconds) = std::env::var(LIFETIMES) else { return };
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let client = kube::Client::try_default().await.unwrap();
    let webhook = webhook(client.default_namespace(), serde_json::from_str(&seconds).unwrap());
    let (tls, plain) = tokio::try_join!(TcpListener::bind("127.0.0.1:0"), TcpListener::bind("127.0.0.1:0")).unwrap();
    tracing::info!("TLS on port {}", tls.local_addr().unwrap().port());
    tracing::info!("listening on {}", plain.local_addr().unwrap());
    tokio::spawn(probes::serve(plain, Arc::new(Replica(webhook.certificate(), webhook.metrics()))));
    webhook.serve(client, tls, std::future::pending()).await.unwrap();
}
