//! The flags that pick a cluster, as in kubectl.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;

use super::kubeconfig;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct Connection {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the Pod's own credentials]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The namespace [default: the context's, or the Pod's]
    #[arg(short, long, global = true, value_name = "NAME")]
    pub(crate) namespace: Option<String>,
    /// How long a command waits for each answer, except run and sidecar. 0 waits for ever
    #[arg(long, global = true, value_name = "DURATION", default_value = "30s", value_parser = timeout)]
    request_timeout: Duration,
    /// For diff, wait, approve and certificates: the operator's namespace [default: where its Lease is]
    #[arg(long, global = true, env = "KILLICK_OPERATOR_NAMESPACE", value_name = "NAME")]
    pub(super) operator_namespace: Option<String>,
}

/// As in kubectl, a number with no unit is seconds.
fn timeout(text: &str) -> Result<Duration, killick_api::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| Ok(text.parse::<killick_api::Duration>()?.get()))
}

impl Connection {
    pub(crate) async fn config(&self) -> anyhow::Result<kube::Config> {
        let mut config = kubeconfig::load(self.kubeconfig.as_deref(), self.context.as_deref()).await?;
        if let Some(namespace) = &self.namespace {
            config.default_namespace.clone_from(namespace);
        }
        Ok(config)
    }

    pub(super) fn patience(&self) -> Duration {
        if self.request_timeout.is_zero() { Duration::MAX } else { self.request_timeout }
    }

    /// Awaits one request, for no longer than `--request-timeout`.
    pub(crate) async fn in_time<T>(&self, request: impl Future<Output = T>) -> anyhow::Result<T> {
        let limit = self.patience();
        let answer = tokio::time::timeout(limit, request).await.ok();
        answer.with_context(|| {
            format!("the API server did not answer within {limit:?}. --request-timeout sets that limit")
        })
    }

    pub(crate) async fn client(&self) -> anyhow::Result<kube::Client> {
        Ok(killick_operator::connect(self.config().await?)?)
    }
}
