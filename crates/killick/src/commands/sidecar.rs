//! `killick sidecar`: the webhook library for a webhook in any language, which reads its certificate from files.

mod folder;
mod mirror;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail};
use killick_api::Duration;
use killick_operator::telemetry::probes;
use killick_webhook::{Lifetimes, Webhook};
use serde::Deserialize;
use tokio::net::TcpListener;

use self::folder::Folder;
use self::mirror::Mirror;
use crate::cluster::connection::Connection;
use crate::logging::{self, LogFormat};
use crate::manifests::{self, Manifest};
use crate::outcome::Outcome;
use crate::output::{self, Format};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The Service through which the API server calls the webhook
    #[arg(long, value_name = "NAME")]
    service: String,
    /// The folder that gets tls.crt, tls.key and ca.crt
    #[arg(long, value_name = "DIR", required_unless_present = "print_rbac")]
    cert_dir: Option<PathBuf>,
    /// A file or folder with the webhook configurations, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "FILE", required_unless_present_any = ["crd", "api_service"])]
    files: Vec<PathBuf>,
    /// How much to keep
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    manage: Level,
    /// The serving Secret. The authority is kept in NAME-ca [default: SERVICE-tls]
    #[arg(long, value_name = "NAME")]
    secret: Option<String>,
    /// A CustomResourceDefinition whose conversion webhook gets the CA
    #[arg(long, value_name = "NAME")]
    crd: Vec<String>,
    /// An APIService that gets the CA
    #[arg(long, value_name = "NAME")]
    api_service: Vec<String>,
    /// Take over a Secret, and with lifecycle configurations, that no controller owns
    #[arg(long)]
    adopt_existing: bool,
    /// Print the least RBAC for the other flags, and exit
    #[arg(long)]
    print_rbac: bool,
    /// The ServiceAccount for --print-rbac [default: the Service's name]
    #[arg(long, value_name = "NAME", requires = "print_rbac")]
    service_account: Option<String>,
    /// Where to serve /healthz, /readyz and /metrics
    #[arg(long, value_name = "ADDRESS", default_value = "0.0.0.0:8082")]
    listen: SocketAddr,
    /// How long a certificate lasts
    #[arg(long, value_name = "DURATION", default_value = "2160h")]
    certificate_lifetime: Duration,
    /// How long a CA lasts
    #[arg(long, value_name = "DURATION", default_value = "26280h")]
    authority_lifetime: Duration,
    /// How long API servers get to learn a new CA before it signs
    #[arg(long, value_name = "DURATION", default_value = "15m")]
    settle: Duration,
    /// How long webhooks get to load a new certificate before the old CA is dropped
    #[arg(long, value_name = "DURATION", default_value = "15m")]
    drain: Duration,
    /// The form of log lines
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Level {
    /// The Secret and each caBundle
    #[default]
    CaBundle,
    /// Also each entry's rules and path, in configurations that you install
    Rules,
    /// The configurations themselves
    Lifecycle,
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    // With -n, printing RBAC needs no kubeconfig.
    let namespace = match &connection.namespace {
        Some(namespace) => namespace.clone(),
        None => connection.config().await.context("cannot tell the namespace: pass -n")?.default_namespace,
    };
    let webhook = describe(&args, &namespace)?;
    let rbac = webhook.rbac(args.service_account.as_ref().unwrap_or(&args.service))?;
    let Some(path) = args.cert_dir.filter(|_| !args.print_rbac) else {
        output::print_objects(&rbac, Format::Yaml)?;
        return Ok(Outcome::Fine);
    };

    let folder = Folder::open(&path).with_context(|| format!("cannot use {} as --cert-dir", path.display()))?;
    let client = connection.client().await?;
    let stop = crate::signals::stop()?;
    let listener = TcpListener::bind(args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
    logging::start(args.log_format);
    tracing::info!(address = %listener.local_addr()?, "listening");

    let mirror = Arc::new(Mirror::new(folder, webhook.metrics()));
    tokio::spawn(probes::serve(listener, mirror.clone()));
    let certificate = webhook.certificate();
    tokio::select! {
        result = webhook.run(client, stop) => result?,
        error = mirror.follow(&certificate) => {
            return Err(error).with_context(|| format!("cannot write to {}", path.display()));
        }
    }
    Ok(Outcome::Fine)
}

fn describe(args: &Args, namespace: &str) -> anyhow::Result<Webhook> {
    let lifetimes = Lifetimes::new(
        args.certificate_lifetime.get(),
        args.authority_lifetime.get(),
        args.settle.get(),
        args.drain.get(),
    )?;
    let mut webhook = Webhook::new(namespace, &args.service).lifetimes(lifetimes).manage(match args.manage {
        Level::CaBundle => killick_webhook::Level::CaBundle,
        Level::Rules => killick_webhook::Level::Rules,
        Level::Lifecycle => killick_webhook::Level::Lifecycle,
    });
    if let Some(secret) = &args.secret {
        webhook = webhook.secret(secret);
    }
    if args.adopt_existing {
        webhook = webhook.adopt_existing();
    }
    webhook = args.crd.iter().fold(webhook, |webhook, name| webhook.crd(name));
    webhook = args.api_service.iter().fold(webhook, |webhook, name| webhook.api_service(name));
    if args.files.is_empty() {
        return Ok(webhook);
    }
    let mut found = false;
    // Other kinds are passed over, so that the whole output of kustomize or Helm will do.
    for manifest in manifests::read(&args.files)? {
        webhook = match manifest.object["kind"].as_str() {
            Some("MutatingWebhookConfiguration") => webhook.mutating_configuration(&typed(&manifest)?),
            Some("ValidatingWebhookConfiguration") => webhook.validating_configuration(&typed(&manifest)?),
            _ => continue,
        };
        found = true;
    }
    if !found {
        bail!("-f holds no MutatingWebhookConfiguration and no ValidatingWebhookConfiguration");
    }
    Ok(webhook)
}

/// Refuses a field that the type does not know: a misspelt selector would otherwise widen the webhook in silence.
fn typed<K: for<'a> Deserialize<'a> + serde::Serialize>(manifest: &Manifest) -> anyhow::Result<K> {
    let mut object = manifest.object.clone();
    // Drop each `caBundle`. It is never used, and a placeholder that is not base64 would fail to deserialize.
    for entry in object.get_mut("webhooks").and_then(|entries| entries.as_array_mut()).into_iter().flatten() {
        entry.get_mut("clientConfig").and_then(|config| config.as_object_mut()?.remove("caBundle"));
    }
    let typed = K::deserialize(&object).with_context(|| manifest.place())?;
    match unknown_field(&object, &serde_json::to_value(&typed)?) {
        Some(field) => bail!("{}: unknown field {field:?}", manifest.place()),
        None => Ok(typed),
    }
}

fn unknown_field<'a>(given: &'a serde_json::Value, known: &serde_json::Value) -> Option<&'a str> {
    match given {
        serde_json::Value::Object(fields) => fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .find_map(|(key, value)| known.get(key).map_or(Some(key.as_str()), |known| unknown_field(value, known))),
        serde_json::Value::Array(items) => {
            items.iter().enumerate().find_map(|(at, item)| unknown_field(item, &known[at]))
        }
        _ => None,
    }
}
